//! The Pod as the scheduler sees it: what it gets from the API server, and its template lacks.

use crate::fleet::needs::pod_level_requests;
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::spec::PodTerm;
use crate::fleet::{Fleet, Labels, Needs, Selector};

pub fn admit(needs: &Needs, fleet: &Fleet) -> Needs {
    let (labels, mut spec) = (&needs.labels, needs.spec.clone());
    // These are settled before a LimitRange has its say.
    spec.resources.requests = pod_level_requests(&spec);
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let resources = &mut container.resources;
        for (name, amount) in fleet.limit_ranges.iter().flat_map(|range| &range.requests) {
            if !resources.limits.contains_key(name) {
                resources.requests.entry(name.clone()).or_insert(*amount);
            }
        }
    }
    for rules in [
        &mut spec.affinity.pod_affinity,
        &mut spec.affinity.pod_anti_affinity,
    ] {
        for term in rules.required.iter_mut().chain(
            rules
                .preferred
                .iter_mut()
                .map(|soft| &mut soft.pod_affinity_term),
        ) {
            fold(
                &mut term.label_selector,
                &term.match_label_keys,
                Operator::In,
                labels,
            );
            fold(
                &mut term.label_selector,
                &term.mismatch_label_keys,
                Operator::NotIn,
                labels,
            );
            if has_negative_scope(term) {
                term.namespace_selector = Some(Selector::default());
            }
        }
    }
    for spread in &mut spec.topology_spread_constraints {
        fold(
            &mut spread.label_selector,
            &spread.match_label_keys,
            Operator::In,
            labels,
        );
    }
    Needs::new(&needs.namespace, labels.clone(), spec)
}

/// Whether its namespace selector only excludes. Kubernetes 1.34 tries the new pod's selector against no labels as well
/// as the namespace's, so that one takes in every namespace. A running pod's is read as written.
pub fn has_negative_scope(term: &PodTerm) -> bool {
    term.namespace_selector
        .as_ref()
        .is_some_and(|selector| !selector.is_empty() && selector.matches(&Labels::default()))
}

fn fold(selector: &mut Option<Selector>, keys: &[String], operator: Operator, labels: &Labels) {
    let own = keys
        .iter()
        .filter_map(|key| Some(Requirement::new(key, operator, [labels.get(key)?])));
    if let Some(selector) = selector {
        selector.match_expressions.extend(own);
    }
}
