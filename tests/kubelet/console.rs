//! An operator's whole day, from the console.

use harness::support::{NAMESPACE, project_file};
use harness::{Program, Terminal, User, keys, wait_for};

use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

#[track_caller]
fn wait_for_text(console: &Terminal, text: &str) {
    console.wait_within(PATIENCE, text, |screen| screen.contains(text));
}

#[track_caller]
fn confirm(console: &Terminal, keys: &str) {
    console.send(keys);
    wait_for_text(console, "y confirm");
    console.send("y");
    console.wait_for_no_text("y confirm");
}

/// Requires that each promotion puts the tag on one more store, and on no other.
#[track_caller]
fn promote_stage_by_stage(case: &Case, console: &Terminal, tag: &str) {
    for stage in 1..=3 {
        assert_eq!(case.started_on(tag).len(), stage - 1);
        confirm(console, "p");
        case.start_of(stage, tag);
        wait_for_text(console, &format!("{stage} updated"));
        case.wait_for_status("the gate to open", |status| {
            status["gate"].is_null() || status["phase"] == "complete"
        });
    }
    wait_for_text(console, "complete");
    wait_until("the old pods to go", || {
        case.running()
            .iter()
            .all(|run| run.tag() == tag)
            .then_some(())
    });
    assert_eq!(case.running().len(), 3);
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn three_stores_are_installed_and_upgraded_stage_by_stage_from_the_console() {
    let case = Case::on_shared_stores("pos", 3);
    let manifest = case.manifest(
        "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}",
        "",
    );
    case.ok(&format!(
        "start {manifest} {} --min-uptime auto",
        case.fleet_flags()
    ));
    let console = case.on_terminal("console");
    wait_for_text(&console, "planned");
    promote_stage_by_stage(&case, &console, "1");

    console.send("s");
    wait_for_text(&console, "Start a release");
    confirm(&console, &format!("pos:2{}", keys::ENTER));
    wait_for_text(&console, "planned");
    promote_stage_by_stage(&case, &console, "2");
    for wave in 1..=3 {
        assert_eq!(case.story(case.number(wave)), "+1 +2 -1");
    }

    console.send("L");
    wait_for_text(&console, "listening on :8080");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_shell_opens_in_the_stores_pod_as_the_consoles_own_user() {
    let case = Case::on_shared_stores("shell", 1);
    let flags = case.fleet_flags();
    case.ok(&format!(
        "start --image shell:1 --env PLACE=${{store.name}} {flags}"
    ));
    case.ok("promote --to all");
    // kubectl is told of the cluster by nothing but the console's own flags.
    let open = |acting_as: &[&str]| {
        let console = Program::new(env!("CARGO_BIN_EXE_rollwave"))
            .args(["console", "shell", "-n", NAMESPACE, "--kubeconfig"])
            .args([CLUSTER.kubeconfig(User::Admin)])
            .args(acting_as)
            .spawn();
        wait_for_text(&console, "complete");
        console.send("!");
        console
    };

    let console = open(&[]);
    wait_for_text(&console, "/ #");
    console.send(format!("echo \"this is $PLACE\"{}", keys::ENTER));
    wait_for_text(&console, &format!("this is {}", case.store(1)));
    console.send(format!("exit{}", keys::ENTER));
    wait_for_text(&console, "? help");

    let may = |verb, resource, namespace| CLUSTER.can(User::Guest, verb, resource, namespace);
    let as_guest = ["--as", User::Guest.name()];
    grant("viewer");
    CLUSTER.bind(User::Guest, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        may("list", "nodes", "") && may("list", "pods", NAMESPACE)
    });
    let console = open(&as_guest);
    wait_for_text(&console, "Forbidden");
    wait_for_text(&console, "Press any key to return");
    console.send(" ");
    wait_for_text(&console, "? help");

    grant("shell");
    wait_for("the binding", || may("get", "pods", NAMESPACE));
    console.send("!");
    wait_for_text(&console, "/ #");
}

/// Gives the guest the Role of a file in `assets/rbac`.
fn grant(role: &str) {
    CLUSTER.apply_file(NAMESPACE, project_file(&format!("assets/rbac/{role}.yaml")));
    CLUSTER.bind(User::Guest, NAMESPACE, "Role", &format!("rollwave-{role}"));
}
