//! The next write to an adopted workload, of whichever kind.

use super::claim::Handover;
use super::division::Division;
use super::{daemon_set, deployment};
use crate::fleet::Pod;
use crate::fleet::write::Kind;
use crate::rollout::health::{FleetHealth, tampering};
use crate::rollout::record::{CLAIM, Record};

pub fn next(record: &Record, health: &FleetHealth) -> Handover {
    let fleet = health.index.fleet;
    let Some(adoption) = &record.adoption else {
        return Handover::InLine;
    };
    // Nothing is written over somebody else's change until an operator has seen it.
    if tampering::find(record, fleet).is_some() {
        return Handover::InLine;
    }
    let division = Division::of(record, health);
    let Some(live) = adoption.object(fleet) else {
        if adoption.ejecting {
            return Handover::write(daemon_set::created(record, adoption, &division.taken));
        }
        return Handover::InLine;
    };
    let is_untouched = division.taken.is_empty() && live.annotation(CLAIM).is_none();
    let Some(pod_owner) = adoption.pod_owner(fleet).filter(|_| !is_untouched) else {
        return Handover::InLine;
    };
    let pods: Vec<&Pod> = fleet
        .plain_pods
        .iter()
        .filter(|pod| pod.is_live() && live.owns(pod))
        .collect();
    if pod_owner.kind == Kind::ReplicaSet {
        deployment::next(live, pod_owner, adoption, &division, &pods)
    } else {
        daemon_set::next(record, adoption, live, &division.taken, &pods)
    }
}
