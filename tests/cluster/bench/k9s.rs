//! The console beside k9s, on a finished rollout among ten pods a store; then the console during a stage.

use std::process::Stdio;
use std::time::{Duration, Instant};

use harness::{Cluster, User, store, wait_within};
use serde_json::json;

use super::download::{CONSOLE, compare_with_download};
use super::pty::{Link, Pty};
use super::{IMAGE, binary, install, percentile, rollwave, run, stores};

const IDLE: Duration = Duration::from_secs(15);
const MEASURES: [&str; 6] = [
    "start, ms",
    "peak memory, MB",
    "idle CPU, % of a core",
    "idle output, bytes/s",
    "key to paint p95, ms",
    "cursor move, bytes",
];
const POOR_LINK: Link = Link {
    one_way: Duration::from_millis(150),
    per_byte: Duration::from_nanos(1_000_000_000 / 32_000),
};

fn measure(open: impl Fn() -> Pty, full_view: &str) -> [f64; 6] {
    let start = || {
        let mut pty = open();
        (pty.wait_for(full_view, true) - pty.began, pty)
    };
    let starts = (0..5).map(|_| start().0).collect();
    let (_, mut pty) = start();
    pty.watch(Duration::from_secs(3));
    let (cpu, bytes) = (pty.cpu_seconds(), pty.bytes);
    pty.watch(IDLE);
    let (cpu, idle_bytes, before) = (pty.cpu_seconds() - cpu, pty.bytes - bytes, pty.bytes);
    let keys = (0..100)
        .map(|at| pty.paint(if at % 20 < 10 { "j" } else { "k" }))
        .collect();
    let (seconds, moved) = (IDLE.as_secs_f64(), (pty.bytes - before) as f64 / 100.0);
    [
        percentile(starts, 50),
        pty.peak_megabytes(),
        100.0 * cpu / seconds,
        idle_bytes as f64 / seconds,
        percentile(keys, 95),
        moved,
    ]
}

fn crowd(cluster: &Cluster) {
    cluster.create_namespace("others");
    let pod = |number: usize| {
        let spec = json!({"nodeName": store(number % stores() + 1), "containers": [{"name": "app", "image": "other:1"}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("other-{number}")}, "spec": spec})
    };
    cluster.create_all("others", &(0..9 * stores()).map(pod).collect::<Vec<_>>());
    wait_within(Duration::from_mins(10), "the other pods", || {
        cluster.running().len() == 10 * stores()
    });
}

#[test]
#[ignore = "a benchmark"]
fn beside_k9s() {
    let cluster = Cluster::start(stores());
    install(&cluster);
    eprintln!("The rollout is complete. Adding the other teams' pods.");
    crowd(&cluster);
    eprintln!("Measuring.");
    std::fs::create_dir(cluster.dir().join("k9s")).unwrap();
    std::fs::write(
        cluster.dir().join("k9s/config.yaml"),
        "k9s:\n  skipLatestRevCheck: true\n",
    )
    .unwrap();
    let console = |link| Pty::spawn(&cluster, &binary(), "console pos -n retail", link);
    let updated = format!("{} updated", stores());
    let k9s = || {
        Pty::spawn(
            &cluster,
            "k9s",
            "-n retail -c pods --splashless",
            Link::default(),
        )
    };
    let listed = match (stores() / 1000, stores() % 1000) {
        (0, pods) => format!("[{pods}]"),
        (thousands, rest) => format!("[{thousands},{rest:03}]"),
    };
    let theirs = measure(k9s, &listed);
    let ours = measure(|| console(Link::default()), &updated);
    println!("\n{:<24}{:>10}{:>10}{:>8}", "", "k9s", "rollwave", "ratio");
    for ((what, theirs), ours) in MEASURES.iter().zip(theirs).zip(ours) {
        println!("{what:<24}{theirs:>10.1}{ours:>10.1}{:>8.3}", ours / theirs);
    }
    compare_with_download(&cluster, CONSOLE, ours[0]);

    let mut near = console(Link::default());
    near.wait_for(&updated, true);
    let news = (0..20).map(|round| {
        std::thread::sleep(Duration::from_millis(150));
        let (changed, cordoned) = (Instant::now(), round % 2 == 0);
        if cordoned {
            cluster.cordon(&store(5))
        } else {
            cluster.uncordon(&store(5))
        }
        near.wait_for("cordoned", cordoned) - changed
    });
    println!(
        "from the request for a change to the screen, p95: {:.0} ms",
        percentile(news.collect(), 95)
    );

    let mut far = console(POOR_LINK);
    far.wait_for(&updated, true);
    let mut rival = k9s();
    rival.wait_for(&listed, true);
    run(&cluster, &format!("start pos --image {IMAGE}:1.5.0"));
    let before = cluster.audit(User::Admin).len();
    let mut stage = rollwave(&cluster, "promote pos --to all")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (began, sent, mut times) = (Instant::now(), far.bytes, [Vec::new(), Vec::new()]);
    let mut rival_keys = Vec::new();
    while stage.try_wait().unwrap().is_none() {
        rival.watch(Duration::from_millis(50));
        let (row, pressed) = (
            rival.highlighted_row(),
            rival.press(if rival_keys.len() % 2 == 0 { "j" } else { "k" }),
        );
        let moved = rival.wait_until("the cursor", |pty| {
            pty.highlighted_row().is_some_and(|now| Some(now) != row)
        });
        rival_keys.push(moved.saturating_duration_since(pressed));
        // A mark's count is news that no frame about the stage could be taken for.
        for (pty, times) in [&mut near, &mut far].into_iter().zip(&mut times) {
            pty.watch(Duration::from_millis(50));
            let (marked, pressed) = (pty.shows("1 marked"), pty.press(" "));
            times.push(
                pty.wait_for("1 marked", !marked)
                    .saturating_duration_since(pressed),
            );
        }
    }
    let ([near_keys, far_keys], rate) = (
        times,
        (far.bytes - sent) as f64 / began.elapsed().as_secs_f64(),
    );
    for (who, keys) in [("k9s", rival_keys), ("rollwave", near_keys)] {
        let (median, slow) = (percentile(keys.clone(), 50), percentile(keys, 95));
        println!("during a stage, key to paint in {who}: median {median:.1} ms, p95 {slow:.1} ms");
    }
    println!(
        "the same over 256 kbit/s and 300 ms: p95 {:.0} ms, at {rate:.0} bytes/s",
        percentile(far_keys, 95)
    );
    let writes: Vec<_> = cluster
        .audit(User::Admin)
        .split_off(before)
        .into_iter()
        .filter(|entry| entry.is_write())
        .collect();
    let count = |resource: &str| {
        writes
            .iter()
            .filter(|entry| entry.resource == resource)
            .count()
    };
    println!(
        "writes: {} Deployments, {} of the record, {} in all",
        count("deployments"),
        count("configmaps"),
        writes.len()
    );
}
