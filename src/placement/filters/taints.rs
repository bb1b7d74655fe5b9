//! Cordons and taints.

use super::attempt::Attempt;
use crate::fleet::node::{Effect, Taint, UNSCHEDULABLE};
use crate::fleet::{Needs, Node};
use crate::placement::reason::Reason;

pub fn check(attempt: &Attempt, reasons: &mut Vec<Reason>) {
    let Attempt { needs, node, .. } = *attempt;
    if node.cordoned && !tolerates(needs, &cordon_taint()) {
        reasons.push(Reason::Cordoned);
    }
    for taint in untolerated(needs, node) {
        // The node controller mirrors a cordon as a taint, and one reason is enough.
        let mirrors_cordon = node.cordoned && *taint == cordon_taint();
        if !mirrors_cordon {
            reasons.push(Reason::Taint(taint.clone()));
        }
    }
}

/// The taints that keep the pod off the node.
pub fn untolerated<'a>(needs: &'a Needs, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
    node.taints
        .iter()
        .filter(|taint| taint.effect != Effect::PreferNoSchedule && !tolerates(needs, taint))
}

pub fn allow(needs: &Needs, node: &Node) -> bool {
    untolerated(needs, node).next().is_none()
}

/// How many of the node's taints only advise against the pod.
pub fn discouraging(needs: &Needs, node: &Node) -> usize {
    node.taints
        .iter()
        .filter(|taint| taint.effect == Effect::PreferNoSchedule && !tolerates(needs, taint))
        .count()
}

fn tolerates(needs: &Needs, taint: &Taint) -> bool {
    let tolerations = &needs.spec.tolerations;
    tolerations.iter().any(|one| one.tolerates(taint))
}

fn cordon_taint() -> Taint {
    Taint {
        key: UNSCHEDULABLE.to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    }
}
