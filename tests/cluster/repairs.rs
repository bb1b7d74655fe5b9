//! No till is left down: pulls before a kill, repairs after a failure, and care with stores that come late.

use harness::support::{App, NAMESPACE, STOPPED, deployment};
use harness::{Cluster, store, wait_for};
use serde_json::json;

const KILL_FIRST: &str = "--stages 1,all --wave 1=store-0001 --strategy kill-first";

fn wait_for_no_pull_pod(cluster: &Cluster) {
    wait_for("the last pull pod to go", || {
        cluster
            .list("pods", NAMESPACE, "rollwave.dev/pull")
            .is_empty()
    });
}

#[test]
#[ignore = "needs a control plane"]
fn a_kill_first_store_keeps_its_pod_until_the_images_are_there_and_no_pull_pod_stays() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", KILL_FIRST);
    let serving = app.pods();
    app.ok("start --image pos:2-nopull --on-failure keep --deadline 15s");
    app.exits(STOPPED, "promote --to all");
    let status = app.status();
    assert!(status.reason(1).contains("ImagePullBackOff"), "{}", *status);
    app.ok("rollback");
    assert_eq!(app.pods(), serving);
    wait_for_no_pull_pod(&cluster);

    app.ok("start --image pos:3-slow");
    app.ok("promote --to 1");
    let pull = cluster
        .pulls()
        .into_iter()
        .rfind(|pull| pull.images == ["pos:3-slow"])
        .unwrap();
    assert!(
        (app.started().pop().unwrap().started - pull.started).as_secs() >= 3,
        "the pull takes three seconds"
    );
    assert_eq!(app.story(1), "+1 -1 +3-slow");
    wait_for_no_pull_pod(&cluster);

    app.ok("start --image pos:4 --replace --strategy surge --pre-pull");
    app.ok("promote --to all");
    assert_eq!(
        cluster
            .pulls()
            .iter()
            .filter(|pull| pull.images == ["pos:4"])
            .count(),
        2
    );
    wait_for_no_pull_pod(&cluster);

    app.ok("start --image pos:5-nopull");
    app.exits(STOPPED, "promote --to all");
    app.ok("delete --confirm pos");
    wait_for_no_pull_pod(&cluster);
}

#[test]
#[ignore = "needs a control plane"]
fn a_fetch_fits_a_full_node_and_a_quota_that_refuses_it_is_foretold_and_can_be_got_round() {
    let cluster = Cluster::start(1);
    let app = App::installed(&cluster, "pos", "--stages all --strategy kill-first");
    let limits = "{type: Container, defaultRequest: {cpu: 10m}}";
    cluster.apply(
        NAMESPACE,
        &format!("{{apiVersion: v1, kind: LimitRange, metadata: {{name: l}}, spec: {{limits: [{limits}]}}}}"),
    );
    let cpu = &cluster.store_node(1)["status"]["allocatable"]["cpu"];
    app.write(
        "pos.yaml",
        &deployment(
            "pos",
            &format!("resources: {{requests: {{cpu: {cpu}}}}}"),
            "",
        ),
    );
    app.ok("start -f pos.yaml");
    app.ok("promote --to all");
    app.ok("start --image pos:2");
    app.ok("promote --to all");
    assert_eq!(cluster.pulls().len(), 1);
    wait_for_no_pull_pod(&cluster);

    cluster.apply(
        NAMESPACE,
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 1}}}",
    );
    wait_for("the quota", || {
        cluster.get("resourcequotas", NAMESPACE, "q").unwrap()["status"]["used"]["pods"] == "1"
    });
    app.ok("start --image pos:3 --dry-run")
        .says("exceeded quota")
        .says("--pre-pull=never");
    assert!(
        !app.ok("start --image pos:3 --pre-pull=never")
            .text()
            .contains("quota")
    );
    app.ok("promote --to all");
    app.wait_for_tags("3");
}

#[test]
#[ignore = "needs a control plane"]
fn a_dark_store_is_reverted_or_the_release_rolled_back_or_all_is_kept_as_asked() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", KILL_FIRST);
    cluster.log(&store(1), (0..20_000).map(|line| format!("line {line}")));
    cluster.log(&store(1), ["\x1b[31mno database\x1b[0m"]);
    app.ok("start --image pos:2-crash");
    app.exits(STOPPED, "promote --to all");
    assert_eq!(
        app.story(1),
        "+1 -1 +2-crash -2-crash +1",
        "the command waits for the repair"
    );
    let status = app.status();
    assert_eq!(
        (&status["phase"], &status["failed"]),
        (&json!("halted"), &json!(1))
    );
    // One exit is enough, so the revert mostly comes before the loop.
    assert!(
        ["restarted after exit code 1", "CrashLoopBackOff"].contains(&status.reason(1)),
        "{}",
        *status
    );
    let log = status.store(1)["log"].to_string();
    assert!(log.contains("no database") && log.len() < 10_000, "{log}");
    assert!(!app.ok("status").text().contains('\x1b'));
    assert_eq!(app.events("repair").len(), 1);
    app.ok("rollback");

    app.ok("start --image pos:3 --on-failure rollback");
    cluster.crash(&store(3), "3");
    app.exits(STOPPED, "promote --to all");
    assert_eq!(app.status()["phase"], "rolled-back");
    app.wait_for_tags("1 1 1");

    app.ok("start --image pos:4-crash --on-failure keep");
    app.exits(STOPPED, "promote --to all");
    app.call("run --once").spawn().finish();
    app.wait_for_tags("4-crash 1 1");
}

#[test]
#[ignore = "needs a control plane"]
fn a_zone_that_returns_sends_one_store_first_and_a_new_store_is_enrolled() {
    let cluster = Cluster::start(0);
    // The zone east, and one store of north.
    cluster.add_stores([1, 2, 6, 11]);
    let app = App::new(&cluster, "pos");
    app.write(
        "pos.yaml",
        &deployment(
            "pos",
            "env: [{name: TILLS, value: '${store.data.tills}'}]",
            "",
        ),
    );
    app.write(
        "old.csv",
        "node,tills\nstore-0001,1\nstore-0002,2\nstore-0006,6\nstore-0011,11\n",
    );
    app.ok("start -f pos.yaml --inventory old.csv --stages all");
    app.ok("promote --to all");

    cluster.add_stores([3]);
    app.wait_for_states("updated updated blocked updated updated");
    app.write("new.csv", "node,tills\nstore-0003,33\n");
    app.ok("enroll --inventory new.csv");
    app.ok("run --once");
    assert_eq!(
        app.wait_for_states("updated updated updated updated updated")["release"],
        1
    );
    assert_eq!(app.started().pop().unwrap().env["TILLS"], "33");

    cluster.offline(&["east"]);
    app.ok("start --image pos:2");
    app.ok("promote --to all");
    for number in [1, 6, 11] {
        cluster.crash(&store(number), "2");
    }
    cluster.online(&["east"]);
    app.exits(STOPPED, "run --once");
    assert_eq!(
        app.started_on("2").len(),
        3,
        "two stores before the outage, and one of the zone's three"
    );
}
