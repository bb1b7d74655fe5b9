//! A stack's database and its data.

use std::fs;

use harness::support::STOPPED;
use harness::support::stack::{Migration, claim, database, secret, till};
use serde_json::{Value, json};

use crate::case::{CLUSTER, Case, PATIENCE};

fn with_volumes(name: &'static str, count: usize) -> Case {
    let case = Case::on_shared_stores(name, 1);
    CLUSTER.add_volumes(&case.store(1), count);
    case
}

fn claim_of(case: &Case, name: &str) -> Value {
    let claim = case.object(1, "persistentvolumeclaims", name).unwrap();
    assert_eq!(claim["metadata"]["deletionTimestamp"], Value::Null);
    json!([claim["metadata"]["uid"], claim["spec"]["volumeName"]])
}

/// The tags that the database has started with, as its volume has them.
fn starts_on_disk(case: &Case) -> String {
    let claim = claim_of(case, "data-db-0");
    let volume = CLUSTER
        .disk(&case.store(1))
        .join(claim[1].as_str().unwrap());
    fs::read_to_string(volume.join("starts")).unwrap()
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_stateful_set_that_crashes_is_rolled_back_and_serves_again_with_its_claim_and_its_data() {
    let case = with_volumes("ledger", 1);
    case.install_stack(&[database("1"), till("1", "")], "--on-failure keep");
    let claim = claim_of(&case, "data-db-0");

    case.start_stack(&[database("2-crash"), till("2", "")], "");
    case.promote().exits(STOPPED).says("StatefulSet/db");
    case.call("rollback").patience(PATIENCE).ok();

    assert_eq!(case.stack_story(1), "db:1 till:1 db:2-crash db:1");
    let db = case.object(1, "pods", "db-0").unwrap();
    assert_eq!(db["status"]["containerStatuses"][0]["ready"], true);
    assert_eq!(claim_of(&case, "data-db-0"), claim);
    assert_eq!(starts_on_disk(&case), "1\n2-crash\n1\n");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_stateful_set_that_crashes_is_reverted_by_the_command_that_waits_for_it() {
    let case = with_volumes("journal", 1);
    case.install_stack(&[database("1")], "");
    case.start_stack(&[database("2-crash")], "");
    case.promote().exits(STOPPED);
    case.wait_for_first_store(json!({"running": 1}));
    assert_eq!(starts_on_disk(&case), "1\n2-crash\n1\n");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_new_image_for_the_till_restarts_no_database_and_repeats_no_migration() {
    let case = with_volumes("counter", 1);
    let uses_the_secret = "envFrom: [{secretRef: {name: db}}]";
    let stack = |tag| {
        let migration = Migration::of("1").yaml();
        [
            secret("db", "open"),
            database("1"),
            migration,
            till(tag, uses_the_secret),
        ]
    };
    case.install_stack(&stack("1"), "");
    case.start_stack(&stack("2"), "");
    case.promote().ok();
    case.wait_for_stack("db:1 till:2");
    assert_eq!(case.stack_story(1), "db:1 migrate:1 till:1 till:2");
    assert_eq!(starts_on_disk(&case), "1\n");
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn claims_stay_and_are_named_after_a_rolled_back_install_a_release_that_drops_one_and_a_delete() {
    let case = with_volumes("archive", 2);
    let names = ["data-db-0", "receipts"].map(|name| format!("{}/{name}", case.namespace(1)));
    let deletes_its_claims = database("1").replace(
        "  serviceName: db\n",
        "  serviceName: db\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}\n",
    );
    let whole = [deletes_its_claims.clone(), claim("receipts")];
    case.install_stack(&whole, "");
    let claims = || ["data-db-0", "receipts"].map(|name| claim_of(&case, name));
    let before = claims();

    let rolled_back = case.call("rollback").patience(PATIENCE).ok();
    rolled_back.says(&names[0]).says(&names[1]);
    case.wait_for_stack("");
    assert_eq!(claims(), before);

    case.install_stack(&whole, "");
    case.start_stack(&[deletes_its_claims], "").says("receipts");
    case.promote().ok();
    assert_eq!(claims(), before);

    let deleted = case
        .call("delete --confirm archive")
        .patience(PATIENCE)
        .ok();
    deleted.says(&names[0]).says(&names[1]);
    case.wait_for_stack("");
    assert_eq!(claims(), before);
    assert_eq!(starts_on_disk(&case), "1\n1\n");
}
