//! A Secret's values reach the stores, and nothing else.

use harness::support::stack::{database, secret, till};
use harness::support::{App, DIFFERS, NAMESPACE, USAGE};
use serde_json::json;

use super::{PASSWORD, USES_THE_SECRET, cluster_with_volumes, roll_out};

/// The password and a store's own PIN, as they are and in base64.
const VALUES: [&str; 4] = [PASSWORD, "b3Blbi1zZXNhbWU", "pin-4711", "cGluLTQ3MTE"];

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn no_output_log_or_record_holds_a_secrets_value_or_a_column_that_it_uses() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    app.write("stores.csv", "node,pin\nstore-0001,pin-4711\n");
    let stack = app.stack(&[
        secret("db", PASSWORD),
        secret("pin", "${store.data.pin}"),
        till("1", USES_THE_SECRET),
    ]);
    let mut seen = String::new();
    for words in [
        &format!("start {stack} --inventory stores.csv --dry-run"),
        &format!("start {stack} --inventory stores.csv"),
        "promote --to all",
        "status -o json",
        "render --node store-0001",
        "export files",
        "set --nodes store-0001 pin=pin-4711b",
        "history -o json",
        "report",
    ] {
        seen += &app.ok(&format!("{words} --log-file log")).text();
    }
    assert_eq!(
        app.object(1, "secrets", "pin").unwrap()["data"]["password"],
        "cGluLTQ3MTFi"
    );
    seen += &app.bare("diff files/rollout.yaml").exits(DIFFERS).text();
    seen += &std::fs::read_to_string(cluster.dir().join("log")).unwrap();
    for file in std::fs::read_dir(cluster.dir().join("files")).unwrap() {
        seen += &std::fs::read_to_string(file.unwrap().path()).unwrap();
    }
    let unpack = "kubectl get cm -n retail -o jsonpath='{range .items[*]}{.data}{\"\\n\"}{end}'; \
        for part in $(kubectl get cm -n retail -o jsonpath='{.items[*].binaryData.*}'); do echo $part | base64 -d | gzip -d; done";
    let records = harness::support::Call::shell(cluster.dir(), unpack)
        .env("KUBECONFIG", cluster.kubeconfig(harness::User::Admin))
        .ok();
    seen += &records.says("(hidden:").text();
    for value in VALUES {
        assert!(!seen.contains(value), "{value} shows in:\n{seen}");
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_new_password_for_a_database_needs_rotate_and_a_rollback_brings_the_old_one_back() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    let db = database("1").replace(
        "{name: db, image",
        &format!("{{name: db, {USES_THE_SECRET}, image"),
    );
    let password = || app.object(1, "secrets", "db").unwrap()["data"]["password"].take();
    roll_out(&app, &[secret("db", "old"), db.clone()], "");
    let changed = app.stack(&[secret("db", "new"), db]);
    app.exits(USAGE, &format!("start {changed}"))
        .says("StatefulSet/db")
        .says("--rotate");
    app.ok(&format!("start {changed} --rotate"));
    app.ok("promote --to all");
    assert_eq!(password(), "bmV3");
    app.ok("rollback");
    assert_eq!(password(), "b2xk");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_copied_secret_reaches_each_store_with_the_release_that_took_it() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    let stack = app.stack(&[till("1", USES_THE_SECRET)]);
    app.exits(USAGE, &format!("start {stack} --copy secret/db"))
        .says("db");
    cluster.apply(NAMESPACE, &secret("db", "old"));
    app.ok(&format!(
        "start {stack} --copy secret/db --stages 1,all --wave 1=store-0001"
    ));
    cluster.patch(
        "secrets",
        NAMESPACE,
        "db",
        &json!({"stringData": {"password": "new"}}),
    );
    app.ok("promote --to all");
    app.ok("start --image till:2");
    app.ok("promote --to 1");
    let passwords = [1, 2]
        .map(|number| app.object(number, "secrets", "db").unwrap()["data"]["password"].take());
    assert_eq!(passwords, ["bmV3", "b2xk"]);
}
