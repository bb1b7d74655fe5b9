//! The last released binary and this one, on the same rollout.

use harness::support::{App, ERROR};
use harness::{Cluster, wait_for};

#[test]
#[ignore = "needs a control plane"]
fn the_two_take_turns_until_a_new_setting_locks_the_released_one_out() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    app.released("start --image pos:1 --stages 1,all --wave 1=store-0001")
        .ok();
    app.ok("promote --to 1");
    app.released("promote --to all").ok();
    app.ok("run --once");
    assert_eq!([app.story(1), app.story(2)], ["+1", "+1"]);

    let driver = app.released("run").spawn();
    wait_for("the released binary to drive", || {
        !app.status()["driver"].is_null()
    });
    app.ok("start --image pos:2 --min-uptime auto")
        .says("keeps no minimum uptime");
    app.released("pause").ok();
    app.ok("start --image pos:3 --min-uptime 1s --replace")
        .says("older rollwave, without min-uptime");
    driver.signal(rustix::process::Signal::TERM);
    driver.finish();
    app.released("promote --to 1")
        .exits(ERROR)
        .says("needs min-uptime");
    app.released("status").ok().says("release 3");

    app.ok("start --image pos:4 --min-uptime auto --replace");
    app.released("promote --to all").ok();
    app.wait_for_states("updated updated");
    assert_eq!(app.story(1), "+1 +4 -1");
}

#[test]
#[ignore = "needs a control plane"]
fn a_plain_hold_leaves_the_released_binary_in_and_each_new_verb_locks_it_out_while_it_is_in_use() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.released("start --image pos:1 --stages 1,all --wave 1=store-0001")
        .ok();
    app.released("promote --to all").ok();
    app.released("hold --nodes store-0002 --reason old").ok();
    app.ok("hold --nodes store-0003 --reason new");
    app.released("pause").ok();
    app.released("resume").ok();
    app.ok("status")
        .says("held by admin: old")
        .says("held by admin: new");
    app.ok("history --node store-0003")
        .says("Hold 1 store")
        .says("0.1.0 wrote some of this history");
    app.ok("export files");
    app.bare("diff files/rollout.yaml").ok();

    app.ok("hold --nodes store-0003 --until 1h");
    app.released("pause").exits(ERROR).says("needs timed-holds");
    app.ok("unhold");
    app.released("hold --nodes store-0003").ok();
    app.ok("restart --nodes store-0001");
    app.released("pause")
        .exits(ERROR)
        .says("needs set-and-restart");
    app.released("history").ok().says("Restart 1 store");
}
