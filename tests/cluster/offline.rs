//! Stores whose link is down.

use harness::support::{App, STOPPED};
use harness::{Cluster, Signal, store, wait_for};
use serde_json::json;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_offline_store_keeps_selling_blocks_nothing_and_catches_up() {
    let cluster = Cluster::start(4);
    let app = App::installed(&cluster, "pos", "--stages all");
    cluster.offline(&[&store(1), &store(2)]);
    wait_for("the taints that evict", || {
        cluster.taints(&store(1)).len() == 2
    });
    for toleration in app
        .objects("pods")
        .iter()
        .flat_map(|pod| pod["spec"]["tolerations"].as_array().unwrap())
    {
        assert!(
            toleration["tolerationSeconds"].is_null(),
            "a long outage would evict the pod: {toleration}"
        );
    }

    app.ok("start --image pos:2 --stages 2,all")
        .says("2 stores offline");
    assert_eq!(app.status().column("wave"), "2 2 1 1");
    app.ok("promote --to all").says("2 behind");
    let status = app.status();
    assert_eq!(
        (&status["phase"], &status["behind"]),
        (&json!("complete"), &json!(2))
    );
    assert_eq!(status.states(), "offline offline updated updated");
    assert_eq!(status.column("online"), "false false true true");

    cluster.online(&[&store(1), &store(2)]);
    app.wait_for_states("queued queued updated updated");
    app.ok("status").says("work is waiting");
    app.ok("run --once");
    app.wait_for_tags("2 2 2 2");
    assert_eq!(app.story(1), "+1 +2 -1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_store_that_goes_dark_mid_surge_halts_the_release_and_returns_to_its_old_pod() {
    let cluster = Cluster::start(3);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 1,all --wave 1=store-0001 --offline-grace 2s",
    );
    let serving = app.pods();
    app.ok("start --image pos:2-unready");
    app.ok("promote --to all --no-wait");
    let driver = app.call("run").spawn();
    app.wait_for_tags("1+2-unready 1 1");
    cluster.offline(&[&store(1)]);
    driver.wait_for_text("Halt: 1 failed", 1);
    driver.signal(Signal::TERM);
    driver.exits(0);
    app.exits(STOPPED, "promote --to all").says("halted");
    assert_eq!(app.status().reason(1), "went offline after its admission");

    app.ok("rollback").says("offline, to finish on return");
    wait_for(
        "the withdrawn pod, and only it, to be marked for deletion",
        || {
            let pods = app.objects("pods");
            let doomed = pods
                .iter()
                .filter(|pod| pod["metadata"]["deletionTimestamp"].is_string());
            doomed
                .map(|pod| &pod["spec"]["containers"][0]["image"])
                .eq([&json!("pos:2-unready")])
        },
    );
    // No driver runs now: what was written must be enough.
    cluster.online(&[&store(1)]);
    app.wait_for_tags("1 1 1");
    app.wait_for_states("rolled-back waiting waiting");
    assert_eq!(app.pods(), serving);
}
