//! Benchmarks of the optimised binary on a real control plane. `tests/bench/run` starts them. They print figures,
//! and assert no speed.

mod clusters;
mod download;
mod k9s;
mod limit;
mod pace;
mod pty;
mod stacks;

use std::process::Command;
use std::time::Duration;

use harness::support::{NAMESPACE, project_file};
use harness::{Cluster, User};

const IMAGE: &str = "registry.example.com/retail/pos";

fn stores() -> usize {
    std::env::var("ROLLWAVE_STORES").map_or(1000, |stores| stores.parse().unwrap())
}

/// In milliseconds.
fn percentile(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}

fn binary() -> String {
    std::env::var("ROLLWAVE_BINARY").expect("run the benchmarks with tests/bench/run")
}

fn rollwave(cluster: &Cluster, words: &str) -> Command {
    command(cluster, &binary(), words)
}

fn command(cluster: &Cluster, program: &str, words: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(words.split(' '))
        .args(["-n", NAMESPACE])
        .env("KUBECONFIG", cluster.kubeconfig(User::Admin));
    command
        .env("XDG_CONFIG_HOME", cluster.dir())
        .current_dir(project_file("assets/examples"));
    command
}

fn run(cluster: &Cluster, words: &str) {
    output_of(cluster, &binary(), words);
}

fn output_of(cluster: &Cluster, program: &str, words: &str) -> String {
    let output = command(cluster, program, words).output().unwrap();
    assert!(
        output.status.success(),
        "{words}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn install(cluster: &Cluster) {
    cluster.create_namespace(NAMESPACE);
    run(
        cluster,
        "start pos -f pos.yaml --inventory stores.csv --stages all",
    );
    run(cluster, "promote pos --to all");
}
