//! Other teams' pods, on a store with room for only one.

use serde_json::{Value, json};

use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

/// Another team's pod, in the namespace `default`, which needs most of the first store.
fn neighbour(case: &Case, name: &str) -> Value {
    let container =
        json!({"name": "app", "image": "neighbour:1", "resources": case.most_of_the_cpu()});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {"nodeSelector": {"kubernetes.io/hostname": case.store(1)}, "containers": [container]},
    })
}

#[track_caller]
fn wait_until_it_runs(name: &str) {
    wait_until(&format!("{name} to run"), || {
        CLUSTER
            .get("pods", "default", name)
            .filter(|pod| pod["status"]["phase"] == "Running")
    });
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn room_that_is_taken_between_stop_and_start_is_the_fault_of_the_store_and_the_taker_is_named() {
    let case = Case::with_own_store("room", 0);
    let manifest = case.manifest(&format!("resources: {}", case.most_of_the_cpu()), "");
    case.install(&format!("{manifest} --strategy kill-first"));

    // It waits for room, and is served first when there is some.
    let class = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: first-in-line}, \
        value: 1000, preemptionPolicy: Never}";
    CLUSTER.apply("", class);
    let mut taker = neighbour(&case, "stock-count");
    taker["spec"]["priorityClassName"] = "first-in-line".into();
    wait_until("the class to be known", || {
        CLUSTER
            .request("POST", "/api/v1/namespaces/default/pods", Some(&taker))
            .ok()
    });

    case.ok("start --image room:2");
    let _driver = case.call("run").spawn();
    case.ok("promote --to all --no-wait");
    wait_until_it_runs("stock-count");
    case.wait_for_first_store(json!({"state": "blocked", "fault": "store", "serving": false}));
    let status = case.wait_for_status("the taker's name", |status| {
        status.reason(case.number(1)).contains("stock-count")
    });
    assert_eq!(
        (&status["failed"], &status["brake"]),
        (&json!(0), &Value::Null)
    );

    CLUSTER.delete("pods", "default", "stock-count");
    case.wait_for_first_store(json!({"state": "updated", "running": 2}));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn the_pods_that_a_critical_template_will_preempt_are_named_first() {
    let case = Case::with_own_store("critical", 0);
    CLUSTER.create("default", &neighbour(&case, "price-labels"));
    wait_until_it_runs("price-labels");

    let resources = format!("resources: {}", case.most_of_the_cpu());
    let manifest = case.manifest(&resources, "priorityClassName: system-node-critical");
    case.ok(&format!("start {manifest} {}", case.fleet_flags()));
    case.ok("preview").says("price-labels");
    case.ok("promote --to all --dry-run").says("price-labels");
    assert!(
        CLUSTER.get("pods", "default", "price-labels").unwrap()["metadata"]["deletionTimestamp"]
            .is_null()
    );

    case.call("promote --to all")
        .patience(PATIENCE)
        .ok()
        .says("price-labels");
    assert_eq!(
        CLUSTER.get("pods", "default", "price-labels"),
        None,
        "the warning was true"
    );
}
