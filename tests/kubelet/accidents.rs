//! What befalls a store is not held against a good release.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use harness::support::{NAMESPACE, deployment};
use serde_json::{Value, json};

use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

#[track_caller]
fn assert_never_blamed(case: &Case) {
    assert_eq!(case.status()["failed"], 0);
    assert_eq!(
        [case.events("halt"), case.events("repair")].concat(),
        [] as [Value; 0]
    );
}

pub fn daemon_set(name: &str) -> String {
    deployment(name, "", "").replace("kind: Deployment", "kind: DaemonSet")
}

/// Waits until ten seconds pass in which the first store gets no new pod.
#[track_caller]
pub fn wait_until_no_more_pods_come(case: &Case) {
    let mut known = BTreeSet::new();
    let mut last_came = Instant::now();
    wait_until("the pods to stop coming", || {
        for pod in case.first_pods() {
            if known.insert(pod["metadata"]["uid"].to_string()) {
                last_came = Instant::now();
            }
        }
        (last_came.elapsed() > Duration::from_secs(10)).then_some(())
    });
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn three_power_cuts_are_not_the_fault_of_the_release_and_start_the_soak_afresh() {
    const SOAK: Duration = Duration::from_secs(40);
    let case = Case::with_own_store("power", 1);
    // An init container runs again after each cut, which counts as a restart of it.
    let manifest = case.manifest(
        "",
        "initContainers: [{name: prepare, image: 'prepare:quit'}]",
    );
    case.install(&format!("{manifest} --strategy kill-first"));
    case.ok(&format!("start --image power:2 --soak {}s", SOAK.as_secs()));
    let _driver = case.call("run").spawn();
    case.ok("promote --to all --no-wait");
    case.wait_for_first_store(json!({"state": "updated", "running": 2}));

    let mut last_cut = Instant::now();
    for cuts in 1..=3 {
        last_cut = Instant::now();
        CLUSTER.cut_power(&case.store(1));
        case.wait_for_container("2", "is back", |container| {
            container["ready"] == true && container["restartCount"].as_u64() >= Some(cuts)
        });
        assert_never_blamed(&case);
    }
    assert!(
        case.start_of(2, "2") >= last_cut + SOAK,
        "the soak went on through a power cut"
    );
    assert_eq!(case.story(case.number(1)), "+1 -1 +2");
    assert_never_blamed(&case);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_lost_link_in_a_soak_is_no_failure() {
    let case = Case::with_own_store("link", 1);
    case.install("");
    case.ok("start --image link:2 --soak 1h");
    let _driver = case.call("run").spawn();
    case.call("promote --to 1").patience(PATIENCE).ok();
    let serving = case.wait_until_serving("2");

    CLUSTER.offline(&[&case.store(1)]);
    case.wait_for_first_store(json!({"state": "offline"}));
    CLUSTER.online(&[&case.store(1)]);
    case.wait_for_first_store(json!({"state": "updated", "serving": true, "fault": null}));
    assert_eq!(
        case.wait_until_serving("2")["containerID"],
        serving["containerID"]
    );
    assert_never_blamed(&case);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_store_that_is_drained_in_a_soak_is_blocked_and_not_serving() {
    let case = Case::with_own_store("drain", 1);
    case.install("");
    case.ok("start --image drain:2 --soak 1h");
    let _driver = case.call("run").spawn();
    case.call("promote --to 1").patience(PATIENCE).ok();

    CLUSTER.drain(&case.store(1));
    let status =
        case.wait_for_first_store(json!({"state": "blocked", "fault": "person", "serving": false}));
    assert_eq!(status["notServing"], 1);
    wait_until("the drain to end", || {
        case.first_pods().is_empty().then_some(())
    });
    assert_never_blamed(&case);

    CLUSTER.uncordon(&case.store(1));
    let status =
        case.wait_for_first_store(json!({"state": "updated", "running": 2, "serving": true}));
    assert_eq!(status["notServing"], 0);
    assert_never_blamed(&case);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_newly_written_daemon_set_template_starts_no_loop_under_disk_pressure() {
    let case = Case::with_own_store("disk", 1);
    case.install(&case.file(&daemon_set("disk")));
    case.ok("start --image disk:2 --soak 1h");
    case.call("promote --to 1").patience(PATIENCE).ok();

    // No driver runs, so only the template can keep the loop from starting.
    CLUSTER.fill_disk(&case.store(1));
    wait_until("a pod that the scheduler keeps off the store", || {
        let pods = CLUSTER.list("pods", NAMESPACE, "app=disk");
        pods.into_iter()
            .find(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable")
    });
    wait_until_no_more_pods_come(&case);

    let _driver = case.call("run").spawn();
    case.wait_for_first_store(json!({"state": "blocked", "fault": "store", "serving": false}));
    CLUSTER.free_disk(&case.store(1));
    case.wait_for_first_store(json!({"state": "updated", "running": 2, "serving": true}));
    assert_never_blamed(&case);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_release_waits_for_a_secret_that_is_about_to_arrive() {
    let case = Case::on_shared_stores("secret", 1);
    case.install(&case.manifest("", ""));
    let manifest = case.manifest("envFrom: [{secretRef: {name: till-keys}}]", "");
    case.ok(&format!("start {manifest} --image secret:2"));
    let promotion = case.call("promote --to all").patience(PATIENCE).spawn();
    // A busy kubelet first says only that its cache of Secrets is not ready.
    case.wait_for_status("the missing Secret to be named", |status| {
        status.store(case.number(1))["reason"]
            .to_string()
            .contains("till-keys")
    });
    case.wait_for_first_store(json!({"state": "updating", "fault": "unknown", "serving": true}));

    CLUSTER.create(
        NAMESPACE,
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "till-keys"}}),
    );
    promotion.exits(0);
    assert_never_blamed(&case);
}
