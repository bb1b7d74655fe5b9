//! A stack's Jobs run once, in their turn, whatever becomes of the driver.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use harness::support::stack::{Migration, PROBE, secret, till};
use harness::support::{NAMESPACE, NOT_YET, STOPPED};
use serde_json::json;

use crate::case::{CLUSTER, Case, PATIENCE, wait_until};

/// A migration that notes its tag on the store's disk, and then runs until the test lets it end.
struct Slow {
    case: Case,
}

impl Slow {
    fn installed(name: &'static str) -> Self {
        let case = Case::on_shared_stores(name, 1);
        case.install_stack(&[till("1", "")], "--deadline 10m");
        Self { case }
    }

    fn start(&self, tag: &str, spec: &str, flags: &str) {
        let script =
            format!("echo {tag} >>/notes/runs; until [ -e /notes/{tag} ]; do sleep 1; done");
        let container = format!(
            "command: [sh, -c, '{script}'], volumeMounts: [{{name: notes, mountPath: /notes}}]"
        );
        let folder = format!(
            "{{path: /var/lib/{}, type: DirectoryOrCreate}}",
            self.case.name
        );
        let migration = Migration {
            spec,
            container: &container,
            pod: &format!("volumes: [{{name: notes, hostPath: {folder}}}]"),
            ..Migration::of(tag)
        };
        self.case
            .start_stack(&[migration.yaml(), till(tag, "")], flags);
    }

    fn notes(&self) -> PathBuf {
        CLUSTER.disk(&self.case.store(1)).join(self.case.name)
    }

    fn runs(&self) -> String {
        fs::read_to_string(self.notes().join("runs")).unwrap_or_default()
    }

    #[track_caller]
    fn wait_for_runs(&self, runs: &str) {
        wait_until(&format!("the runs {runs:?}"), || {
            (self.runs() == runs).then_some(())
        });
    }

