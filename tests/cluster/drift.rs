//! What others do to a store's objects: which of it is drift, and what a driver puts back.

use harness::support::{App, NAMESPACE, STOPPED, deployment};
use harness::{Cluster, store};
use serde_json::json;

#[test]
#[ignore = "needs a control plane"]
fn only_a_change_to_what_a_store_runs_is_drift_and_a_drifted_store_is_still_judged() {
    let cluster = Cluster::start(5);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 4,all --wave 2=store-0005 --strategy kill-first",
    );
    app.ok("start --image pos:2 --soak 1h");
    app.ok("promote --to 1");
    let patch = |number, patch| {
        cluster.patch_strategic(
            "deployments",
            NAMESPACE,
            &app.deployment_name(number),
            &patch,
        )
    };
    patch(
        1,
        json!({"metadata": {"annotations": {"example.com/scanned": "yes"}, "labels": {"team": "tills"}}}),
    );
    let restart = json!({"kubectl.kubernetes.io/restartedAt": "2027-03-01T09:00:00Z"});
    patch(
        2,
        json!({"spec": {"template": {"metadata": {"annotations": restart}}}}),
    );
    let edited = json!([{"name": "pos", "env": [{"name": "DEBUG", "value": "1"}]}]);
    patch(
        3,
        json!({"spec": {"template": {"spec": {"containers": edited}}}}),
    );
    patch(4, json!({"spec": {"replicas": 0}}));
    app.wait_for_tags("2 2 2 - 1");
    let status = app.wait_for_states("updated updated drifted drifted waiting");
    assert_eq!(
        (&status["failed"], &status["notServing"]),
        (&json!(0), &json!(1))
    );
    assert_eq!(status.column("fault"), "- - person person -");

    cluster.crash(&store(1), "2");
    cluster.crash(&store(3), "2");
    app.wait_for_states("failing updated failing drifted waiting");
    app.exits(STOPPED, "run --once");
    app.wait_for_tags("1 2 1 - 1");
    assert_eq!(app.status()["failed"], 2);
}

#[test]
#[ignore = "needs a control plane"]
fn a_staged_config_map_that_is_deleted_is_noticed_and_put_back_with_no_restart() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "pos");
    let workload = deployment("pos", "envFrom: [{configMapRef: {name: menu}}]", "");
    app.write(
        "pos.yaml",
        &format!("{workload}---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: menu}}, data: {{A: b}}}}"),
    );
    app.ok("start -f pos.yaml");
    app.ok("promote --to all");
    let serving = app.pods();
    let [copy] = cluster
        .list("configmaps", NAMESPACE, "rollwave.dev/record=config")
        .try_into()
        .unwrap();
    let name = copy["metadata"]["name"].as_str().unwrap();

    cluster.delete("configmaps", NAMESPACE, name);
    app.ok("status")
        .says(&format!("ConfigMap {name} was deleted"))
        .says("run pos --once");
    app.ok("run --once");
    assert_eq!(
        cluster.get("configmaps", NAMESPACE, name).unwrap()["data"],
        json!({"A": "b"})
    );
    assert_eq!(app.pods(), serving);
}
