//! Soft rules: which of the nodes that fit the scheduler leans towards. Load and luck can outweigh them.

use serde::Serialize;

use crate::fleet::spec::{Spread, Strictness};
use crate::fleet::{Needs, Node, Pod};
use crate::placement::filters::census::Census;
use crate::placement::filters::{taints, topology_spread};
use crate::placement::probe::Probe;
use crate::placement::scene::Scene;

// These are the default weights of the scheduler's plugins.
const TAINT_WEIGHT: i64 = 3;
const NODE_AFFINITY_WEIGHT: i64 = 2;
const POD_AFFINITY_WEIGHT: i64 = 2;
const SPREAD_WEIGHT: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likelihood {
    Likely,
    Possible,
    Unlikely,
}

impl std::fmt::Display for Likelihood {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The pods that draw the new one into their domain, or with a negative weight push it away.
struct Attraction<'a> {
    weight: i64,
    pods: Census<'a>,
}

/// A score for each node. The scheduler prefers the highest.
pub fn scores<'a>(probe: &Probe<'a>, nodes: &[&'a Node]) -> Vec<i64> {
    let needs = &*probe.needs;
    let by_affinity = pod_preferences(&probe.scene, needs);
    let by_spread = spread_preferences(&probe.scene, needs);
    let mut totals = vec![0; nodes.len()];
    add_plugin(&mut totals, nodes, TAINT_WEIGHT, |node| {
        -(taints::discouraging(needs, node) as i64)
    });
    add_plugin(&mut totals, nodes, NODE_AFFINITY_WEIGHT, |node| {
        node_preference(needs, node)
    });
    add_plugin(&mut totals, nodes, POD_AFFINITY_WEIGHT, |node| {
        total_attraction(&by_affinity, node)
    });
    add_plugin(&mut totals, nodes, SPREAD_WEIGHT, |node| {
        total_attraction(&by_spread, node)
    });
    totals
}

/// Scales one plugin's scores to run from 0 to 100, and adds them to the totals.
fn add_plugin(totals: &mut [i64], nodes: &[&Node], weight: i64, score: impl Fn(&Node) -> i64) {
    let scores: Vec<i64> = nodes.iter().map(|node| score(node)).collect();
    let (lowest, highest) = range(&scores);
    let span = (highest - lowest).max(1);
    for (total, score) in totals.iter_mut().zip(scores) {
        *total += weight * 100 * (score - lowest) / span;
    }
}

fn node_preference(needs: &Needs, node: &Node) -> i64 {
    let rules = needs.spec.affinity.node_affinity.preferred.iter();
    let met = rules.filter(|rule| rule.preference.matches(&node.name, &node.labels));
    met.map(|rule| rule.weight).sum()
}

fn pod_preferences<'a>(scene: &Scene<'a>, needs: &Needs) -> Vec<Attraction<'a>> {
    let together = &needs.spec.affinity.pod_affinity.preferred;
    let apart = &needs.spec.affinity.pod_anti_affinity.preferred;
    let mut attractions = Vec::new();
    for (sign, rules) in [(1, together), (-1, apart)] {
        for rule in rules {
            let term = &rule.pod_affinity_term;
            let is_selected = |pod: &Pod| scene.selects_pod(term, needs, pod);
            attractions.push(Attraction {
                weight: sign * rule.weight,
                pods: census(scene, &term.topology_key, is_selected),
            });
        }
    }
    attractions
}

fn spread_preferences<'a>(scene: &Scene<'a>, needs: &Needs) -> Vec<Attraction<'a>> {
    let mut attractions = Vec::new();
    for rule in soft_spreads(needs) {
        let is_counted = |pod: &Pod| topology_spread::counts(rule, needs, pod);
        attractions.push(Attraction {
            weight: -1,
            pods: census(scene, &rule.topology_key, is_counted),
        });
    }
    attractions
}

fn soft_spreads(needs: &Needs) -> impl Iterator<Item = &Spread> {
    let rules = needs.spec.topology_spread_constraints.iter();
    rules.filter(|rule| rule.when_unsatisfiable != Strictness::DoNotSchedule)
}

fn census<'a>(scene: &Scene<'a>, key: &str, is_counted: impl Fn(&Pod) -> bool) -> Census<'a> {
    let mut census = Census::new(key);
    for (pod, node) in scene.placed() {
        if is_counted(pod) {
            census.add(pod, node);
        }
    }
    census
}

fn total_attraction(attractions: &[Attraction], node: &Node) -> i64 {
    attractions
        .iter()
        .map(|one| one.weight * one.pods.near(node).len() as i64)
        .sum()
}

fn range(scores: &[i64]) -> (i64, i64) {
    let lowest = scores.iter().copied().min().unwrap_or(0);
    let highest = scores.iter().copied().max().unwrap_or(0);
    (lowest, highest)
}

/// The best nodes are likely, and those in the lowest third unlikely. All are `None` if no soft rule tells them apart.
pub fn likelihoods(scores: &[i64]) -> impl Iterator<Item = Option<Likelihood>> {
    let (lowest, highest) = range(scores);
    scores.iter().map(move |&score| {
        if lowest == highest {
            None
        } else if score == highest {
            Some(Likelihood::Likely)
        } else if 3 * (score - lowest) < highest - lowest {
            Some(Likelihood::Unlikely)
        } else {
            Some(Likelihood::Possible)
        }
    })
}

/// What each soft rule does not promise.
pub fn caveats(needs: &Needs) -> Vec<String> {
    let affinity = &needs.spec.affinity;
    let mut caveats = Vec::new();
    if !affinity.node_affinity.preferred.is_empty() {
        caveats.push("preferred nodes are likelier, but a pod can land on any that fits");
    }
    if !affinity.pod_affinity.preferred.is_empty() {
        caveats.push("preferred affinity draws pods together, but replicas can still split");
    }
    if !affinity.pod_anti_affinity.preferred.is_empty() || soft_spreads(needs).next().is_some() {
        caveats.push("a soft spread nudges pods apart, but two can still land together");
    }
    caveats.into_iter().map(str::to_owned).collect()
}
