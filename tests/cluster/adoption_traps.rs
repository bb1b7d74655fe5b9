//! Adopted workloads that have a past, other nodes, or another master.

use harness::support::{App, ERROR, NAMESPACE, NOT_YET, STOPPED, USAGE, deployment};
use harness::{Cluster, User, store, wait_for};
use serde_json::json;

use crate::access::{grant, grant_neighbours};
use crate::adoption::{
    HOST_PORT, most_at_once_on_a_store, run_daemon_set, run_deployment, settled,
};

fn set_image(cluster: &Cluster, name: &str, tag: &str) {
    let containers = json!([{"name": "app", "image": format!("{name}:{tag}")}]);
    cluster.patch_strategic(
        "deployments",
        NAMESPACE,
        name,
        &json!({"spec": {"template": {"spec": {"containers": containers}}}}),
    );
}

#[test]
#[ignore = "needs a control plane"]
fn no_pod_is_stopped_unless_the_adopted_workload_can_take_its_store_back() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    run_daemon_set(&cluster, "pos", "");
    settled(&cluster, "daemonsets", "pos", 2);
    // The manifest does not ask for kill-first, but the DaemonSet has never surged.
    app.write("pos.yaml", &deployment("pos", "", ""));
    app.ok("start --adopt daemonset/pos -f pos.yaml --image pos:2 --stages all");
    cluster.add_stores([3]);
    app.wait_for_tags("1 1 1");
    app.ok("promote --to all");
    assert_eq!(app.status().column("baseline"), "0 0 0");
    let serving = app.pods();

    grant(&cluster, User::Operator, "operator");
    grant_neighbours(&cluster, User::Operator);
    app.as_user(User::Operator)
        .exits(ERROR, "rollback")
        .says("update daemonsets");
    assert_eq!(app.pods(), serving);

    cluster.patch(
        "daemonsets",
        NAMESPACE,
        "pos",
        &json!({"spec": {"minReadySeconds": 1}}),
    );
    app.exits(STOPPED, "run --once")
        .says("changed by someone else");
    assert!(app.status().reason(1).contains("cannot take it back"));
    assert_eq!(app.pods(), serving);

    app.ok("rollback");
    app.wait_for_tags("1 1 1");
    assert_eq!(most_at_once_on_a_store(&cluster), 1);
}

#[test]
#[ignore = "needs a control plane"]
fn an_eject_keeps_the_pods_on_other_nodes_and_the_config_that_the_daemon_set_mounts() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "agent");
    (1..=2).for_each(|number| cluster.label(&store(number), "role", Some("store")));
    run_daemon_set(&cluster, "agent", "");
    settled(&cluster, "daemonsets", "agent", 3);
    let start = |spec: &str, flags: &str| {
        let config = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {a: b}}";
        app.write(
            "agent.yaml",
            &(deployment("agent", "envFrom: [{configMapRef: {name: conf}}]", spec) + config),
        );
        app.ok(&format!("start -f agent.yaml --image agent:2 {flags}"));
        app.ok("promote --to all");
    };
    cluster.offline(&["store-0002"]);
    start(
        "nodeSelector: {role: store}",
        "--adopt daemonset/agent --fleet role=store --stages all",
    );
    app.exits(NOT_YET, "eject --to daemonset/agent")
        .says("never got it: store-0002");
    cluster.online(&["store-0002"]);
    app.wait_for_states("updated queued");
    app.ok("run --once");
    app.exits(USAGE, "eject --to daemonset/agent")
        .says("would leave nodes that are no stores: store-0003");
    start("", "");
    app.ok("eject --to daemonset/agent")
        .says("own strategy replaces its pods on nodes that are no stores: store-0003");
    app.wait_for_tags("2 2 2");
    settled(&cluster, "daemonsets", "agent", 3);

    let (copies, pods) = (
        || {
            cluster
                .list("configmaps", NAMESPACE, "rollwave.dev/record=config")
                .len()
        },
        app.pods(),
    );
    app.ok("start --adopt daemonset/agent --image agent:3 --stages 1,all --wave 1=store-0001");
    app.ok("promote --to 1");
    assert_eq!(copies(), 1);
    app.ok("rollback");
    app.ok("delete --confirm agent");
    settled(&cluster, "daemonsets", "agent", 3);
    assert_eq!((copies(), &app.pods()[1..]), (1, &pods[1..]));
}

#[test]
#[ignore = "needs a control plane"]
fn a_deployment_is_adopted_only_on_a_replica_set_that_a_rollback_would_find() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    run_deployment(&cluster, "pos", 3, HOST_PORT);
    let recreate = json!({"type": "Recreate", "rollingUpdate": null});
    cluster.patch(
        "deployments",
        NAMESPACE,
        "pos",
        &json!({"spec": {"strategy": recreate, "revisionHistoryLimit": 0}}),
    );
    let deploy = |tag: &str| {
        // ReplicaSets are ordered by their time of creation, in whole seconds.
        std::thread::sleep(std::time::Duration::from_secs(1));
        set_image(&cluster, "pos", tag);
        app.wait_for_tags(&[tag; 3].join(" "));
        settled(&cluster, "deployments", "pos", 3);
    };
    deploy("1");
    let start = "start --adopt deployment/pos --image pos:9 --stages 1,all --wave 1=store-0001";
    app.exits(USAGE, start).says("revisionHistoryLimit");
    cluster.patch(
        "deployments",
        NAMESPACE,
        "pos",
        &json!({"spec": {"revisionHistoryLimit": 5}}),
    );
    deploy("2");
    deploy("1");
    let refusal = app.exits(USAGE, start).text();
    let undone = refusal
        .split_once("kubectl delete replicaset ")
        .unwrap()
        .1
        .split('`')
        .next()
        .unwrap();
    cluster.delete("replicasets", NAMESPACE, undone);
    app.ok(start);

    deploy("3");
    app.exits(STOPPED, "promote --to 1")
        .says("changed by someone else");
    app.ok("resume --force --reason ours");
    app.ok("promote --to all");
    app.wait_for_tags("9 9 9");
    app.ok("rollback");
    app.wait_for_tags("3 3 3");
    assert_eq!(most_at_once_on_a_store(&cluster), 1);
}

#[test]
#[ignore = "needs a control plane"]
fn a_replica_that_was_already_pending_does_not_land_on_a_store_that_changes_hands() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    run_deployment(&cluster, "pos", 3, HOST_PORT);
    app.wait_for_tags("1 1 1");
    settled(&cluster, "deployments", "pos", 3);
    app.ok("start --adopt deployment/pos --image pos:2 --stages 1,all --wave 1=store-0001");
    cluster.cordon(&store(3));
    cluster.delete("pods", NAMESPACE, &app.running()[2].pod);
    let is_pending =
        |pod: &serde_json::Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
    wait_for("its replacement", || {
        cluster
            .list("pods", NAMESPACE, "app=pos")
            .iter()
            .any(is_pending)
    });
    app.ok("promote --to 1");
    cluster.uncordon(&store(3));
    app.wait_for_tags("2 1 1");
    assert_eq!(app.story(1), "+1 -1 +2");
}
