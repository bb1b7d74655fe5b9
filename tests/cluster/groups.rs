//! Stores that are several nodes of one cluster.

use harness::support::stack::{Migration, database, till};
use harness::support::{App, NOT_YET, USAGE};
use harness::{Cluster, store, wait_for};
use serde_json::json;

const SHOP: &str = "example.com/shop";
const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                     [{labelSelector: {matchLabels: {app: till}}, topologyKey: kubernetes.io/hostname}]}}";

/// Each node is in the shop at its position. One with an empty name has no label.
fn cluster_of(shops: &[&str]) -> Cluster {
    let cluster = Cluster::start(shops.len());
    for (number, shop) in (1..).zip(shops).filter(|(_, shop)| !shop.is_empty()) {
        cluster.label(&store(number), SHOP, Some(shop));
    }
    cluster
}

fn tills(replicas: usize, container: &str, pod: &str) -> String {
    let one = harness::support::deployment("till", container, pod);
    let strategy = "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}";
    one.replace(
        "spec:\n  selector",
        &format!("spec:\n  replicas: {replicas}\n  {strategy}\n  selector"),
    )
}

fn start(app: &App, objects: &[String], flags: &str) -> harness::support::Outcome {
    app.ok(&format!(
        "start {} --store-label {SHOP} {flags}",
        app.stack(objects)
    ))
}

/// The nodes of a shop's pods that have this image and are not on their way out, sorted.
fn nodes_of(cluster: &Cluster, shop: &str, image: &str) -> Vec<String> {
    let mut pods = cluster.list("pods", &format!("pos-{shop}"), "");
    pods.retain(|pod| {
        pod["spec"]["containers"][0]["image"] == image
            && pod["metadata"]["deletionTimestamp"].is_null()
    });
    let mut nodes: Vec<String> = pods
        .iter()
        .filter_map(|pod| Some(pod["spec"]["nodeName"].as_str()?.to_owned()))
        .collect();
    nodes.sort();
    nodes
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_store_is_the_nodes_with_one_value_and_those_with_none_are_named_and_left_out() {
    let cluster = cluster_of(&["Oslo", "Oslo", "riga", "riga", ""]);
    let app = App::new(&cluster, "pos");
    app.exits(
        USAGE,
        &format!("start {} --store-label shop", app.stack(&[till("1", "")])),
    )
    .says("no node has the label shop");
    app.write("by-node.csv", "node,lanes\nstore-0001,2\n");
    start(&app, &[till("1", "")], "--inventory by-node.csv --dry-run")
        .says("no node matches 1 inventory row");
    let daemon = till("1", "")
        .replace("till", "agent")
        .replace("Deployment", "DaemonSet");
    let stack = [Migration::of("1").yaml(), tills(2, "", APART), daemon];
    start(&app, &stack, "--stages 1,all --wave 1=Oslo --pre-pull")
        .says("1 node left out, with no label example.com/shop: store-0005");
    app.ok("promote --to 1");
    assert_eq!(app.status().states(), "updated waiting");
    assert_eq!(nodes_of(&cluster, "oslo", "till:1"), [store(1), store(2)]);
    assert_eq!(nodes_of(&cluster, "oslo", "agent:1"), [store(1), store(2)]);
    let mut pulled_on: Vec<String> = cluster.pulls().into_iter().map(|pull| pull.store).collect();
    pulled_on.sort();
    assert_eq!(pulled_on, [store(1), store(2)]);

    app.ok("promote --to all");
    assert_eq!(nodes_of(&cluster, "riga", "till:1"), [store(3), store(4)]);
    let nodes = json!([{"name": store(3), "online": true}, {"name": store(4), "online": true}]);
    assert_eq!(app.status()["stores"][1]["nodes"], nodes);
    app.ok("logs --node Riga --component till");
    app.exits(USAGE, "start --store-label off")
        .says("never changes its kind of store");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_preview_lays_the_stack_out_over_the_group_and_a_node_that_joins_makes_room() {
    let cluster = cluster_of(&["oslo", "oslo", "riga", "ulm", "ulm", ""]);
    let app = App::new(&cluster, "pos");
    cluster.create("default", &harness::support::squatter(5, "2"));
    // Two nodes have the CPUs for both pods in all, and only an empty one has them for one.
    start(
        &app,
        &[tills(2, "resources: {requests: {cpu: '3'}}", "")],
        "--stages all",
    );
    app.ok("preview")
        .says("The stack fits 1 of 3 stores")
        .says("1 node cannot hold every pod: for Deployment/till on store-0003, not enough cpu")
        .says("2 nodes cannot hold every pod");
    app.ok("promote --to all").says("2 stores left behind");
    assert_eq!(app.status().states(), "updated blocked blocked");

    cluster.label(&store(6), SHOP, Some("riga"));
    app.ok("run --once");
    assert_eq!(nodes_of(&cluster, "riga", "till:1"), [store(3), store(6)]);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_pod_leaves_a_node_that_is_down_or_has_left_unless_it_has_a_claim_or_the_whole_store_is_down() {
    let cluster = cluster_of(&["bern", "", "oslo", "", "riga", "", "ulm", ""]);
    let app = App::new(&cluster, "pos");
    [1, 3, 5, 7]
        .iter()
        .for_each(|number| cluster.add_volumes(&store(*number), 1));
    start(&app, &[database("1"), till("1", "")], "--stages all");
    app.ok("promote --to all");
    for (number, shop) in [(2, "bern"), (4, "oslo"), (6, "riga"), (8, "ulm")] {
        cluster.label(&store(number), SHOP, Some(shop));
    }
    let _driver = app.call("run").spawn();
    cluster.offline(&[&store(2), &store(3), &store(7), &store(8)]);
    cluster.label(&store(5), SHOP, None);

    wait_for("the tills to move", || {
        nodes_of(&cluster, "oslo", "till:1") == [store(4)]
            && nodes_of(&cluster, "riga", "till:1") == [store(6)]
    });
    let status = app.wait_for_states("updated blocked blocked offline");
    let reason = |position: usize| status["stores"][position]["reason"].clone();
    assert_eq!(
        reason(1),
        "StatefulSet/db: its pod's node store-0003 is down"
    );
    assert_eq!(
        reason(2),
        "StatefulSet/db: its pod's node store-0005 has left the store"
    );
    assert_eq!(status["failed"], 0);
    app.ok("status").says("1 node down: store-0002");
    assert_eq!(nodes_of(&cluster, "oslo", "db:1"), [store(3)]);
    assert_eq!(nodes_of(&cluster, "ulm", "till:1"), [store(7)]);

    app.ok("start --image till/app=till:2");
    app.ok("promote --nodes bern");
    app.exits(NOT_YET, "promote --nodes oslo --timeout 3s");
    cluster.online(&[&store(3)]);
    app.ok("promote --nodes oslo");
}
