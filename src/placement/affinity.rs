//! The node affinity that stands for a set of nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::fleet::node::NO_ZONE;
use crate::fleet::selector::{NAME_FIELD, NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::{Node, text};

/// Terms that select exactly the chosen nodes among `all`: by zone where a zone is chosen whole, else by name.
pub fn terms_for(
    all: &[&Node],
    is_chosen: impl Fn(&Node) -> bool,
    zone_label: Option<&str>,
) -> NodeTerms {
    let left_out = all.iter().filter(|node| !is_chosen(node));
    let partial_zones: BTreeSet<_> = left_out.map(|node| node.zone(zone_label)).collect();
    let mut zones_by_label: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut by_name = Vec::new();
    for node in all.iter().filter(|node| is_chosen(node)) {
        let zone = node.zone(zone_label);
        if zone == NO_ZONE || partial_zones.contains(zone) {
            // A field requirement takes exactly one value, so each name is a term of its own.
            by_name.push(NodeTerm {
                match_fields: vec![Requirement::new(NAME_FIELD, Operator::In, [&node.name])],
                ..NodeTerm::default()
            });
        } else {
            let label = node.zone_key(zone_label);
            zones_by_label.entry(label).or_default().insert(zone);
        }
    }
    let by_zone = zones_by_label.into_iter().map(|(label, zones)| NodeTerm {
        match_expressions: vec![Requirement::new(label, Operator::In, zones)],
        ..NodeTerm::default()
    });
    NodeTerms {
        node_selector_terms: by_zone.chain(by_name).collect(),
    }
}

/// The terms as they would stand in a pod spec.
pub fn yaml(terms: &NodeTerms) -> String {
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
    text::yaml(&json!({"affinity": {"nodeAffinity": required}}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::labels::{LEGACY_ZONE, ZONE};

    #[test]
    fn a_whole_zone_goes_by_its_own_label_and_the_rest_by_name() {
        let node = |name: &str, key: &str, zone: &str| Node {
            name: name.into(),
            labels: [(key, zone)].into_iter().collect(),
            ..Node::default()
        };
        let nodes = [
            node("a", LEGACY_ZONE, "east"),
            node("b", LEGACY_ZONE, "east"),
            node("c", ZONE, "west"),
            node("d", ZONE, "west"),
        ];
        let terms = terms_for(&nodes.each_ref(), |node| node.name != "d", None);
        let written: Vec<_> = terms
            .node_selector_terms
            .iter()
            .flat_map(|t| t.match_expressions.iter().chain(&t.match_fields))
            .map(|r| r.to_string())
            .collect();
        assert_eq!(
            written,
            [format!("{LEGACY_ZONE}=east"), "metadata.name=c".into()]
        );
    }
}
