//! The objects that a store's cluster had before the rollout, and handing them back.

use crate::fleet::stack::{Category, Edit, Live, StackWrite};
use crate::rollout::health::case::Case;
use crate::rollout::health::deployment::hold_to_deadline;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::health::verdict::Verdict;
use jiff::Timestamp;

/// The next writes towards a cluster that is as it was found.
pub fn hand_back(case: &Case, objects: &StackObjects) -> Vec<StackWrite> {
    let adopted = objects.written().filter(|live| live.is_adopted);
    let mut writes: Vec<StackWrite> = adopted
        .map(|live| StackWrite::to(live, Edit::HandBack))
        .collect();
    // A StatefulSet would wait for ever for the broken pod that the rollout has left it.
    let sets = objects
        .existing
        .iter()
        .filter(|live| live.category() == Category::StatefulSet && !live.is_unobserved);
    for set in sets {
        let broken = case
            .observed
            .pods
            .iter()
            .filter(|pod| set.has_made(pod) && pod.is_live() && !pod.worked);
        writes.extend(broken.map(|pod| StackWrite::delete_pod(pod)));
    }
    writes
}

/// How the workloads stand that have been handed back.
pub fn judge(case: &Case, objects: &StackObjects, waiting_since: Timestamp) -> Verdict {
    let has_the_rollouts_pod = |live: &Live| {
        case.observed
            .pods
            .iter()
            .any(|pod| live.has_made(pod) && pod.is_live())
    };
    let is_on_its_way = |live: &&Live| {
        live.category().keeps_running()
            && (live.is_unobserved
                || live.ready_replicas() < live.replicas()
                || has_the_rollouts_pod(live))
    };
    match objects
        .existing
        .iter()
        .find(is_on_its_way)
        .filter(|_| !case.admission.is_done())
    {
        Some(live) => hold_to_deadline(
            case,
            Verdict::starting("its own pods are yet to be back"),
            waiting_since,
        )
        .about(&live.title()),
        None => Verdict::arrived(),
    }
}
