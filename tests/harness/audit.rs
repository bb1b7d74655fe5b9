//! The API server's own record of what the test's users asked.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::api::text;
use super::cluster::Cluster;
use super::credentials::User;

#[derive(Clone, Debug)]
pub struct AuditEntry {
    pub verb: String,
    /// Such as `deployments` or `pods/log`. Empty for discovery and the like.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub uri: String,
    pub code: u16,
}

impl AuditEntry {
    /// Whether it asked to change something, granted or not. Dry runs and access reviews store nothing.
    pub fn is_write(&self) -> bool {
        matches!(
            &*self.verb,
            "create" | "update" | "patch" | "delete" | "deletecollection"
        ) && !self.uri.contains("dryRun=")
            && !self.resource.ends_with("reviews")
    }
}

pub fn write_policy(dir: &Path) {
    let policy = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": User::ALL.map(User::name)}],
    });
    fs::write(dir.join("audit-policy.json"), policy.to_string()).unwrap();
}

impl Cluster {
    /// The user's requests so far, in order. The newest can lag its answer by an instant.
    pub fn audit(&self, user: User) -> Vec<AuditEntry> {
        let log = fs::read(self.dir().join("audit.jsonl")).unwrap();
        // A watch is logged when it starts and again when it ends.
        let mut seen = HashSet::new();
        String::from_utf8_lossy(&log)
            .lines()
            // The last line may be half written.
            .filter_map(|line| line.parse::<Value>().ok())
            .filter(|event| {
                event["user"]["username"] == user.name()
                    && seen.insert(event["auditID"].to_string())
            })
            .map(|event| {
                let object = &event["objectRef"];
                let resource = format!(
                    "{}/{}",
                    text(&object["resource"]),
                    text(&object["subresource"])
                );
                AuditEntry {
                    verb: text(&event["verb"]).to_owned(),
                    resource: resource.trim_end_matches('/').to_owned(),
                    namespace: text(&object["namespace"]).to_owned(),
                    name: text(&object["name"]).to_owned(),
                    uri: text(&event["requestURI"]).to_owned(),
                    code: event["responseStatus"]["code"].as_u64().unwrap_or_default() as u16,
                }
            })
            .collect()
    }
}
