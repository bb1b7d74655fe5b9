//! Going back: a release, some stores, or a first install.

use harness::support::{App, NOT_YET, STOPPED};
use harness::{Cluster, store};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stores_rollback_sticks_and_the_releases_skips_the_held() {
    let cluster = Cluster::start(4);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 2,3,all --wave 1=store-0001,store-0002 --wave 2=store-0003",
    );
    app.ok("start --image pos:2");
    app.ok("promote --to 1");
    app.ok("rollback --nodes store-0002");
    app.ok("promote --to 2");
    app.wait_for_tags("2 1 2 1");
    assert_eq!(app.status().states(), "updated rolled-back updated waiting");
    app.ok("promote --nodes store-0002");
    app.wait_for_tags("2 2 2 1");

    app.ok("hold --nodes store-0003");
    app.ok("rollback")
        .says("held, and so skipped until the hold is lifted: store-0003");
    app.wait_for_tags("1 1 2 1");
    assert_eq!(app.status()["phase"], "rolled-back");
    assert_eq!(app.story(4), "+1");
    app.exits(STOPPED, "promote --to all").says("rolled back");

    app.ok("unhold");
    app.ok("run --once");
    app.wait_for_tags("1 1 1 1");
    assert_eq!(app.ok("start --image pos:2 -o json").json()["release"], 3);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_rollback_with_no_baseline_says_that_it_removes_the_workload_and_stops_a_waiting_promotion() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1-unready --stages 2,all --wave 1=store-0001,store-0002");
    cluster.cure(&store(1), "1-unready");
    let promotion = app.call("promote --to all").spawn();
    app.wait_for_states("updated updating waiting");

    app.ok("rollback --dry-run")
        .says("REMOVES the workload: store-0001, store-0002");
    app.ok("rollback").says("REMOVES");
    promotion.exits(STOPPED).says("rolled back");
    app.wait_for_tags("- - -");
    assert!(app.objects("deployments").is_empty());
    assert_eq!(app.story(3), "");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_rollback_takes_a_joiner_back_with_its_neighbours_and_fails_while_it_has_done_nothing() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    app.ok("start --image pos:2");
    app.ok("promote --to all");
    cluster.add_stores([3]);
    app.wait_for_states("updated updated queued");
    app.ok("run --once");
    app.wait_for_tags("2 2 2");

    app.ok("hold --nodes store-0001");
    app.exits(STOPPED, "rollback --nodes store-0001")
        .says("unhold pos");
    app.ok("unhold");
    (1..=3).for_each(|number| cluster.cordon(&store(number)));
    app.exits(NOT_YET, "rollback")
        .says("3 stores not rolled back")
        .says("cordoned");
    app.exits(NOT_YET, "run --once").says("cordoned");
    app.wait_for_tags("2 2 2");

    (1..=3).for_each(|number| cluster.uncordon(&store(number)));
    app.wait_for_states("queued queued queued");
    app.ok("rollback");
    app.wait_for_tags("1 1 1");
    assert_eq!(app.story(3), "+2 +1 -2");
    let listed = app.bare("list -o json").ok().json()["rollouts"][0].clone();
    assert_eq!(
        (&listed["releaseInForce"], &listed["images"][0]),
        (&1.into(), &"pos:1".into())
    );
    assert!(!app.bare("list").ok().says("pos:1").stdout.contains("pos:2"));

    // A planned release stands in front of the live one.
    app.ok("start --image pos:3");
    app.ok("promote --to all");
    app.ok("start --image pos:4");
    app.exits(STOPPED, "rollback --nodes store-0001")
        .says("they still run release 3");
    app.exits(STOPPED, "rollback")
        .says("start pos --from-release 1");
    assert_eq!(app.status().states(), "waiting waiting waiting");
    app.ok("start --image pos:5");
    app.ok("rollback --release 5");
    app.wait_for_tags("3 3 3");
}
