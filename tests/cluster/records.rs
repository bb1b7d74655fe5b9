//! The state that the cluster holds.

use std::time::Duration;

use harness::support::{App, ERROR, NAMESPACE, STOPPED};
use harness::{Cluster, User};
use serde_json::{Value, json};

use crate::adoption::{run_daemon_set, settled};

const HEAD: &str = "rollwave.pos";

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_head_that_needs_an_unknown_feature_can_be_read_but_not_driven() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1");
    app.ok("promote --to 1 --no-wait");
    let stored = cluster.get("configmaps", NAMESPACE, HEAD).unwrap();
    let mut head: Value = stored["data"]["record.json"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    head["requires"] = json!(["soak-gate"]);
    cluster.patch(
        "configmaps",
        NAMESPACE,
        HEAD,
        &json!({"data": {"record.json": head.to_string()}}),
    );

    let old = app.as_user(User::SecondAdmin);
    old.ok("status").says("soak-gate");
    for verb in [
        "promote --to all",
        "run --once",
        "rollback",
        "pause",
        "start --image pos:2 --replace",
        "delete --confirm pos",
    ] {
        old.exits(ERROR, verb).says("needs soak-gate: upgrade");
    }
    assert!(
        !cluster
            .audit(User::SecondAdmin)
            .iter()
            .any(|entry| entry.is_write())
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn losing_the_record_stops_no_till_and_starting_again_restarts_none() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    let serving = app.pods();
    assert!(
        app.objects("deployments")
            .iter()
            .all(|object| object["metadata"]["ownerReferences"].is_null())
    );
    let records = app.objects("configmaps");
    let name = |record: &Value| record["metadata"]["name"].as_str().unwrap().to_owned();
    for chunk in records.iter().filter(|record| name(record) != HEAD) {
        assert_eq!(chunk["immutable"], true);
        cluster.delete("configmaps", NAMESPACE, &name(chunk));
    }
    app.exits(ERROR, "status")
        .says("the record is damaged")
        .says("is missing");
    app.exits(ERROR, "rollback").says("the record is damaged");
    app.bare("list")
        .exits(ERROR)
        .says("pos: the record is damaged");

    cluster.delete("configmaps", NAMESPACE, HEAD);
    app.ok("start --image pos:1 --stages 1,all")
        .says("from an earlier record");
    app.ok("promote --to all");
    app.exits(STOPPED, "rollback").says("skipped");
    assert_eq!(app.pods(), serving);
}

/// Deletes and creates each ConfigMap, as a backup tool does, so that it has a new uid.
fn restore<'a>(cluster: &Cluster, backup: impl IntoIterator<Item = &'a Value>) {
    for object in backup {
        let name = object["metadata"]["name"].as_str().unwrap();
        if cluster.get("configmaps", NAMESPACE, name).is_some() {
            cluster.delete("configmaps", NAMESPACE, name);
        }
        let mut fresh = object.clone();
        fresh["apiVersion"] = "v1".into();
        fresh["kind"] = "ConfigMap".into();
        fresh["metadata"] = json!({"name": name, "labels": object["metadata"]["labels"]});
        cluster.create(NAMESPACE, &fresh);
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_record_from_an_old_backup_writes_nothing_until_it_is_recovered_and_that_restarts_no_store() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    let backup = app.objects("configmaps");
    // A store that joins replaces the chunk with the stores' names, and the driver collects the old one.
    cluster.add_stores([3]);
    app.ok("start --image pos:2");
    app.ok("promote --to all");
    app.wait_for_tags("2 2 2");
    let serving = app.pods();

    restore(
        &cluster,
        backup
            .iter()
            .filter(|object| object["metadata"]["name"] == HEAD),
    );
    app.exits(ERROR, "recover")
        .says("is missing")
        .says("from the same backup");
    restore(&cluster, &backup);

    let other = app.as_user(User::SecondAdmin);
    let console = other.on_terminal("console");
    let status = other.status();
    assert_eq!(
        status["ahead"],
        json!({"stores": ["store-0001", "store-0002", "store-0003"], "release": 2})
    );
    assert_eq!(status.states(), "drifted drifted drifted");
    assert_eq!(status["next"], "rollwave recover pos -n retail");
    let ahead = "the cluster is ahead of the record";
    other.ok("status").says(ahead);
    other.bare("list").ok().says(ahead);
    other
        .bare("doctor")
        .exits(ERROR)
        .says(ahead)
        .says("rollwave recover pos");
    for verb in [
        "promote --to all",
        "rollback",
        "retry",
        "resume",
        "pause",
        "run --once",
        "prune --yes",
    ] {
        other.exits(STOPPED, verb).says(ahead);
    }
    other.exits(STOPPED, "start --image pos:3").says(ahead);
    other.ok("recover --dry-run");
    console.wait_within(Duration::from_mins(1), "the banner", |screen| {
        screen.contains("run rollwave recover pos")
    });
    assert!(
        !cluster
            .audit(User::SecondAdmin)
            .iter()
            .any(|entry| entry.is_write())
    );

    app.ok("recover")
        .says("the next release will be number 3")
        .says("start pos -f FILE");
    app.bare("doctor").ok();
    assert_eq!(app.ok("start --image pos:2 -o json").json()["release"], 3);
    app.ok("promote --to all");
    assert_eq!(
        (app.status().states().as_str(), app.pods()),
        ("updated updated updated", serving)
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_recovery_leaves_each_store_with_the_adopted_workload_or_without_it_as_it_finds_it() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    run_daemon_set(&cluster, "pos", "");
    settled(&cluster, "daemonsets", "pos", 3);
    app.ok(
        "start --adopt daemonset/pos --image pos:2 --stages 2,all --wave 1=store-0001,store-0002",
    );
    app.ok("promote --to 1");
    let backup = app.objects("configmaps");
    app.ok("rollback --nodes store-0001");
    app.ok("start --image pos:3 --replace");
    app.ok("promote --nodes store-0002");
    app.wait_for_tags("1 3 1");
    let started = app.started().len();

    restore(&cluster, &backup);
    assert_eq!(
        app.status()["ahead"]["stores"],
        json!(["store-0001", "store-0002"])
    );
    app.ok("recover");
    app.ok("resume");
    let pod =
        cluster.get("daemonsets", NAMESPACE, "pos").unwrap()["spec"]["template"]["spec"].clone();
    let kept_off = pod["affinity"].to_string();
    assert!(
        kept_off.contains("store-0002") && !kept_off.contains("store-0001"),
        "{kept_off}"
    );
    app.wait_for_tags("1 3 1");
    assert_eq!(app.started().len(), started);
}
