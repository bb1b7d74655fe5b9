//! Where a pod fits, and whether the old one must stop first.

use harness::support::{App, NAMESPACE, USAGE, deployment, squatter};
use harness::{Cluster, User, store, wait_for, wait_for_some};
use serde_json::{Value, json};

use crate::access::grant;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_blocked_store_is_named_and_left_as_it_is_until_the_cause_goes() {
    let cluster = Cluster::start(5);
    let app = App::new(&cluster, "pos");
    app.call("start -f - --stages all")
        .stdin(&deployment("pos", "resources: {requests: {cpu: 1}}", ""))
        .ok();
    app.ok("promote --to all");
    cluster.cordon(&store(1));
    cluster.taint(&store(2), "pos", "broken", "NoSchedule");
    cluster.create("default", &squatter(3, "2500m"));
    cluster.create("default", &squatter(4, "1500m"));

    app.call("start -f - --image pos:2")
        .stdin(&deployment("pos", "resources: {requests: {cpu: 2}}", ""))
        .ok();
    app.ok("promote --to all")
        .says("3 stores blocked")
        .says("the old pod must stop first: store-0004");
    let status = app.status();
    assert_eq!(status.states(), "blocked blocked blocked updated updated");
    for (number, cause) in (1..).zip(["cordoned", "taint pos=broken:NoSchedule", "not enough cpu"])
    {
        assert!(
            status.reason(number).contains(cause),
            "{}",
            status.reason(number)
        );
    }
    app.wait_for_tags("1 1 1 2 2");
    assert_eq!(
        [3, 4, 5].map(|number| app.story(number)),
        ["+1", "+1 -1 +2", "+1 +2 -1"]
    );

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
    app.call("start -f - --stages 1,all --wave 1=store-0001")
        .stdin(&manifest)
        .ok();
    app.ok("promote --to all");
    app.ok("start --image pos:2")
        .says("2 stores will have a gap")
        .says("host port 8080");
    app.ok("promote --to 1");
    app.ok("rollback").says("with a gap");
    assert_eq!(
        [1, 2].map(|number| app.story(number)),
        ["+1 -1 +2 -2 +1", "+1"]
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn start_refuses_to_double_another_workload_unless_told_to_run_alongside() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "next");
    let manifest = deployment("pos", "", "");
    cluster.apply(NAMESPACE, &manifest);
    let theirs = wait_for_some("the other workload's pod", || cluster.running().pop());
    app.call("start -f -")
        .stdin(&manifest)
        .exits(USAGE)
        .says(&theirs.pod)
        .says("--alongside")
        .says("--adopt");
    assert!(app.objects("configmaps").is_empty());

    app.call("start -f - --alongside").stdin(&manifest).ok();
    app.ok("promote --to all");
    assert_eq!(
        cluster.list("pods", NAMESPACE, "app=pos").len(),
        3,
        "a Service must still select ours"
    );
    app.ok("start --image pos:2 --dry-run");
    app.exits(USAGE, "start --image pos:2 --alongside=false")
        .says(&theirs.pod);
    app.ok("delete --confirm next");
    app.wait_for_tags("- -");
    assert_eq!(
        cluster
            .running()
            .into_iter()
            .map(|run| run.uid)
            .collect::<Vec<_>>(),
        [theirs.uid]
    );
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

    let preview = app
        .bare("preview -f pos.yaml --replicas 5 -o json")
        .ok()
        .json();
    let nodes = preview["nodes"].as_array().unwrap();
    let causes = [
        "cordoned",
        "taint pos=broken",
        "not enough cpu",
        "host port 8080",
        "node affinity",
        "",
        "node selector",
    ];
    for (node, cause) in nodes.iter().zip(causes) {
        assert_eq!(node["fits"], cause.is_empty(), "{node}");
        assert!(node["reasons"].to_string().contains(cause), "{node}");
    }
    assert_eq!(
        (&preview["format"], &preview["pending"]),
        (&json!(1), &json!(2))
    );
    assert!(preview["unchecked"].is_array());
    app.bare("preview -f pos.yaml --zones west")
        .ok()
        .says("matchExpressions")
        .says("west");

    cluster.apply(
        NAMESPACE,
        &manifest.replace("\nspec:\n", "\nspec:\n  replicas: 5\n"),
    );
    wait_for("the scheduler to judge all five", || {
        let refused = |pod: &&Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        app.running().len() == 3
            && cluster
                .list("pods", NAMESPACE, "")
                .iter()
                .filter(refused)
                .count()
                == 2
    });
    let fitting: Vec<_> = nodes
        .iter()
        .filter(|node| node["fits"] == true)
        .map(|node| node["name"].clone())
        .collect();
    assert_eq!(fitting, app.started_on("1"));
    assert_eq!(
        app.bare("preview deployment/pos -o json").ok().json(),
        preview
    );
}

