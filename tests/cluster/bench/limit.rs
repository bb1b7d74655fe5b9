//! The console and the driver on a cluster as large as Kubernetes allows: 5000 nodes that send heartbeats, with 20
//! pods each.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use harness::support::NAMESPACE;
use harness::{Cluster, store, wait_within};
use serde_json::{Value, json};

use super::download::{CONSOLE, DRIVER, compare_with_download};
use super::pty::{Link, Pty};
use super::{IMAGE, binary, percentile, run, stores};

const PODS_ON_A_NODE: usize = 20;
/// How often a kubelet reports a status that has not changed. Its Lease, which rollwave does not watch, is the rest of its
/// heartbeat.
const USUAL_REPORTS: Duration = Duration::from_mins(5);
const EAGER_REPORTS: Duration = Duration::from_mins(1);
const IDLE: Duration = Duration::from_secs(30);

fn nodes() -> usize {
    5 * stores()
}

fn install(cluster: &Cluster) {
    let container = json!({"name": "pos", "image": format!("{IMAGE}:1.4.2")});
    let labels = json!({"app": "pos"});
    let manifest = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "pos"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    });
    let file = cluster.dir().join("pos.json");
    std::fs::write(&file, manifest.to_string()).unwrap();
    cluster.create_namespace(NAMESPACE);
    let start = format!("start pos -f {} --stages all", file.display());
    run(cluster, &start);
    run(cluster, "promote pos --to all");
}

/// Each of the other teams has a pod on every node, as a DaemonSet would.
fn pod_of(team: usize, node: usize) -> Value {
    let requests = json!({"cpu": format!("{}m", 10 + team), "memory": "64Mi"});
    let container = json!({"name": "app", "image": "other:1", "resources": {"requests": requests}});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": format!("team-{team}-{node}"), "labels": {"app": format!("team-{team}")}},
        "spec": {"nodeName": store(node), "containers": [container]},
    })
}

fn crowd(cluster: &Cluster) {
    cluster.create_namespace("others");
    // They have nothing more to do, and would each keep a copy of every pod.
    cluster.stop_controllers();
    for team in 1..PODS_ON_A_NODE {
        let pods: Vec<_> = (1..=nodes()).map(|node| pod_of(team, node)).collect();
        cluster.create_all("others", &pods);
        eprintln!("{} pods", (team + 1) * nodes());
    }
    wait_within(Duration::from_mins(30), "the other pods", || {
        std::thread::sleep(Duration::from_secs(5));
        cluster.running().len() == PODS_ON_A_NODE * nodes()
    });
}

/// Runs `work` while every node reports once in `period`.
fn with_heartbeats(cluster: &Cluster, period: Duration, work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let stopped = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut due = Instant::now();
            for node in (1..=nodes()).cycle() {
                if stopped.load(Ordering::Relaxed) {
                    break;
                }
                cluster.send_heartbeat(&store(node));
                due += period / nodes() as u32;
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
            }
        });
        // A panic in `work` must stop the thread too, or the scope would never end.
        let _stop = Stop(&stopped);
        work();
    });
}

fn open(cluster: &Cluster, words: &str) -> (Duration, Pty) {
    let words = format!("{words} -n {NAMESPACE}");
    let mut pty = Pty::spawn(cluster, &binary(), &words, Link::default());
    let live = pty.wait_for(&format!("{} updated", nodes()), true);
    (live - pty.began, pty)
}

fn measure_starts(cluster: &Cluster) {
    let starts = (0..5).map(|_| open(cluster, "console pos").0);
    let start = percentile(starts.collect(), 50);
    println!("the console is live in {start:.0} ms");
    compare_with_download(cluster, CONSOLE, start);

    let dry_run = || {
        let began = Instant::now();
        run(cluster, "run pos --dry-run");
        began.elapsed()
    };
    let start = percentile((0..3).map(|_| dry_run()).collect(), 50);
    println!("a driver has read all and planned in {start:.0} ms");
    compare_with_download(cluster, DRIVER, start);
}

fn measure_idle(programs: &[(&str, Pty)]) {
    let before = programs.iter().map(|(_, pty)| pty.cpu_seconds());
    let before: Vec<f64> = before.collect();
    std::thread::sleep(IDLE);
    for ((name, pty), before) in programs.iter().zip(before) {
        let share = 100.0 * (pty.cpu_seconds() - before) / IDLE.as_secs_f64();
        let memory = pty.peak_megabytes();
        println!("  {name}: {share:.1}% of a core, and a peak of {memory:.1} MB");
    }
}

#[test]
#[ignore = "a benchmark"]
fn limit_of_kubernetes() {
    let cluster = Cluster::start(nodes());
    install(&cluster);
    eprintln!("The rollout is complete. Adding the other teams' pods.");
    crowd(&cluster);
    println!("\n{} nodes, {} pods", nodes(), cluster.running().len());
    with_heartbeats(&cluster, USUAL_REPORTS, || measure_starts(&cluster));

    let (_, console) = open(&cluster, "console pos --read-only");
    let driver = Pty::spawn(&cluster, &binary(), "run -n retail", Link::default());
    let programs = [("the console", console), ("the driver", driver)];
    // The driver is still reading the other teams' pods.
    std::thread::sleep(2 * IDLE);
    for period in [USUAL_REPORTS, EAGER_REPORTS] {
        println!("idle, while each node reports once in {period:?}:");
        with_heartbeats(&cluster, period, || measure_idle(&programs));
    }
}
