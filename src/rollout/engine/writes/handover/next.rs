//! The next write to an adopted workload, of whichever kind.

use super::claim::Handover;
use super::division::Division;
use super::fence::Fence;
use super::{daemon_set, deployment};
use crate::fleet::write::Kind;
use crate::fleet::{PlainWorkload, Pod, Write};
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
    let Some(pod_owner) = adoption.pod_owner(fleet) else {
        return Handover::InLine;
    };
    let fence = Fence::needed(record, health);
    let is_untouched = division.taken.is_empty() && live.annotation(CLAIM).is_none();
    if is_untouched {
        return with_fence(Handover::InLine, &fence, pod_owner);
    }
    let pods: Vec<&Pod> = fleet
        .plain_pods
        .iter()
        .filter(|pod| pod.is_live() && live.owns(pod))
        .collect();
    let handover = if pod_owner.kind == Kind::ReplicaSet {
        deployment::next(live, pod_owner, adoption, &division, &pods)
    } else {
        daemon_set::next(record, adoption, live, &division.taken, &pods)
    };
    with_fence(handover, &fence, pod_owner)
}

/// The fence goes with a write that is due anyway, if it can.
fn with_fence(handover: Handover, fence: &Fence, pod_owner: &PlainWorkload) -> Handover {
    if fence.is_on(pod_owner) {
        return handover;
    }
    let Handover::Writes(mut writes) = handover else {
        let mut fenced = pod_owner.clone();
        fence.put_on(&mut fenced);
        return Handover::write(fenced);
    };
    if let [Write::PlainWorkload(next)] = writes.as_mut_slice()
        && next.meta.uid == pod_owner.meta.uid
    {
        fence.put_on(next);
    }
    Handover::Writes(writes)
}
