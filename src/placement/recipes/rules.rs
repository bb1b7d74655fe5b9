//! The scheduling rules that a recipe stands for.

use std::collections::BTreeSet;

use super::recipe::{Recipe, Spreading};
use crate::fleet::selector::{NodeTerm, Operator, Requirement};
use crate::fleet::spec::{NodePreference, PodPreference, PodTerm, Policy, Spread};
use crate::fleet::template::Rule;
use crate::fleet::{Fleet, Selector, labels};

/// `selector` is the Deployment's, and `pin` is the one zone, if the recipe keeps to one.
pub fn rules_for(
    recipe: &Recipe,
    selector: &Selector,
    pin: Option<&str>,
    fleet: &Fleet,
) -> Vec<Rule> {
    let mut rules = Vec::new();
    if let Some(spreading) = recipe.spread {
        rules.push(spread_rule(spreading, selector));
    }
    let only_zones = match pin {
        Some(zone) => vec![zone.to_owned()],
        None => recipe.only_zones.clone(),
    };
    if !only_zones.is_empty() {
        rules.push(Rule::RequireNodes(in_zones(recipe, &only_zones, fleet)));
    }
    if !recipe.prefer_zones.is_empty() {
        for requirement in in_zones(recipe, &recipe.prefer_zones, fleet) {
            rules.push(Rule::PreferTogether(PodPreference {
                weight: 50,
                pod_affinity_term: own_pods(selector, &requirement.key),
            }));
            rules.push(Rule::PreferNodes(NodePreference {
                weight: 100,
                preference: NodeTerm {
                    match_expressions: vec![requirement],
                    ..NodeTerm::default()
                },
            }));
        }
    }
    rules
}

fn spread_rule(spreading: Spreading, selector: &Selector) -> Rule {
    match spreading {
        Spreading::Soft => Rule::PreferApart(PodPreference {
            weight: 100,
            pod_affinity_term: own_pods(selector, labels::HOSTNAME),
        }),
        Spreading::OnePerNode => Rule::Repel(own_pods(selector, labels::HOSTNAME)),
        Spreading::HostPort(port) => Rule::HostPort(port),
        Spreading::Even => Rule::Spread(Spread {
            max_skew: 1,
            topology_key: labels::HOSTNAME.to_owned(),
            label_selector: Some(selector.clone()),
            // If the old pods were counted too, the new ones would be even only until those go.
            match_label_keys: vec![labels::TEMPLATE_HASH.to_owned()],
            // A dead or control-plane node never gets a pod. If it counted, it would hold the others to one each.
            node_taints_policy: Some(Policy::Honor),
            ..Spread::default()
        }),
    }
}

fn own_pods(selector: &Selector, topology_key: &str) -> PodTerm {
    PodTerm {
        label_selector: Some(selector.clone()),
        topology_key: topology_key.to_owned(),
        ..PodTerm::default()
    }
}

/// Alternatives that together cover these zones: one for each label by which their nodes name them.
fn in_zones(recipe: &Recipe, zones: &[String], fleet: &Fleet) -> Vec<Requirement> {
    let zone_label = recipe.zone_label.as_deref();
    let mut keys = BTreeSet::new();
    for node in fleet.nodes.iter() {
        if zones.iter().any(|zone| zone == recipe.zone(node)) {
            keys.insert(node.zone_key(zone_label));
        }
    }
    if keys.is_empty() {
        keys.insert(zone_label.unwrap_or(labels::ZONE));
    }
    keys.into_iter()
        .map(|key| Requirement::new(key, Operator::In, zones))
        .collect()
}
