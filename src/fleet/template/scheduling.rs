//! A template's required node affinity and its tolerations.

use serde::Deserialize;
use serde_json::json;

use super::pod_template::Template;
use crate::fleet::node::Effect;
use crate::fleet::selector::{NAME_FIELD, NodeTerms};
use crate::fleet::tree::{array, descend, prune};
use serde_json::Value;
use std::collections::BTreeSet;

pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const NODE_TERMS: [&str; 5] = [
    "spec",
    "affinity",
    "nodeAffinity",
    REQUIRED,
    "nodeSelectorTerms",
];

impl Template {
    /// Allows this one node, within whatever the template's own terms allow.
    pub fn pin(&mut self, node: &str) {
        let requirement = json!({"key": NAME_FIELD, "operator": "In", "values": [node]});
        self.narrow_terms("matchFields", &requirement);
    }

    /// The same for the nodes whose label has one of these values.
    pub fn pin_by_label(&mut self, key: &str, values: &BTreeSet<&str>) {
        let requirement = json!({"key": key, "operator": "In", "values": values});
        self.narrow_terms("matchExpressions", &requirement);
    }

    fn narrow_terms(&mut self, list: &str, requirement: &Value) {
        let terms = array(descend(&mut self.0, &NODE_TERMS));
        if terms.is_empty() {
            terms.push(json!({}));
        }
        for term in terms {
            array(descend(term, &[list])).push(requirement.clone());
        }
    }

    /// Its required node affinity.
    pub fn node_terms(&self) -> Option<NodeTerms> {
        Option::deserialize(&self.0["spec"]["affinity"]["nodeAffinity"][REQUIRED])
            .ok()
            .flatten()
    }

    pub fn set_node_terms(&mut self, terms: Option<NodeTerms>) {
        if terms == self.node_terms() {
            return;
        }
        let path = ["affinity", "nodeAffinity", REQUIRED];
        *descend(&mut self.0["spec"], &path) = match terms {
            Some(terms) => json!(terms),
            None => json!({}),
        };
        prune(&mut self.0["spec"], &path);
    }

    /// Tolerates a taint without a time limit. It goes first, because the first toleration that matches counts.
    pub fn tolerate(&mut self, key: &str, effect: Effect) {
        let tolerations = array(descend(&mut self.0, &["spec", "tolerations"]));
        tolerations.retain(|old| old["key"] != key || old["effect"] != json!(effect));
        tolerations.insert(
            0,
            json!({"key": key, "operator": "Exists", "effect": effect}),
        );
    }

    /// Takes out the tolerations that name one of these keys.
    pub fn stop_tolerating(&mut self, keys: &[&str]) {
        if let Some(tolerations) = self.0["spec"].get_mut("tolerations").map(array) {
            tolerations.retain(|old| keys.iter().all(|key| old["key"] != *key));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::labels::Labels;

    fn template(yaml: &str) -> Template {
        serde_saphyr::from_str(yaml).unwrap()
    }

    #[test]
    fn a_pin_is_anded_into_each_of_the_templates_own_terms() {
        let mut pinned = template(
            "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
                {matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}}}}",
        );
        pinned.pin("store-1");
        let terms = pinned
            .needs("")
            .unwrap()
            .spec
            .affinity
            .node_affinity
            .required
            .unwrap();
        let labels = |key: &str| [(key, "")].into_iter().collect::<Labels>();
        assert!(terms.matches("store-1", &labels("a")) && terms.matches("store-1", &labels("b")));
        assert!(!terms.matches("store-2", &labels("b")) && !terms.matches("store-1", &labels("c")));
    }

    #[test]
    fn a_toleration_with_a_time_limit_gives_way_to_one_without() {
        let mut edited = template(
            "spec: {tolerations: [{key: k, effect: NoExecute, tolerationSeconds: 5}, {key: other}]}",
        );
        edited.tolerate("k", Effect::NoExecute);
        let expected =
            json!([{"key": "k", "operator": "Exists", "effect": "NoExecute"}, {"key": "other"}]);
        assert_eq!(edited.0["spec"]["tolerations"], expected);
    }
}
