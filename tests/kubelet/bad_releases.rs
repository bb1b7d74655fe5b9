//! Each bad release stops at its first store.

use harness::support::{NAMESPACE, NOT_YET, STOPPED, Status};
use harness::{fetch, free_ports};
use serde_json::json;

use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

/// Promotes the planned release to every store, and requires that only the first ever sees it.
#[track_caller]
pub fn assert_it_stops_at_the_first_store(case: &Case) -> Status {
    let others_pods = || {
        case.running()
            .into_iter()
            .filter(|run| run.store != case.store(1))
            .map(|run| run.uid)
    };
    let before: Vec<_> = others_pods().collect();
    case.call("promote --to all")
        .patience(PATIENCE)
        .exits(STOPPED);

    assert_eq!(others_pods().collect::<Vec<_>>(), before);
    let status = case.status();
    assert_eq!(status["phase"], "halted", "{}", *status);
    assert_eq!(
        status.names(|store| store["state"] == "failing"),
        [case.store(1)],
        "{}",
        *status
    );
    assert_eq!(
        status.store(case.number(1))["fault"],
        "release",
        "{}",
        *status
    );
    status
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_release_with_no_probe_that_exits_after_20_seconds_stops_at_the_first_store() {
    let case = Case::on_shared_stores("late", 3);
    case.install("");
    case.ok("start --image late:2-late --min-uptime auto")
        .says("--min-uptime");
    assert_it_stops_at_the_first_store(&case);
    assert_eq!(case.started_on("2-late"), [case.store(1)]);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_release_that_exits_at_once_stops_at_the_first_store_even_with_code_0() {
    let case = Case::on_shared_stores("exits", 2);
    case.install("");
    for tag in ["2-crash", "3-quit"] {
        case.ok(&format!("start --image exits:{tag} --min-uptime auto"));
        assert_it_stops_at_the_first_store(&case);
        case.ok("rollback");
        case.wait_until_serving("1");
    }
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_store_that_crashes_after_its_release_completed_is_failing_and_not_serving_in_every_view() {
    let case = Case::on_shared_stores("after", 2);
    case.install("");
    case.ok("start --image after:2-after");
    case.call("promote --to all").patience(PATIENCE).ok();
    let status = case.wait_for_status("completion", |status| status["phase"] == "complete");
    assert_eq!(
        (status.column("serving"), &status["notServing"]),
        ("true true".to_owned(), &json!(0))
    );

    CLUSTER.crash(&case.store(1), "2-after");
    let status = case
        .wait_for_first_store(json!({"state": "failing", "fault": "release", "serving": false}));
    assert_eq!([&status["failed"], &status["notServing"]], [1, 1]);

    // The container is ready for a moment at each restart, so each view is waited for.
    wait_until("status to say it", || {
        case.ok("status")
            .text()
            .contains("not serving: 1 of 2")
            .then_some(())
    });
    let console = case.on_terminal("console");
    console.wait_within(PATIENCE, "the header to say it", |screen| {
        screen.contains("1 not serving")
    });
    let [port] = free_ports();
    let _driver = case.call(&format!("run --listen 127.0.0.1:{port}")).spawn();
    let gauges = [
        r#"rollwave_stores_not_serving{rollout="after"} 1"#,
        r#"rollwave_failures{rollout="after"} 1"#,
    ];
    wait_until("the metrics to say it", || {
        fetch(port, "/metrics").filter(|(_, page)| gauges.iter().all(|gauge| page.contains(gauge)))
    });
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_pod_that_the_kubelet_rejects_is_reverted_and_its_dead_pods_are_removed() {
    let case = Case::with_own_store("sysctl", 1);
    case.install(&format!("{} --strategy kill-first", case.manifest("", "")));
    let forbidden = case.manifest(
        "",
        "securityContext: {sysctls: [{name: net.core.somaxconn, value: '1024'}]}",
    );
    // Only the rejection can fail it in time.
    case.ok(&format!("start {forbidden} --image sysctl:2 --deadline 1h"));
    let status = assert_it_stops_at_the_first_store(&case);
    assert!(
        status.reason(case.number(1)).starts_with("SysctlForbidden"),
        "{}",
        *status
    );

    case.wait_until_serving("1");
    let _driver = case.call("run").spawn();
    wait_until("the dead pods to go", || {
        (case.first_pods().len() == 1).then_some(())
    });
    case.wait_for_first_store(json!({"state": "failing", "serving": true, "running": 1}));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_pod_that_is_evicted_for_its_own_limit_is_the_fault_of_the_release() {
    let case = Case::on_shared_stores("greedy", 2);
    case.install(&case.manifest("", ""));
    let container = "command: [sh, -c, 'trap \"exit 0\" TERM; cat /bin/busybox >/data/copy; sleep 9999 & wait'], \
        resources: {limits: {ephemeral-storage: 500Ki}}, volumeMounts: [{name: data, mountPath: /data}]";
    let greedy = case.manifest(container, "volumes: [{name: data, emptyDir: {}}]");
    // A kubelet measures a volume about once a minute.
    case.ok(&format!("start {greedy} --image greedy:2 --soak 1h"));
    let status = assert_it_stops_at_the_first_store(&case);
    assert!(
        status.reason(case.number(1)).starts_with("Evicted"),
        "{}",
        *status
    );
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn an_annotation_on_a_stores_deployment_is_no_drift_and_hides_neither_the_soak_nor_a_crash() {
    let case = Case::on_shared_stores("noted", 2);
    case.install("--strategy kill-first");
    case.ok("start --image noted:2-noted --soak 1h");
    let promotion = case.call("promote --to all").patience(PATIENCE).spawn();
    case.wait_for_first_store(json!({"state": "updated", "running": 2}));

    let note = json!({"metadata": {"annotations": {"example.com/scanned": "yes"}}});
    CLUSTER.patch(
        "deployments",
        NAMESPACE,
        &case.deployment_name(case.number(1)),
        &note,
    );
    case.exits(NOT_YET, "promote --to all --timeout 5s");
    assert_eq!(case.status().states(), "updated waiting");

    CLUSTER.crash(&case.store(1), "2-noted");
    promotion.exits(STOPPED);
    let _driver = case.call("run").spawn();
    case.wait_for_first_store(json!({"state": "failing", "fault": "release", "running": 1}));
    case.wait_until_serving("1");
    assert_eq!(case.started_on("2-noted"), [case.store(1)]);
}
