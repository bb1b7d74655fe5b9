//! The console on a Deployment that is no rollout.

use harness::support::deployment;
use harness::{Cluster, Program, User, keys, wait_for};

#[test]
#[ignore = "needs a control plane"]
fn the_console_shows_a_deployment_and_applies_and_undoes_a_recipe() {
    let cluster = Cluster::start(3);
    cluster.apply(
        "default",
        &deployment("web", "", "").replace("spec:\n  selector", "spec:\n  replicas: 4\n  selector"),
    );
    let program = Program::new(env!("CARGO_BIN_EXE_rollwave")).args(["console", "deployment/web"]);
    let console = program
        .env("KUBECONFIG", cluster.kubeconfig(User::Admin))
        .spawn();
    console.wait_for_text("4 of 4 ready");
    console.wait_for_text("doubled up");

    console.send("pj");
    console.wait_for_text("▸ --spread one-per-node");
    console.send(keys::ENTER);
    console.wait_for_text("1 would stay Pending");
    console.wait_for_text("it restarts 4 pods");
    console.send("y");
    console.wait_for_text("Pending: 0/3 nodes are available");

    console.send("U");
    console.wait_for_text("y confirm");
    console.send("y");
    let affinity = || {
        cluster.get("deployments", "default", "web").unwrap()["spec"]["template"]["spec"]["affinity"].clone()
    };
    wait_for("the rule to be taken out", || affinity().is_null());
}
