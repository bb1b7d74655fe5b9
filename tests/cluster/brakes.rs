//! The failure budget, pause, halt, resume, retry and hold.

use harness::support::{App, NAMESPACE, NOT_YET, STOPPED};
use harness::{Cluster, Prometheus, User, store, wait_for};
use serde_json::json;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn one_failure_over_the_budget_halts_and_a_waiver_covers_only_those_failing_then() {
    let cluster = Cluster::start(7);
    let app = App::installed(&cluster, "pos", "--stages all");
    [2, 3, 5, 6]
        .into_iter()
        .for_each(|number| cluster.crash(&store(number), "2"));
    app.ok("start --image pos:2 --max-in-flight 1 --max-failed 1");
    app.exits(STOPPED, "promote --to all")
        .says("2 stores failed, 1 allowed");
    let status = app.status();
    assert_eq!(
        status.states(),
        "updated failing failing queued queued queued queued"
    );
    assert_eq!(status.column("running"), "2 1 1 1 1 1 1");
    wait_for("the second crash to show as a loop", || {
        app.status().reason(2) == "CrashLoopBackOff"
    });

    app.exits(STOPPED, "promote --to all");
    app.exits(STOPPED, "run --once");
    app.ok("hold --nodes store-0002");
    app.ok("rollback --nodes store-0003");
    app.exits(STOPPED, "resume")
        .says("2 stores failed, 1 allowed")
        .says("rollwave rollback pos");
    assert_eq!(app.started_on("2").len(), 3);

    let forced = app.exits(STOPPED, "resume --force --reason old-tills");
    forced
        .says("waiving 2 failures")
        .says("no longer counted: store-0002, store-0003");
    forced.says("to be updated now: store-0004, store-0005, store-0006, store-0007");
    assert_eq!(
        app.status().states(),
        "updated held rolled-back updated failing failing queued"
    );
    assert_eq!(app.events("resume")[0]["reason"], "old-tills");
    assert_eq!(app.events("halt").len(), 2);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_retry_replaces_the_failed_pod_and_leaves_the_halt_to_a_resume() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=store-0001");
    app.ok("start --image pos:2-nopull");
    app.exits(STOPPED, "promote --to all");
    assert!(app.status().reason(1).contains("ImagePullBackOff"));
    app.exits(STOPPED, "retry").says("the retry failed");
    assert_eq!(app.story(1).matches("+2-nopull").count(), 2);
    assert!(
        !app.story(1).contains("-1"),
        "the old pod stopped: {}",
        app.story(1)
    );

    (1..=3).for_each(|number| cluster.cure(&store(number), "2-nopull"));
    let status = app.wait_for_states("updated waiting waiting");
    assert_eq!(
        (&status["phase"], &status["failed"]),
        (&json!("halted"), &json!(0))
    );
    app.ok("resume");
    assert_eq!(
        app.status()["phase"],
        "complete",
        "the goal of the first promotion stands"
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_missed_deadline_and_a_refused_write_are_failures() {
    let cluster = Cluster::start(2);
    let late = App::new(&cluster, "late");
    late.ok("start --image late:1-unready --stages 1,all --wave 1=store-0001 --deadline 2s");
    late.exits(STOPPED, "promote --to all");
    assert!(
        late.status().reason(1).starts_with("not updated within 2s"),
        "{}",
        late.status().reason(1)
    );

    let refused = App::new(&cluster, "refused");
    refused.ok("start --image refused:1 --stages 1,all --wave 1=store-0001");
    let quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/deployments.apps: 1}}}";
    cluster.apply(NAMESPACE, quota);
    wait_for("the quota to be counted", || {
        cluster.get("resourcequotas", NAMESPACE, "few").unwrap()["status"]["used"].is_object()
    });
    refused.exits(STOPPED, "promote --to all");
    assert!(
        refused.status().reason(1).contains("exceeded quota"),
        "{}",
        refused.status().reason(1)
    );

    cluster.delete("resourcequotas", NAMESPACE, "few");
    refused.ok("retry");
    refused.ok("resume");
    refused.wait_for_tags("1 1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_pause_stops_admissions_but_no_rollback_and_a_held_store_is_left_alone() {
    let cluster = Cluster::start(4);
    let app = App::installed(&cluster, "pos", "--stages all");
    app.ok("start --image pos:2-unready --max-in-flight 1");
    app.ok("hold --nodes store-0004");
    let promotion = app.call("promote --to all").spawn();
    app.wait_for_tags("1+2-unready 1 1 1");
    app.as_user(User::SecondAdmin).ok("pause --reason lunch");
    promotion.exits(STOPPED).says("paused").says("second-admin");

    (1..=4).for_each(|number| cluster.cure(&store(number), "2-unready"));
    app.wait_for_states("updated queued queued held");
    for verb in [
        "run --once",
        "promote --to all",
        "promote --nodes store-0002",
        "retry",
    ] {
        app.exits(STOPPED, verb).says("paused");
    }
    app.ok("rollback --nodes store-0001");
    assert_eq!(app.started_on("2-unready"), [store(1)]);

    app.ok("resume");
    app.wait_for_tags("1 2-unready 2-unready 1");
    let status = app.status();
    assert_eq!(
        (&status["phase"], &status["behind"]),
        (&json!("complete"), &json!(1))
    );
    app.ok("unhold");
    app.ok("run --once");
    app.wait_for_tags("1 2-unready 2-unready 2-unready");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_failing_check_holds_named_stores_back_and_a_resume_that_it_refuses_is_not_advised_again() {
    let mut prometheus = Prometheus::start();
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=store-0001");
    prometheus.export(&["errors 0".to_owned()]);
    let start = format!(
        "start --image pos:2 --soak 1h --prometheus {}",
        prometheus.url()
    );
    app.call(&start).flag("--check", "errors > 1").ok();
    app.ok("promote --to 1");

    prometheus.export(&["errors 2".to_owned()]);
    for stores in ["--nodes store-0002", "--zones north"] {
        app.exits(NOT_YET, &format!("promote {stores}"))
            .says("the check `errors > 1` fails");
    }
    assert_eq!(app.started_on("2"), [store(1)]);
    prometheus.export(&["errors 0".to_owned()]);
    app.ok("promote --nodes store-0002")
        .says("it passes a closed gate: stage 1 soaks");

    app.ok("pause");
    prometheus.export(&["errors{node=\"store-0001\"} 2".to_owned()]);
    let refusal = app.exits(STOPPED, "resume");
    assert!(
        !refusal
            .says("1 store failed")
            .stdout
            .contains("rollwave resume"),
        "{refusal}"
    );
    assert_eq!(app.status()["next"], "rollwave rollback pos -n retail");
}
