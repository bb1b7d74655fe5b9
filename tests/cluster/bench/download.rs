//! How long curl takes to fetch the lists that rollwave reads at its start, side by side, and to throw them away.

use std::process::Command;
use std::time::Duration;

use harness::{Cluster, User};

use super::percentile;

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// A list's path, and the format in which rollwave asks for it.
type List = (&'static str, &'static str);

pub const DRIVER: &[List] = &[
    ("api/v1/nodes", PROTOBUF),
    (
        "api/v1/namespaces/retail/pods?labelSelector=rollwave.dev/rollout%3Dpos",
        JSON,
    ),
    (
        "apis/apps/v1/namespaces/retail/deployments?labelSelector=rollwave.dev/rollout%3Dpos",
        JSON,
    ),
    (
        "apis/apps/v1/namespaces/retail/replicasets?labelSelector=rollwave.dev/rollout%3Dpos",
        PROTOBUF,
    ),
    ("api/v1/pods?fieldSelector=spec.nodeName%21%3D", JSON),
];
/// It reads other teams' pods only for a preview.
pub const CONSOLE: &[List] = DRIVER.split_at(4).0;

pub fn compare_with_download(cluster: &Cluster, lists: &[List], start_ms: f64) {
    let in_json: Vec<List> = lists.iter().map(|(path, _)| (*path, JSON)).collect();
    for (how, lists) in [("in rollwave's formats", lists), ("in JSON", &in_json)] {
        let bare = fastest(cluster, lists);
        let ratio = start_ms / bare;
        println!("a bare download {how}: {bare:.0} ms; the start takes {ratio:.2} times that");
    }
}

/// The faster of compressed and plain, each the median of three.
fn fastest(cluster: &Cluster, lists: &[List]) -> f64 {
    let median = |encoding| {
        let times = (0..3).map(|_| download(cluster, lists, encoding));
        percentile(times.collect(), 50)
    };
    median("--compressed").min(median("--no-compressed"))
}

/// By curl's own clock, which leaves out its start.
fn download(cluster: &Cluster, lists: &[List], encoding: &str) -> Duration {
    let authorization = format!("Authorization: Bearer {}", cluster.token(User::Admin));
    let mut curl = Command::new("curl");
    curl.args(["--parallel", "--parallel-immediate", "--no-progress-meter"]);
    for (index, (path, format)) in lists.iter().enumerate() {
        if index > 0 {
            curl.arg("--next");
        }
        curl.args([encoding, "--fail", "--noproxy", "*"])
            .args(["--write-out", "%{time_total}\\n", "--output", "/dev/null"])
            .args(["--header", &authorization])
            .args(["--header", &format!("Accept: {format}")])
            .arg("--cacert")
            .arg(cluster.dir().join("ca.crt"))
            .arg(format!("{}/{path}", cluster.url()));
    }
    let output = curl.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let times = String::from_utf8(output.stdout).unwrap();
    let times = times.lines().map(|seconds| seconds.parse().unwrap());
    times.map(Duration::from_secs_f64).max().unwrap()
}
