//! The node selector and required node affinity.

use super::attempt::Attempt;
use crate::fleet::selector::{NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::{Needs, Node};
use crate::placement::reason::{Reason, Unmet};

pub fn check(attempt: &Attempt, reasons: &mut Vec<Reason>) {
    let Attempt { needs, node, .. } = *attempt;
    for (key, value) in needs.spec.node_selector.iter() {
        let found = node.labels.get(key);
        if found != Some(value) {
            reasons.push(Reason::NodeSelector(Unmet {
                requirement: Requirement::new(key, Operator::In, [value]),
                found: found.map(str::to_owned),
            }));
        }
    }
    if let Some(terms) = &needs.spec.affinity.node_affinity.required
        && let Some(unmet) = unmet(terms, node)
    {
        reasons.push(Reason::NodeAffinity(unmet));
    }
}

/// Whether the pod's node selector and node affinity both allow the node.
pub fn selects(needs: &Needs, node: &Node) -> bool {
    let required = needs.spec.affinity.node_affinity.required.as_ref();
    node.labels.includes(&needs.spec.node_selector)
        && required.is_none_or(|terms| terms.matches(&node.name, &node.labels))
}

/// What each term lacks, unless one of them holds.
pub fn unmet(terms: &NodeTerms, node: &Node) -> Option<Vec<Vec<Unmet>>> {
    if terms.matches(&node.name, &node.labels) {
        return None;
    }
    let all = terms.node_selector_terms.iter();
    let usable = all.filter(|term| !term.is_empty());
    Some(usable.map(|term| unmet_in_term(term, node)).collect())
}

fn unmet_in_term(term: &NodeTerm, node: &Node) -> Vec<Unmet> {
    term.unmet(&node.name, &node.labels)
        .map(|(requirement, found)| Unmet {
            requirement: requirement.clone(),
            found: found.map(str::to_owned),
        })
        .collect()
}
