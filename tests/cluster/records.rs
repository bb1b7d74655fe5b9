//! The state that the cluster holds.

use serde_json::{Value, json};

use crate::harness::{Cluster, User};
use crate::support::{App, ERROR, NAMESPACE};

const HEAD: &str = "rollwave.pos";

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_head_that_needs_an_unknown_feature_can_be_read_but_not_driven() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1");
    app.ok("promote --to 1 --no-wait");
    let stored = cluster.get("configmaps", NAMESPACE, HEAD).unwrap();
    let mut head: Value = stored["data"]["record.json"].as_str().unwrap().parse().unwrap();
    head["requires"] = json!(["soak-gate"]);
    cluster.patch("configmaps", NAMESPACE, HEAD, &json!({"data": {"record.json": head.to_string()}}));

    let old = app.as_user(User::SecondAdmin);
    old.ok("status").says("soak-gate");
    for verb in
        ["promote --to all", "run --once", "rollback", "pause", "start --image pos:2 --replace", "delete --confirm pos"]
    {
        old.exits(ERROR, verb).says("needs soak-gate: upgrade");
    }
    assert!(!cluster.audit(User::SecondAdmin).iter().any(|entry| entry.is_write()));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn losing_the_record_stops_no_till_and_starting_again_restarts_none() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    let serving = app.pods();
    assert!(app.objects("deployments").iter().all(|object| object["metadata"]["ownerReferences"].is_null()));
    let records = app.objects("configmaps");
    let name = |record: &Value| record["metadata"]["name"].as_str().unwrap().to_owned();
    for chunk in records.iter().filter(|record| name(record) != HEAD) {
        assert_eq!(chunk["immutable"], true);
        cluster.delete("configmaps", NAMESPACE, &name(chunk));
    }
    app.exits(ERROR, "status").says("the record is damaged").says("is missing");
    app.exits(ERROR, "rollback").says("the record is damaged");
    app.bare("list").exits(ERROR).says("pos: the record is damaged");

    cluster.delete("configmaps", NAMESPACE, HEAD);
    app.ok("start --image pos:1 --stages 1,all").says("from an earlier record");
    app.ok("promote --to all");
    app.ok("rollback").says("skipped");
    assert_eq!(app.pods(), serving);
}
