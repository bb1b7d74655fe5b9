//! Soft rules: which of the nodes that fit the scheduler leans towards. Load and luck can outweigh them.

use serde::Serialize;

use super::census::Census;
use super::{Probe, spread, taints};
use crate::fleet::spec::Strictness;
use crate::fleet::{Needs, Node, Pod};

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

/// A score for each node, from the scheduler's default weights.
pub fn scores<'a>(probe: &Probe<'a>, nodes: &[&'a Node]) -> Vec<i64> {
    let (needs, scene) = (&*probe.needs, &probe.scene);
    let census = |key: &str, counts: &dyn Fn(&Pod) -> bool| {
        let mut census = Census::new(key);
        scene
            .placed()
            .filter(|(pod, _)| counts(pod))
            .for_each(|(pod, node)| census.add(pod, node));
        census
    };
    let affinity = &needs.spec.affinity;
    let signed = [
        (1, &affinity.pod_affinity),
        (-1, &affinity.pod_anti_affinity),
    ];
    let between = signed
        .into_iter()
        .flat_map(|(sign, rules)| rules.preferred.iter().map(move |soft| (sign, soft)));
    let between: Vec<_> = between
        .map(|(sign, soft)| {
            let term = &soft.pod_affinity_term;
            let selected = |pod: &Pod| {
                scene.selects(
                    term,
                    &needs.namespace,
                    &pod.meta.labels,
                    &pod.meta.namespace,
                )
            };
            (sign * soft.weight, census(&term.topology_key, &selected))
        })
        .collect();
    let crowds = needs
        .spec
        .topology_spread_constraints
        .iter()
        .filter(|rule| rule.when_unsatisfiable != Strictness::DoNotSchedule);
    let crowds: Vec<_> = crowds
        .map(|rule| {
            (
                -1,
                census(&rule.topology_key, &|pod| spread::counts(rule, needs, pod)),
            )
        })
        .collect();
    let weigh = |all: &[(i64, Census)], node: &Node| -> i64 {
        all.iter()
            .map(|(weight, census)| weight * census.near(node, &[]).count() as i64)
            .sum()
    };
    let preferred = |node: &Node| {
        let met = affinity
            .node_affinity
            .preferred
            .iter()
            .filter(|soft| soft.preference.matches(&node.name, &node.labels));
        met.map(|soft| soft.weight).sum()
    };
    type Score<'a> = &'a dyn Fn(&Node) -> i64;
    let plugins: [(i64, Score); 4] = [
        (3, &|node| -(taints::discouraging(needs, node) as i64)),
        (2, &preferred),
        (2, &|node| weigh(&between, node)),
        (2, &|node| weigh(&crowds, node)),
    ];
    let mut totals = vec![0; nodes.len()];
    for (weight, raw) in plugins {
        let raw: Vec<i64> = nodes.iter().map(|node| raw(node)).collect();
        let (low, high) = range(&raw);
        totals
            .iter_mut()
            .zip(raw)
            .for_each(|(total, raw)| *total += weight * 100 * (raw - low) / (high - low).max(1));
    }
    totals
}

fn range(scores: &[i64]) -> (i64, i64) {
    (
        scores.iter().copied().min().unwrap_or(0),
        scores.iter().copied().max().unwrap_or(0),
    )
}

/// `None` where no soft rule tells the nodes apart.
pub fn likelihoods(scores: &[i64]) -> impl Iterator<Item = Option<Likelihood>> {
    let (low, high) = range(scores);
    scores.iter().map(
        move |score| match (3 * (score - low)).checked_div(high - low)? {
            0 => Some(Likelihood::Unlikely),
            3 => Some(Likelihood::Likely),
            _ => Some(Likelihood::Possible),
        },
    )
}

/// What each soft rule does not promise.
pub fn caveats(needs: &Needs) -> Vec<String> {
    let (affinity, spreads) = (
        &needs.spec.affinity,
        &needs.spec.topology_spread_constraints,
    );
    let apart = !affinity.pod_anti_affinity.preferred.is_empty()
        || spreads.len() > spread::hard(needs).count();
    let caveats = [
        (
            !affinity.node_affinity.preferred.is_empty(),
            "preferred nodes are likelier, but a pod can land on any that fits",
        ),
        (
            !affinity.pod_affinity.preferred.is_empty(),
            "preferred affinity draws pods together, but replicas can still split",
        ),
        (
            apart,
            "a soft spread nudges pods apart, but two can still land together",
        ),
    ];
    caveats
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, words)| words.to_owned())
        .collect()
}
