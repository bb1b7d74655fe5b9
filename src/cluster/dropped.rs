//! Placement fields that a server drops in silence, because it is too old or has their feature gate off.

use std::collections::BTreeSet;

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
    let within = |workload: &Value, rules: &str| {
        let mut names = BTreeSet::new();
        collect(&workload["spec"]["template"]["spec"][rules], &mut names);
        names
    };
    GATED
        .iter()
        .filter(|(rules, field, _)| within(sent, rules).contains(*field) && !within(kept, rules).contains(*field))
        .map(|(rules, field, since)| {
            format!(
                "{field} in {rules} would be dropped: it needs Kubernetes {since} or newer, with its feature gate on"
            )
        })
        .collect()
}

fn collect(tree: &Value, names: &mut BTreeSet<String>) {
    tree.as_array()
        .into_iter()
        .flatten()
        .for_each(|item| collect(item, names));
    for (name, value) in tree.as_object().into_iter().flatten() {
        if !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()) {
            names.insert(name.clone());
        }
        collect(value, names);
    }
}
