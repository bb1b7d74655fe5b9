//! Placement fields that a server drops in silence, because it is too old or has their feature gate off.

use serde_json::Value;

/// The rules that hold a gated field, the field, and the first version in which it is on by default.
const GATED: [(&str, &str, &str); 6] = [
    ("topologySpreadConstraints", "nodeTaintsPolicy", "1.26"),
    ("topologySpreadConstraints", "nodeAffinityPolicy", "1.26"),
    ("topologySpreadConstraints", "matchLabelKeys", "1.27"),
    ("topologySpreadConstraints", "minDomains", "1.27"),
    ("affinity", "matchLabelKeys", "1.31"),
    ("affinity", "mismatchLabelKeys", "1.31"),
];

/// Compares a workload with what a dry run made of it.
pub fn fields(sent: &Value, kept: &Value) -> Vec<String> {
    let mut dropped = Vec::new();
    for (rules, field, since) in GATED {
        let is_set_in =
            |workload: &Value| is_set(&workload["spec"]["template"]["spec"][rules], field);
        if is_set_in(sent) && !is_set_in(kept) {
            dropped.push(format!(
                "{field} in {rules} would be dropped: it needs Kubernetes {since} or newer, with its feature gate on"
            ));
        }
    }
    dropped
}

/// Whether the field has a value anywhere in the tree.
fn is_set(tree: &Value, field: &str) -> bool {
    match tree {
        Value::Array(items) => items.iter().any(|item| is_set(item, field)),
        Value::Object(entries) => {
            !is_empty(&tree[field]) || entries.values().any(|value| is_set(value, field))
        }
        _ => false,
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}
