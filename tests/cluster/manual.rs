//! For each page, the fleet that its examples run on, and the accidents that it tells of.

use std::ops::RangeInclusive;

use harness::support::{App, NAMESPACE, Reader};
use harness::{Cluster, Outage, Signal, User, store, wait_for};
use serde_json::json;

use crate::access::grant;
use crate::adoption::{run_daemon_set, settled};

const STORES: usize = 12;

/// A reader whose context points at the namespace `retail`.
fn reader_in_retail<'a>(page: &'static str, cluster: &'a Cluster) -> Reader<'a> {
    cluster.create_namespace(NAMESPACE);
    let reader = Reader::of(page, cluster);
    reader.prepare("kubectl config set-context --current --namespace retail");
    reader
}

/// The same, with the example app complete as release 1.
fn reader_with_pos<'a>(page: &'static str, cluster: &'a Cluster, stages: &str) -> Reader<'a> {
    let reader = reader_in_retail(page, cluster);
    let lines = cluster.list("nodes", "", "").len() + 1;
    reader.prepare(&format!(
        "head -n {lines} assets/examples/stores.csv > stores.csv"
    ));
    reader.prepare(&format!(
        "rollwave start pos -f assets/examples/pos.yaml --inventory stores.csv --stages {stages}"
    ));
    reader.prepare("rollwave promote pos --to all");
    reader
}

/// Drives `pos` until its stores, in the order of their names, are in these states.
///
/// A waiting command would not do, since a halt can end it before every store has got there.
fn drive_until(cluster: &Cluster, states: &[(&str, usize)]) {
    let app = App::new(cluster, "pos");
    let driver = app.call("run").spawn();
    let mut wanted = Vec::new();
    for &(state, stores) in states {
        wanted.extend(vec![state; stores]);
    }
    app.wait_for_states(&wanted.join(" "));
    // A first crash has another reason than the second, and would be listed apart.
    wait_for("each failing store to crash again", || {
        let status = app.status();
        let failing = status.names(|store| store["state"] == "failing");
        failing == status.names(|store| store["reason"] == "CrashLoopBackOff")
    });
    driver.signal(Signal::TERM);
    driver.exits(0);
}

fn add_stores_with_kernel(cluster: &Cluster, numbers: RangeInclusive<usize>, kernel: &str) {
    let mut nodes = Vec::new();
    for number in numbers {
        let mut node = cluster.store_node(number);
        node["status"]["nodeInfo"]["kernelVersion"] = json!(kernel);
        nodes.push(node);
    }
    cluster.add_nodes(&nodes);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn getting_started_goes_as_shown() {
    let cluster = Cluster::start(6);
    cluster.registry.fail("nginx:1.82", Outage::Status(404));
    Reader::of("docs/getting-started.md", &cluster).follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_stacks_goes_as_shown() {
    let cluster = Cluster::start(3);
    (1..=3).for_each(|number| cluster.add_volumes(&store(number), 1));
    reader_in_retail("docs/stacks.md", &cluster).follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_rollouts_goes_as_shown() {
    let cluster = Cluster::start(STORES);
    reader_with_pos("docs/rollouts.md", &cluster, "1,4,all").follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_the_rollout_file_goes_as_shown() {
    let cluster = Cluster::start(STORES);
    reader_with_pos("docs/rollout-file.md", &cluster, "1,4,all").follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_the_days_between_releases_goes_as_shown() {
    let cluster = Cluster::start(STORES);
    reader_with_pos("docs/between-releases.md", &cluster, "1,4,all").follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_health_goes_as_shown() {
    let cluster = Cluster::start(3);
    let reader = reader_with_pos("docs/health.md", &cluster, "all");
    cluster.crash(&store(1), "1.5.0");
    cluster.cordon(&store(2));
    reader.prepare("rollwave start pos --image registry.example.com/retail/pos:1.5.0");
    reader.prepare("rollwave promote pos --to all --no-wait");
    drive_until(&cluster, &[("failing", 1), ("blocked", 1), ("updated", 1)]);
    reader.follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_running_unattended_goes_as_shown() {
    let cluster = Cluster::start(STORES);
    reader_with_pos("docs/unattended.md", &cluster, "1,4,all").follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_adopting_goes_as_shown() {
    let cluster = Cluster::start(6);
    let reader = reader_in_retail("docs/adopting.md", &cluster);
    run_daemon_set(&cluster, "agent", "");
    settled(&cluster, "daemonsets", "agent", 6);
    reader.prepare("kubectl rollout status daemonset/agent");
    reader.follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_runbook_goes_as_shown() {
    let cluster = Cluster::start(0);
    add_stores_with_kernel(&cluster, 1..=6, "4.19");
    add_stores_with_kernel(&cluster, 7..=18, "6.8");
    add_stores_with_kernel(&cluster, 19..=20, "4.19");
    let mut reader = reader_with_pos("docs/runbook.md", &cluster, "all");
    reader.follow_until("Halted at night");

    for number in 1..=6 {
        cluster.crash(&store(number), "1.5.0");
    }
    reader.prepare(
        "rollwave start pos --image registry.example.com/retail/pos:1.5.0 --stages 12,18,all \
         --wave 1=$(seq -s, -f store-%04g 7 18) --wave 2=$(seq -s, -f store-%04g 1 6)",
    );
    reader.prepare("rollwave promote pos --to 2 --no-wait");
    drive_until(&cluster, &[("failing", 6), ("updated", 12), ("waiting", 2)]);
    reader.follow_to_the_end();
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_page_on_access_goes_as_shown() {
    let cluster = Cluster::start(3);
    let mut reader = reader_in_retail("docs/access.md", &cluster);
    reader.follow_until("A missing right");

    reader.prepare("rollwave start pos --image pos:1");
    grant(&cluster, User::Viewer, "viewer");
    reader.follow_to_the_end();
}
