//! The Pod as the scheduler sees it: what it gets from the API server, and its template lacks.

use crate::fleet::needs::pod_level_requests;
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::spec::{PodSpec, PodTerm};
use crate::fleet::{Fleet, Labels, Needs, Selector};

pub fn admit(needs: &Needs, fleet: &Fleet) -> Needs {
    let labels = &needs.labels;
    let mut spec = needs.spec.clone();
    // The pod's own requests are settled before a LimitRange has its say.
    spec.resources.requests = pod_level_requests(&spec);
    add_default_requests(&mut spec, &needs.namespace, fleet);
    let affinity = &mut spec.affinity;
    for rules in [&mut affinity.pod_affinity, &mut affinity.pod_anti_affinity] {
        for term in &mut rules.required {
            admit_term(term, labels);
        }
        for preference in &mut rules.preferred {
            admit_term(&mut preference.pod_affinity_term, labels);
        }
    }
    for spread in &mut spec.topology_spread_constraints {
        if let Some(selector) = &mut spread.label_selector {
            add_label_keys(selector, &spread.match_label_keys, Operator::In, labels);
        }
    }
    Needs::new(&needs.namespace, labels.clone(), spec)
}

fn add_default_requests(spec: &mut PodSpec, namespace: &str, fleet: &Fleet) {
    let ranges = fleet
        .limit_ranges
        .iter()
        .filter(|range| range.meta.namespace == namespace);
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let resources = &mut container.resources;
        for (name, amount) in ranges.clone().flat_map(|range| &range.requests) {
            if !resources.limits.contains_key(name) {
                resources.requests.entry(name.clone()).or_insert(*amount);
            }
        }
    }
}

fn admit_term(term: &mut PodTerm, labels: &Labels) {
    if let Some(selector) = &mut term.label_selector {
        add_label_keys(selector, &term.match_label_keys, Operator::In, labels);
        add_label_keys(selector, &term.mismatch_label_keys, Operator::NotIn, labels);
    }
    if only_excludes_namespaces(term) {
        term.namespace_selector = Some(Selector::default());
    }
}

/// Kubernetes 1.34 tries the new pod's namespace selector against no labels as well as the namespace's, so one that
/// only excludes takes in every namespace. A running pod's is read as written.
pub fn only_excludes_namespaces(term: &PodTerm) -> bool {
    let Some(selector) = &term.namespace_selector else {
        return false;
    };
    !selector.is_empty() && selector.matches(&Labels::default())
}

/// Adds the pod's own value of each key to the selector.
fn add_label_keys(selector: &mut Selector, keys: &[String], operator: Operator, labels: &Labels) {
    for key in keys {
        if let Some(value) = labels.get(key) {
            let requirement = Requirement::new(key, operator, [value]);
            selector.match_expressions.push(requirement);
        }
    }
}
