//! The node selector and required node affinity.

use super::reason::{Reason, Unmet};
use crate::fleet::selector::{NodeTerms, Operator, Requirement};
use crate::fleet::{Needs, Node};

pub fn selects(needs: &Needs, node: &Node) -> bool {
    let required = needs.spec.affinity.node_affinity.required.as_ref();
    node.labels.includes(&needs.spec.node_selector)
        && required.is_none_or(|terms| terms.matches(&node.name, &node.labels))
}

pub fn check(needs: &Needs, node: &Node, reasons: &mut Vec<Reason>) {
    for (key, value) in needs
        .spec
        .node_selector
        .iter()
        .filter(|(key, value)| node.labels.get(key) != Some(value))
    {
        let requirement = Requirement::new(key, Operator::In, [value]);
        reasons.push(Reason::NodeSelector(Unmet {
            requirement,
            found: node.labels.get(key).map(str::to_owned),
        }));
    }
    let required = needs.spec.affinity.node_affinity.required.as_ref();
    reasons.extend(
        required
            .and_then(|terms| unmet(terms, node))
            .map(Reason::NodeAffinity),
    );
}

/// What each term lacks, unless one of them holds.
pub fn unmet(terms: &NodeTerms, node: &Node) -> Option<Vec<Vec<Unmet>>> {
    if terms.matches(&node.name, &node.labels) {
        return None;
    }
    let owned = |(requirement, found): (&Requirement, Option<&str>)| Unmet {
        requirement: requirement.clone(),
        found: found.map(str::to_owned),
    };
    let usable = terms
        .node_selector_terms
        .iter()
        .filter(|term| !term.is_empty());
    Some(
        usable
            .map(|term| term.unmet(&node.name, &node.labels).map(owned).collect())
            .collect(),
    )
}
