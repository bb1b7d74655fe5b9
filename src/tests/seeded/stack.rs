//! The stack of the seeded runs. Its steps are a database, a migration, the app and a reporter.

use serde_json::{Value, json};

/// A release whose tag holds one of these has a migration that fails, is slow or cannot be undone, or a database that
/// crashes.
pub const FLAWS: [&str; 5] = ["fail", "long", "oneway", "oneway-crash", "sick"];

/// With this in its tag, the manifest hides what the oracle knows: that the migration is one-way, or else that it
/// comes before the app.
pub const UNTOLD: &str = "untold";

/// Every third release brings a new database.
pub fn database_image(tag: &str) -> String {
    if tag.contains("sick") {
        return format!("db:{tag}-crash");
    }
    format!("db:major{}", number_in(tag) / 3)
}

pub fn migration_image(tag: &str) -> String {
    let flaw = ["fail", "long"].into_iter().find(|flaw| tag.contains(flaw));
    format!("migrate:{}{}", number_in(tag), flaw.unwrap_or_default())
}

pub fn reporter_image(tag: &str) -> String {
    format!("reporter:v{}", number_in(tag))
}

pub fn is_one_way(tag: &str) -> bool {
    tag.contains("oneway")
}

fn number_in(tag: &str) -> u32 {
    tag.split('-').next().unwrap().parse().unwrap()
}

/// Every object but the app.
pub fn objects(tag: &str) -> Vec<Value> {
    let is_told = !tag.contains(UNTOLD);
    let wave = if is_told || is_one_way(tag) { -1 } else { 1 };
    let mut migration = with_pods("batch/v1", "Job", "migrate", wave, &migration_image(tag));
    migration["metadata"]["annotations"]["rollwave.dev/one-way"] =
        (is_one_way(tag) && is_told).to_string().into();
    migration["spec"]
        .as_object_mut()
        .unwrap()
        .remove("selector");
    migration["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    let mut reporter = with_pods("apps/v1", "Deployment", "reporter", 1, &reporter_image(tag));
    reporter["spec"]["template"]["spec"]["containers"][0]["envFrom"] =
        json!([{"configMapRef": {"name": "prices"}}, {"secretRef": {"name": "key"}}]);
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    vec![
        with_pods("apps/v1", "StatefulSet", "db", -2, &database_image(tag)),
        migration,
        reporter,
        plain("ConfigMap", "prices", "data", json!({"list": tag})),
        plain("Secret", "key", "stringData", json!({"key": tag})),
        plain(
            "Service",
            "db",
            "spec",
            json!({"selector": {"app": "db"}, "ports": [{"port": 5432}]}),
        ),
        // Each release drops the one before's.
        plain(
            "ServiceAccount",
            &format!("account-{tag}"),
            "secrets",
            json!([]),
        ),
        plain(
            "PersistentVolumeClaim",
            &format!("receipts-{}", number_in(tag) % 2),
            "spec",
            claim,
        ),
    ]
}

fn plain(kind: &str, name: &str, field: &str, content: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, field: content})
}

fn with_pods(api_version: &str, kind: &str, name: &str, wave: i32, image: &str) -> Value {
    let pod = json!({"containers": [{"name": name, "image": image}]});
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "annotations": {"argocd.argoproj.io/sync-wave": wave.to_string()}},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    })
}