/// Has another team's pod take CPUs of a store, with a priority class unless that is empty.
fn crowd(cluster: &Cluster, number: usize, name: &str, cpu: &str, class: &str) {
    let mut pod = squatter(number, cpu);
    pod["metadata"]["name"] = name.into();
    pod["spec"]["priorityClassName"] = class.into();
    cluster.create("default", &pod);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_pods_that_are_named_first_are_those_that_the_scheduler_then_preempts() {
    let cluster = Cluster::start(4);
    let app = App::new(&cluster, "pos");
    for (name, value, policy) in [
        ("low", 10, None),
        ("high", 1000, None),
        ("polite", 1000, Some("Never")),
    ] {
        let mut class =
            json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": value});
        class["metadata"] = json!({"name": name});
        class["preemptionPolicy"] = json!(policy);
        cluster.create("", &class);
    }
    crowd(&cluster, 1, "batch", "1500m", "");
    crowd(&cluster, 1, "kiosk", "2", "low");
    crowd(&cluster, 1, "tiny", "100m", "");
    crowd(&cluster, 2, "peer", "3500m", "high");
    crowd(&cluster, 3, "reports", "2500m", "");
    let others = || {
        let pods = cluster.list("pods", "default", "");
        let live = pods
            .iter()
            .filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        live.map(|pod| pod["metadata"]["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let manifest = |class: &str| {
        deployment(
            "pos",
            "resources: {requests: {cpu: 1}}",
            &format!("priorityClassName: {class}"),
        )
    };
    let start = |class: &str, flags: &str| {
        app.call(&format!("start -f - --stages all {flags}"))
            .stdin(&manifest(class))
    };
    let victims =
        |preview: Value| Vec::from_iter((0..4).map(|at| preview["nodes"][at]["preempts"].clone()));
    let only_batch = [json!(["default/batch"]), json!([]), json!([]), json!([])];

    assert!(
        !start("polite", "--dry-run")
            .ok()
            .says("2 stores blocked")
            .text()
            .contains("PREEMPT")
    );
    assert_eq!(
        victims(
            app.bare("preview -f - -o json")
                .stdin(&manifest("high"))
                .ok()
                .json()
        ),
        only_batch
    );
    start("high", "")
        .ok()
        .says("PREEMPT default/batch on store-0001")
        .says("1 store blocked: store-0002");
    assert_eq!(victims(app.ok("preview -o json").json()), only_batch);
    app.ok("promote --to all --dry-run")
        .says("PREEMPT default/batch on store-0001");
    assert_eq!(others(), "batch kiosk peer reports tiny");
    app.ok("promote --to all");
    app.wait_for_tags("1 - 1 1");
    assert_eq!(others(), "kiosk peer reports tiny");

    // No pod is preempted only to make room for a surge, unless the strategy insists on one.
    start("high", "--image pos:2")
        .ok()
        .says("2 stores will have a gap");
    assert!(!app.ok("promote --to all").text().contains("PREEMPT"));
    assert_eq!(
        (app.story(3).as_str(), others().as_str()),
        ("+1 -1 +2", "kiosk peer reports tiny")
    );
    let surge = start("high", "--image pos:3 --strategy surge").ok();
    surge.says("PREEMPT default/tiny on store-0001, default/reports on store-0003");
    app.ok("promote --to all");
    assert_eq!(
        (app.story(3).as_str(), others().as_str()),
        ("+1 -1 +2 +3 -2", "kiosk peer")
    );

    grant(&cluster, User::Guest, "operator");
    let blind = app
        .as_user(User::Guest)
        .call("start -f - --dry-run")
        .stdin(&manifest("system-node-critical"))
        .ok();
    blind.says("may preempt pods that cannot be named");
    start("system-node-critical", "")
        .ok()
        .says("PREEMPT default/peer on store-0002");
    app.ok("promote --to all");
    assert_eq!(others(), "kiosk");
}
