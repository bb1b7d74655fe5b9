//! What the handovers of a DaemonSet and of a Deployment share.

use crate::fleet::selector::NodeTerm;
use crate::fleet::write::Kind;
use crate::fleet::{PlainWorkload, Write};
use crate::rollout::record::CLAIM;

/// What an adopted workload needs next.
pub enum Handover {
    InLine,
    AwaitsController,
    Writes(Vec<Write>),
}

impl Handover {
    pub(super) fn write(workload: PlainWorkload) -> Self {
        Self::Writes(vec![Write::PlainWorkload(Box::new(workload))])
    }
}

/// Marks a change with the generation that it will give the object, so that any later one shows as somebody else's.
pub fn claimed(live: &PlainWorkload, mut next: PlainWorkload) -> PlainWorkload {
    // A Deployment's generation also grows with an annotation.
    let grows = next.kind == Kind::Deployment || next.spec() != live.spec();
    let generation = live.generation() + i64::from(grows);
    next.annotate(CLAIM, Some(&generation.to_string()));
    next
}

/// The terms of the user's own node affinity. With none, there is one that matches every node.
pub fn own_terms(original: &PlainWorkload) -> Vec<NodeTerm> {
    match original.template().node_terms() {
        Some(terms) => terms.node_selector_terms,
        None => vec![NodeTerm::default()],
    }
}
