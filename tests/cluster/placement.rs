//! Where a pod fits, and whether the old one must stop first.

use serde_json::{Value, json};

use crate::harness::{Cluster, store, wait_for, wait_for_some};
use crate::support::{App, NAMESPACE, USAGE, deployment, squatter};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_blocked_store_is_named_and_left_as_it_is_until_the_cause_goes() {
    let cluster = Cluster::start(5);
    let app = App::new(&cluster, "pos");
    app.call("start -f - --stages all").stdin(&deployment("pos", "resources: {requests: {cpu: 1}}", "")).ok();
    app.ok("promote --to all");
    cluster.cordon(&store(1));
    cluster.taint(&store(2), "pos", "broken", "NoSchedule");
    cluster.create("default", &squatter(3, "2500m"));
    cluster.create("default", &squatter(4, "1500m"));

    app.call("start -f - --image pos:2").stdin(&deployment("pos", "resources: {requests: {cpu: 2}}", "")).ok();
    app.ok("promote --to all").says("3 stores blocked").says("the old pod must stop first: store-0004");
    let status = app.status();
    assert_eq!(status.states(), "blocked blocked blocked updated updated");
    for (number, cause) in (1..).zip(["cordoned", "taint pos=broken:NoSchedule", "not enough cpu"]) {
        assert!(status.reason(number).contains(cause), "{}", status.reason(number));
    }
    app.wait_for_tags("1 1 1 2 2");
    assert_eq!([3, 4, 5].map(|number| app.story(number)), ["+1", "+1 -1 +2", "+1 +2 -1"]);

    cluster.uncordon(&store(1));
    cluster.untaint(&store(2), "pos");
    cluster.delete("pods", "default", "squatter-3");
    app.wait_for_states("queued queued queued updated updated");
    app.ok("run --once");
    app.wait_for_tags("2 2 2 2 2");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_host_port_stops_the_old_pod_first_going_forward_and_going_back() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    let manifest = deployment("pos", "ports: [{containerPort: 80, hostPort: 8080}]", "");
    app.call("start -f - --stages 1,all --wave 1=store-0001").stdin(&manifest).ok();
    app.ok("promote --to all");
    app.ok("start --image pos:2").says("2 stores will have a gap").says("host port 8080");
    app.ok("promote --to 1");
    app.ok("rollback").says("with a gap");
    assert_eq!([1, 2].map(|number| app.story(number)), ["+1 -1 +2 -2 +1", "+1"]);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn start_refuses_to_double_another_workload_unless_told_to_run_alongside() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "next");
    let manifest = deployment("pos", "", "");
    cluster.apply(NAMESPACE, &manifest);
    let theirs = wait_for_some("the other workload's pod", || cluster.running().pop());
    app.call("start -f -").stdin(&manifest).exits(USAGE).says(&theirs.pod).says("--alongside").says("--adopt");
    assert!(app.objects("configmaps").is_empty());

    app.call("start -f - --alongside").stdin(&manifest).ok();
    app.ok("promote --to all");
    assert_eq!(cluster.list("pods", NAMESPACE, "app=pos").len(), 3, "a Service must still select ours");
    app.ok("delete --confirm next");
    app.wait_for_tags("- -");
    assert_eq!(cluster.running().into_iter().map(|run| run.uid).collect::<Vec<_>>(), [theirs.uid]);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_preview_gives_each_rules_reason_and_agrees_with_the_real_scheduler() {
    let cluster = Cluster::start(9);
    let app = App::new(&cluster, "pos");
    cluster.cordon(&store(1));
    cluster.taint(&store(2), "pos", "broken", "NoSchedule");
    cluster.create("default", &squatter(3, "3500m"));
    let mut listener = squatter(4, "10m");
    listener["spec"]["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 8080}]);
    cluster.create("default", &listener);
    cluster.taint(&store(6), "pilot", "yes", "NoSchedule");
    cluster.taint(&store(8), "busy", "yes", "PreferNoSchedule");
    wait_for("the other team's pods", || cluster.running().len() == 2);
    let manifest = deployment(
        "pos",
        "resources: {requests: {cpu: 1}}, ports: [{containerPort: 80, hostPort: 8080}]",
        "nodeSelector: {example.com/size: small}, tolerations: [{key: pilot, operator: Exists}], \
         affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: \
         [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [central]}]}]}}}",
    );
    app.write("pos.yaml", &manifest);

    let preview = app.bare("preview -f pos.yaml --replicas 5 -o json").ok().json();
    let nodes = preview["nodes"].as_array().unwrap();
    let causes =
        ["cordoned", "taint pos=broken", "not enough cpu", "host port 8080", "node affinity", "", "node selector"];
    for (node, cause) in nodes.iter().zip(causes) {
        assert_eq!(node["fits"], cause.is_empty(), "{node}");
        assert!(node["reasons"].to_string().contains(cause), "{node}");
    }
    assert_eq!((&preview["format"], &preview["pending"]), (&json!(1), &json!(2)));
    assert!(preview["unchecked"].is_array());
    app.bare("preview -f pos.yaml --zones west").ok().says("matchExpressions").says("west");

    cluster.apply(NAMESPACE, &manifest.replace("\nspec:\n", "\nspec:\n  replicas: 5\n"));
    wait_for("the scheduler to judge all five", || {
        let refused = |pod: &&Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        app.running().len() == 3 && cluster.list("pods", NAMESPACE, "").iter().filter(refused).count() == 2
    });
    let fitting: Vec<_> = nodes.iter().filter(|node| node["fits"] == true).map(|node| node["name"].clone()).collect();
    assert_eq!(fitting, app.started_on("1"));
    assert_eq!(app.bare("preview deployment/pos -o json").ok().json(), preview);
}
