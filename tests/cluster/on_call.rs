//! What the person on call reads: `doctor`, the causes in `status`, and `report`.

use harness::support::{App, ERROR, NAMESPACE, STOPPED, project_file};
use harness::{Cluster, User, store, wait_for};
use serde_json::json;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_doctor_names_what_is_missing_and_passes_an_operator() {
    let cluster = Cluster::start(2);
    let (admin, user) = (App::new(&cluster, "pos"), User::Operator);
    let app = admin.as_user(user);
    app.bare("doctor")
        .exits(ERROR)
        .says("patch replicasets/scale")
        .says("--clusterrole rollwave-nodes");
    app.bare("doctor --context nowhere")
        .exits(ERROR)
        .says("has no context nowhere");

    cluster.apply_file(NAMESPACE, project_file("assets/rbac/operator.yaml"));
    cluster.bind(user, NAMESPACE, "Role", "rollwave-operator");
    cluster.bind(user, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        cluster.can(user, "list", "nodes", "") && cluster.can(user, "list", "pods", NAMESPACE)
    });
    admin.ok("start --image pos:1");
    admin.ok("promote --to 1 --no-wait");
    cluster.label(&store(2), "topology.kubernetes.io/zone", None);
    let outcome = app.bare("doctor --read-only").ok();
    outcome
        .says("Kubernetes v1.")
        .says("of rollwave-neighbours, you lack")
        .says("no zone on 1 of 2 nodes: store-0002");
    outcome.says("pos has work waiting, and no driver");
    assert_eq!(
        app.bare("doctor -o json").ok().json()["checks"][2]["verdict"],
        "ok"
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn status_and_the_report_name_what_the_failures_share() {
    let cluster = Cluster::start(0);
    let node = |number| {
        let mut node = cluster.store_node(number);
        node["status"]["nodeInfo"]["kernelVersion"] =
            json!(if number <= 6 { "4.19" } else { "6.8" });
        node
    };
    cluster.add_nodes(&(1..=18).map(node).collect::<Vec<_>>());
    let app = App::installed(&cluster, "pos", "--stages all");
    (1..=6).for_each(|number| cluster.crash(&store(number), "2"));
    app.ok("start --image pos:2");
    app.exits(STOPPED, "promote --to all");
    // The halt may come before every admitted store is written to.
    let _driver = app.call("run").spawn();
    app.wait_for_states(
        &[["failing"; 6], ["updated"; 6], ["updated"; 6]]
            .concat()
            .join(" "),
    );
    app.call("hold --nodes store-0001")
        .flag("--reason", "see | <b>@all</b>")
        .ok();

    let finding = "all 6 have kernel 4.19, and none of 12 healthy stores does";
    app.ok("status").says(finding);
    let shared = json!({"kind": "version", "key": "kernel", "value": "4.19"});
    assert_eq!(app.status()["causes"][0]["findings"][0]["trait"], shared);
    app.ok("report")
        .says(finding)
        .says(r"| `see \| <b>@all</b>` |")
        .says("| `store-0006` |")
        .says("`pos:1`");
}
