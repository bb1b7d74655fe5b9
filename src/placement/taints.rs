//! Cordons and taints.

use super::Reason;
use crate::fleet::node::{Effect, Taint, UNSCHEDULABLE};
use crate::fleet::{Needs, Node};

pub fn check(needs: &Needs, node: &Node, reasons: &mut Vec<Reason>) {
    let cordon = || Taint {
        key: UNSCHEDULABLE.to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    };
    if node.cordoned && !tolerated(needs, &cordon()) {
        reasons.push(Reason::Cordoned);
    }
    // The node controller mirrors a cordon as a taint; one reason is enough.
    let own = untolerated(needs, node).filter(|taint| !node.cordoned || **taint != cordon());
    reasons.extend(own.cloned().map(Reason::Taint));
}

pub fn untolerated<'a>(needs: &'a Needs, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
    node.taints
        .iter()
        .filter(|taint| taint.effect != Effect::PreferNoSchedule && !tolerated(needs, taint))
}

/// How many of its taints only advise against the pod.
pub fn discouraging(needs: &Needs, node: &Node) -> usize {
    node.taints
        .iter()
        .filter(|taint| taint.effect == Effect::PreferNoSchedule && !tolerated(needs, taint))
        .count()
}

fn tolerated(needs: &Needs, taint: &Taint) -> bool {
    needs
        .spec
        .tolerations
        .iter()
        .any(|toleration| toleration.tolerates(taint))
}
