//! Stores whose Deployments the released binary wrote.

use std::process::Command;

use harness::User;
use harness::support::NAMESPACE;
use serde_json::json;

use crate::accidents::{daemon_set, wait_until_no_more_pods_come};
use crate::case::{CLUSTER, Case, wait_until};

#[track_caller]
fn run_released(words: &str) {
    let binary = std::env::var_os("ROLLWAVE_RELEASED").expect("tests/run sets ROLLWAVE_RELEASED");
    let mut command = Command::new(binary);
    command
        .args(words.split_whitespace())
        .args(["-n", NAMESPACE])
        .current_dir(CLUSTER.dir());
    command
        .env_clear()
        .env("HOME", CLUSTER.dir())
        .env("KUBECONFIG", CLUSTER.kubeconfig(User::Admin));
    let outcome = command.output().unwrap();
    assert!(
        outcome.status.success(),
        "`{words}` failed: {}",
        String::from_utf8_lossy(&outcome.stderr)
    );
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_template_that_tolerates_disk_pressure_is_left_running_and_a_driver_ends_its_loop() {
    let case = Case::with_own_store("agent", 0);
    run_released(&format!(
        "start agent {} {}",
        case.file(&daemon_set("agent")),
        case.fleet_flags()
    ));
    run_released("promote agent --to all --timeout 3m");
    let template = || case.objects("deployments")[0]["spec"]["template"].clone();
    let written = template();
    assert!(written.to_string().contains("disk-pressure"), "{written}");

    case.ok("run --once");
    assert_eq!(
        template(),
        written,
        "an upgrade of rollwave restarts no store"
    );

    let _driver = case.call("run").spawn();
    CLUSTER.fill_disk(&case.store(1));
    case.wait_for_first_store(json!({"state": "blocked", "fault": "store", "serving": false}));
    wait_until_no_more_pods_come(&case);

    CLUSTER.free_disk(&case.store(1));
    case.wait_for_first_store(json!({"state": "updated", "serving": true}));
    wait_until("the dead pods to go", || {
        (case.first_pods().len() == 1).then_some(())
    });
}
