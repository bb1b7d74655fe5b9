//! What the last write of a handover takes for granted.
//!
//! That write is to the store's Deployment, but it is right only because of the store's pods. No precondition spans
//! both, and the watch of pods may lag. So a driver reads them afresh before it sends the write.

use std::collections::BTreeSet;

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Pod, Write, labels};
use crate::rollout::record::{Admission, Record};
use crate::rollout::spec::Method;

/// The pods that the rollout and the adopted workload have on one node, as a plan saw them.
#[derive(Clone, Debug, PartialEq)]
pub struct Premise {
    pub node: String,
    pods: BTreeSet<PodState>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct PodState {
    uid: String,
    is_stopping: bool,
    works: bool,
}

impl Premise {
    /// It is `None` for a write that is safe whatever the pods do.
    pub fn of_write(
        write: &Write,
        admission: &Admission,
        node: &str,
        record: &Record,
        fleet: &Fleet,
    ) -> Option<Self> {
        let rests_on_the_pods = match write {
            Write::Deployment { over: None, .. } => admission.method == Method::KillFirst,
            Write::Delete {
                kind: Kind::Deployment,
                ..
            } => admission.method == Method::Surge,
            _ => false,
        };
        (record.adoption.is_some() && rests_on_the_pods).then(|| Self::in_view(node, record, fleet))
    }

    pub fn in_view(node: &str, record: &Record, fleet: &Fleet) -> Self {
        let pods = fleet.pods.iter().chain(fleet.plain_pods.iter());
        Self::among(pods, node, record, fleet)
    }

    /// `fleet` only tells which pods are the adopted workload's.
    pub fn among<'a>(
        pods: impl Iterator<Item = &'a Pod>,
        node: &str,
        record: &Record,
        fleet: &Fleet,
    ) -> Self {
        let adopted = record.adoption.as_ref().and_then(|it| it.object(fleet));
        let is_at_stake = |pod: &&Pod| match pod.meta.labels.get(labels::ROLLOUT) {
            // A pod with no owner only pulls an image.
            Some(rollout) => rollout == record.name && pod.meta.owner.is_some(),
            None => adopted.is_some_and(|workload| workload.owns(pod)),
        };
        let states = pods
            .filter(|pod| pod.is_on(node) && !pod.ended)
            .filter(is_at_stake)
            .map(|pod| PodState {
                uid: pod.meta.uid.clone(),
                is_stopping: pod.meta.deleting,
                works: pod.worked,
            });
        Self {
            node: node.to_owned(),
            pods: states.collect(),
        }
    }
}