    fn let_end(&self, tag: &str) {
        fs::write(self.notes().join(tag), "").unwrap();
    }
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_migration_runs_once_though_its_driver_is_killed_and_another_takes_over() {
    let slow = Slow::installed("orphan");
    let case = &slow.case;
    slow.start("2", "", "");
    let first = case.promote().spawn();
    slow.wait_for_runs("2\n");
    let holder = || {
        CLUSTER.get("leases", NAMESPACE, "rollwave.orphan").unwrap()["spec"]["holderIdentity"]
            .take()
    };
    let killed = holder();
    first.kill();

    let second = case.promote().spawn();
    wait_until("another driver", || (holder() != killed).then_some(()));
    assert_eq!(case.stack_running(1), "migrate:2 till:1");
    slow.let_end("2");
    second.exits(0);
    assert_eq!(slow.runs(), "2\n");
    assert_eq!(case.stack_story(1), "till:1 migrate:2 till:2");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_job_with_a_short_time_to_live_runs_once_for_a_driver_that_comes_every_minute() {
    let slow = Slow::installed("seldom");
    let case = &slow.case;
    slow.start("2", "ttlSecondsAfterFinished: 10", "");
    let visit = case.promote().spawn();
    slow.wait_for_runs("2\n");
    visit.kill();
    let left = Instant::now();
    slow.let_end("2");

    wait_until("the Job to end", || {
        (case.object(1, "jobs", "migrate")?["status"]["succeeded"] == 1).then_some(())
    });
    let rest = Duration::from_mins(1).saturating_sub(left.elapsed());
    std::thread::sleep(rest.max(Duration::from_secs(15)));
    case.call("run --once").patience(PATIENCE).ok();
    assert_eq!(
        case.status().component(1, "Job/migrate")["state"],
        "healthy"
    );
    assert_eq!(slow.runs(), "2\n");
    assert_eq!(case.stack_story(1), "till:1 migrate:2 till:2");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_release_waits_for_the_migration_of_the_one_that_it_replaces_and_then_runs_its_own() {
    let slow = Slow::installed("overtaken");
    let case = &slow.case;
    slow.start("2", "", "");
    let second = case.promote().spawn();
    slow.wait_for_runs("2\n");

    slow.start("3", "", "--replace");
    second.exits(STOPPED);
    case.exits(NOT_YET, "promote --to all --timeout 10s");
    assert!(
        case.status().reason(1).contains("Job/migrate"),
        "{}",
        *case.status()
    );
    assert_eq!(case.stack_running(1), "migrate:2 till:1");

    let third = case.promote().spawn();
    slow.let_end("2");
    slow.wait_for_runs("2\n3\n");
    assert_eq!(case.stack_running(1), "migrate:3 till:1");
    slow.let_end("3");
    third.exits(0);
    assert_eq!(case.stack_story(1), "till:1 migrate:2 migrate:3 till:3");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_migration_that_fails_leaves_the_old_pods_alone_and_fails_the_store_with_its_log() {
    let case = Case::on_shared_stores("botched", 2);
    case.install_stack(&[Migration::of("1").yaml(), till("1", "")], "");
    case.start_stack(&[Migration::of("2-crash").yaml(), till("2", "")], "");
    case.promote().exits(STOPPED).says("Job/migrate: exit 1");

    let status = case.status();
    let job = status.component(1, "Job/migrate");
    assert_eq!([&job["state"], &job["reason"]], ["failing", "exit 1"]);
    assert_eq!(status.component(1, "Deployment/till")["state"], "waiting");
    case.ok("status").says("column till_id already exists");
    case.ok(&format!(
        "logs --node {} --component Job/migrate",
        case.store(1)
    ))
    .says("column till_id already exists");

    case.call("rollback").patience(PATIENCE).ok();
    assert_eq!(case.stack_story(1), "migrate:1 till:1 migrate:2-crash");
    assert_eq!(case.stack_story(2), "migrate:1 till:1");
    assert_eq!(case.stack_running(1), "till:1");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_hook_of_a_first_install_finds_the_stacks_secret_and_one_that_cannot_start_names_what_it_lacks()
{
    let case = Case::on_shared_stores("hooked", 1);
    let stack = |key: &str| {
        let reference = format!("{{secretKeyRef: {{name: db, key: {key}}}}}");
        let container = format!(
            "command: [sh, -c, '[ $WORD = sesame ]'], env: [{{name: WORD, valueFrom: {reference}}}]"
        );
        let hook = Migration {
            annotations: "helm.sh/hook: 'pre-install,pre-upgrade'",
            container: &container,
            ..Migration::of("1")
        };
        [till("1", ""), hook.yaml(), secret("db", "sesame")]
    };
    case.install_stack(&stack("password"), "");
    assert_eq!(case.stack_story(1), "migrate:1 till:1");

    case.start_stack(&stack("passphrase"), "--deadline 90s");
    case.promote()
        .exits(STOPPED)
        .says("Job/migrate")
        .says("passphrase");
    assert_eq!(
        case.status().component(1, "Job/migrate")["state"],
        "failing"
    );
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_hook_whose_volume_cannot_be_mounted_fails_its_store_in_time_and_names_it() {
    let case = Case::on_shared_stores("unmounted", 1);
    let hook = Migration {
        annotations: "helm.sh/hook: pre-install",
        container: "volumeMounts: [{name: dump, mountPath: /dump}]",
        pod: "volumes: [{name: dump, hostPath: {path: /var/absent, type: Directory}}]",
        ..Migration::of("1")
    };
    case.start_stack(&[till("1", ""), hook.yaml()], "--deadline 45s");
    case.promote().exits(STOPPED).says("Job/migrate");
    case.ok("status").says("/var/absent");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn nothing_goes_back_past_a_one_way_job_even_after_a_further_release_has_failed() {
    let case = Case::on_shared_stores("onward", 1);
    case.install_stack(&[till("1", "")], "--strategy kill-first");
    let one_way = Migration {
        annotations: "argocd.argoproj.io/sync-wave: '-1', rollwave.dev/one-way: 'true'",
        ..Migration::of("2")
    };
    for tag in ["2-crash", "3-crash"] {
        case.start_stack(&[one_way.yaml(), till(tag, PROBE)], "--replace");
        let halted = case.promote().exits(STOPPED);
        halted
            .says("a one-way Job of release 2 has run there")
            .says("to go forward with a fix");
        case.call("rollback")
            .patience(PATIENCE)
            .exits(STOPPED)
            .says("--force --reason");
        case.wait_for_first_store(json!({"floor": 2}));
    }
    case.start_stack(&[one_way.yaml(), till("4", "")], "--replace");
    case.promote().ok();
    assert_eq!(
        case.stack_story(1),
        "till:1 migrate:2 till:2-crash till:3-crash till:4"
    );
}
