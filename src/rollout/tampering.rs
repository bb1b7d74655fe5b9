//! Changes that somebody else makes to an adopted workload: noticing them, halting, and going on.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::adoption::{self, Adoption, CLAIM, RELEASE};
use super::history::Action;
use super::record::{Brake, BrakeKind, Entry, ITSELF, Progress, Record};
use super::release::Outcome;
use super::{Rejection, start};
use crate::fleet::{Fleet, PlainWorkload};

fn has(entry: &Entry, done: impl Fn(u32) -> bool) -> bool {
    entry
        .order
        .as_ref()
        .is_some_and(|order| order.progress == Progress::Done && order.aim.is_some_and(&done))
}

/// The object, if it can still run pods. A Deployment that rollwave has paused does not make its ReplicaSet again.
fn usable<'a>(adoption: &Adoption, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
    adoption
        .object(fleet)
        .filter(|live| live.annotation(CLAIM).is_none() || adoption.placer(fleet).is_some())
}

/// What somebody else has done to the adopted object, if anything.
pub fn find(record: &Record, fleet: &Fleet) -> Option<String> {
    let adoption = record
        .adoption
        .as_ref()
        .filter(|_| adoption::is_visible(record, fleet))?;
    let Some(live) = usable(adoption, fleet) else {
        let is_relied_on = record
            .stores
            .iter()
            .any(|entry| has(entry, |aim| aim == RELEASE));
        let part = if adoption.object(fleet).is_some() {
            "the ReplicaSet of "
        } else {
            ""
        };
        return is_relied_on.then(|| format!("{part}{} was deleted", adoption.title()));
    };
    let changed = match live
        .annotation(CLAIM)
        .and_then(|claim| claim.parse::<i64>().ok())
    {
        _ if adoption.accepted == Some(live.generation()) => false,
        Some(ours) => live.generation() > ours,
        None if adoption.ejecting => false,
        None if record
            .stores
            .iter()
            .any(|entry| has(entry, |aim| aim != RELEASE)) =>
        {
            true
        }
        None => record.release.outcome != Outcome::RolledBack && live.spec() != *adoption.original,
    };
    let by = live
        .manager()
        .map(|tool| format!(", perhaps by {tool}"))
        .unwrap_or_default();
    changed.then(|| format!("{} was changed by someone else{by}", adoption.title()))
}

/// Halts on tampering, and returns whether there is any. An object that is gone and not missed is forgotten.
pub fn keep_watch(record: &mut Record, fleet: &Fleet, now: Timestamp) -> bool {
    let Some(reason) = find(record, fleet) else {
        let visible = adoption::is_visible(record, fleet);
        record
            .adoption
            .take_if(|adoption| visible && !adoption.ejecting && usable(adoption, fleet).is_none());
        return false;
    };
    if record
        .brake
        .as_ref()
        .is_none_or(|brake| brake.kind != BrakeKind::Halted)
    {
        record.log(now, ITSELF, Action::Halt, format!("Halt: {reason}"), None);
        record.brake = Some(Brake::new(BrakeKind::Halted, now, ITSELF, Some(reason)));
    }
    true
}

/// An operator has seen the change, and goes on. Returns what that means.
pub fn accept(record: &mut Record, fleet: &Fleet) -> Result<Option<String>, Rejection> {
    let (Some(reason), Some(adoption)) = (find(record, fleet), &mut record.adoption) else {
        return Ok(None);
    };
    let Some(live) = usable(adoption, fleet) else {
        record.adoption = None;
        return Ok(Some(format!(
            "{reason}, so release 0 becomes a Deployment for each store that goes back to it"
        )));
    };
    adoption.accepted = Some(live.generation());
    if adoption.replica_set.is_some() {
        let pods = fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && live.owns(pod));
        let mut sets: BTreeSet<_> = pods
            .filter_map(|pod| Some(&pod.meta.owner.as_ref()?.name))
            .collect();
        if sets.len() > 1 {
            return Err(Rejection::NotYet(format!(
                "{reason}, and is updating its pods: let that finish, or undo it"
            )));
        }
        adoption.replica_set = sets.pop_first().cloned().or(adoption.replica_set.take());
    }
    if live.annotation(CLAIM).is_none() {
        start::adopt_afresh(record, live, fleet)?;
    }
    Ok(Some(format!(
        "{reason}; that stays, but its node affinity, strategy and replicas are rollwave's to set again"
    )))
}
