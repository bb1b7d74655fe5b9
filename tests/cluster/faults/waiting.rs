//! A command that waits, and the console, say what holds the work up.

use std::sync::{Arc, Mutex};

use harness::support::{App, NAMESPACE, NOT_YET};
use harness::{Cluster, Passing, Program, Verdict, wait_for};
use serde_json::json;

type Judge = Box<dyn Fn(&Passing) -> Verdict + Send>;

/// A gateway whose faults a test changes as it goes.
struct Faults(Arc<Mutex<Judge>>);

impl Faults {
    fn set(&self, judge: impl Fn(&Passing) -> Verdict + Send + 'static) {
        *self.0.lock().unwrap() = Box::new(judge);
    }

    fn fail_updates_of(&self, resource: &'static str) {
        let fails =
            move |request: &Passing| request.method == "PUT" && request.path.contains(resource);
        self.set(move |request| {
            if fails(request) {
                Verdict::Refuse(500)
            } else {
                Verdict::Pass
            }
        });
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_wait_names_its_stores_the_leases_holder_a_stale_view_and_the_writes_that_fail() {
    let cluster = Cluster::start(1);
    let admin = App::installed(&cluster, "pos", "--stages all");
    let faults = Faults(Arc::new(Mutex::new(Box::new(|_| Verdict::Pass))));
    let judge = Arc::clone(&faults.0);
    let url = cluster.gateway(move |request| judge.lock().unwrap()(request));
    let kubeconfig = cluster.custom_kubeconfig(json!({"server": url}), &json!({}));
    let app = admin.through(&kubeconfig);
    admin.ok("start --image pos:2-unready");
    admin.ok("promote --to 1 --no-wait");

    faults.fail_updates_of("/configmaps/");
    let program =
        Program::new(env!("CARGO_BIN_EXE_rollwave")).args(["console", "pos", "-n", NAMESPACE]);
    let mut console = program.env("KUBECONFIG", &kubeconfig).spawn();
    console.wait_for_text("? help");
    console.send("D");
    console.wait_for_text("pos: cannot write ConfigMap rollwave.pos");
    console.send("q");
    console.wait_for_text("Quit?");
    console.send("y");
    console.wait_for_exit();

    let waiter = app.call("promote --to 1").spawn();
    waiter.wait_for_text(
        "pos: cannot write ConfigMap rollwave.pos: the API server failed: said the gateway",
        1,
    );
    faults.set(|_| Verdict::Pass);
    waiter.wait_for_text("pos: ConfigMap rollwave.pos has now been written", 1);
    waiter.wait_for_text("waiting for store-0001 (updating", 1);

    let timed_out = admin.exits(NOT_YET, "promote --to 1 --timeout 1s");
    timed_out
        .says("within 1s, waiting for store-0001 (updating")
        .says("; following admin@");
    let terminal = Program::new(env!("CARGO_BIN_EXE_rollwave"))
        .args(["run", "pos", "--once", "-n", NAMESPACE]);
    terminal
        .env("KUBECONFIG", &kubeconfig)
        .spawn()
        .wait_for_text("waiting for store-0001 (updating");

    // An API server that has just started denies what it will soon allow. Other teams' pods must be watched again.
    let is_neighbours = |request: &Passing| request.path.starts_with("/api/v1/pods");
    faults.set(move |request| {
        if is_neighbours(request) {
            Verdict::Forbid("watch")
        } else {
            Verdict::Pass
        }
    });
    waiter.wait_for_text("waiting for the API server, as the view is stale", 1);
    let is_watched_again = Arc::new(Mutex::new(false));
    let seen = Arc::clone(&is_watched_again);
    faults.set(move |request| {
        *seen.lock().unwrap() |= is_neighbours(request);
        Verdict::Pass
    });
    wait_for("other teams' pods to be watched again", || {
        *is_watched_again.lock().unwrap()
    });
    waiter.wait_for_text("controllers may take 2 minutes to resume", 1);
    cluster.cure("store-0001", "2-unready");
    waiter.exits(0);
}
