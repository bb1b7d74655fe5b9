//! Going on after somebody else has changed the adopted workload.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::adoptee::Adoptee;
use super::obstacle::Obstacle;
use super::release_zero;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, ReleaseNumber};
use crate::rollout::health::tampering;
use crate::rollout::record::{CLAIM, Entry, Record};

/// An operator has seen the change, if there is one, and goes on. Returns what that means.
pub fn accept_tampering(record: &mut Record, fleet: &Fleet) -> Result<Option<String>, Obstacle> {
    let (Some(change), Some(adoption)) = (tampering::find(record, fleet), &mut record.adoption)
    else {
        return Ok(None);
    };
    let Some(live) = adoption.usable_object(fleet) else {
        record.adoption = None;
        return Ok(Some(format!(
            "{change}, so release 0 becomes a Deployment for each store that goes back to it"
        )));
    };
    adoption.accepted = Some(live.generation());
    if adoption.kind() == Kind::Deployment {
        let sets = replica_sets_with_pods(live, fleet);
        if sets.len() > 1 {
            return Err(Obstacle::Passing(format!(
                "{change}, and is updating its pods: let that finish, or undo it"
            )));
        }
        if let Some(set) = sets.first() {
            adoption.replica_set = Some((*set).clone());
        }
    }
    if live.annotation(CLAIM).is_none() {
        adopt_afresh(record, live, fleet)?;
    }
    Ok(Some(format!(
        "{change}; that stays, but its node affinity, strategy and replicas are rollwave's to set again"
    )))
}

fn replica_sets_with_pods<'a>(
    deployment: &PlainWorkload,
    fleet: &'a Fleet,
) -> BTreeSet<&'a String> {
    let pods = fleet
        .plain_pods
        .iter()
        .filter(|pod| pod.is_live() && deployment.owns(pod));
    pods.filter_map(|pod| Some(&pod.meta.owner.as_ref()?.name))
        .collect()
}

/// Takes an object that holds none of rollwave's changes as it now is.
fn adopt_afresh(record: &mut Record, live: &PlainWorkload, fleet: &Fleet) -> Result<(), Obstacle> {
    let is_taken = |entry: &Entry| {
        entry.has_admission(|admission| admission.release != Some(ReleaseNumber::ADOPTED))
    };
    if !record.stores.iter().any(is_taken) {
        return Adoptee::examine(live.kind, &live.meta.name, fleet)?.record_in(record);
    }
    // It has been let back onto stores that have changed hands, so it is in no state to be examined.
    let components = release_zero::components_of(live, &record.name)?;
    if let Some(zero) = record.find_release_mut(ReleaseNumber::ADOPTED) {
        zero.spec.set_components(components);
    }
    if let Some(adoption) = &mut record.adoption {
        adoption.original = Arc::new(live.spec());
    }
    Ok(())
}
