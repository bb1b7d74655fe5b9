//! The health of a store's Deployment: whether its update is finished, and whether its deadline has passed.

use jiff::{SignedDuration, Timestamp};

use super::adopted::Adopted;
use super::case::Case;
use super::delivery::Delivery;
use super::errors;
use super::pod::{self, Pods};
use super::verdict::{Health, Verdict};
use crate::fleet::objects::{Fingerprint, Restraint};
use crate::fleet::{Deployment, Pod, ReplicaSet};
use crate::rollout::record::{Crash, Observations};
use crate::rollout::spec::{Method, later};

/// A driver knows the API server's time to within this, so a pod may seem that much older than the write that made it.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(3);
/// How long the Deployment controller gets to stop an old pod by itself.
const CONTROLLERS_TURN: SignedDuration = SignedDuration::from_secs(10);

/// For a store that is to run its own Deployment.
pub fn judge_own(
    case: &Case,
    deployment: &Deployment,
    delivery: Delivery,
    seen: &mut Observations,
) -> Verdict {
    let written = deployment
        .stamp
        .as_ref()
        .map_or(deployment.meta.created, |stamp| stamp.at);
    if let Some(Restraint::Gated(reason)) = &deployment.restraint {
        seen.crash
            .get_or_insert_with(|| Crash::new(reason, written));
    }
    let pods = match case.observed.current_set {
        Some(set) => own_pods(case, deployment, set, seen),
        None => Pods {
            absence: "waiting for the Deployment controller",
            ..Pods::default()
        },
    };
    let mut verdict = pod::judge(case, &pods, seen);
    let mut waiting_since = seen
        .waiting_since
        .map_or(written, |since| since.max(written));
    if let Some(up_since) = seen.up_since.filter(|_| verdict.up) {
        waiting_since = later(
            up_since,
            SignedDuration::from_secs(deployment.min_ready_seconds),
        );
        verdict = finish(case, verdict, waiting_since);
        if deployment.min_ready_seconds > 0 {
            verdict = time_the_old_pod(case, verdict, waiting_since);
        }
    }
    // What a person has edited is left to them, unless the tills are down though a pod is wanted.
    let is_down = deployment.replicas > 0 && case.observed.serving().is_none();
    if delivery == Delivery::Edited && !is_down {
        verdict
    } else {
        hold_to_deadline(case, verdict, waiting_since)
    }
}

/// For a store that is to run the adopted workload.
pub fn judge_adopted(case: &Case, adopted: &Adopted, seen: &mut Observations) -> Verdict {
    let live = adopted
        .pods
        .iter()
        .copied()
        .filter(|pod| pod.is_live())
        .max_by_key(|pod| pod.ready);
    let live_is_older = live.is_some_and(|pod| is_older(pod, case.admission.at));
    let pods = Pods {
        live,
        live_is_older,
        absence: "no pod yet",
        ..Pods::default()
    };
    let mut verdict = pod::judge(case, &pods, seen);
    verdict.runs_target = verdict.up && adopted.is_allowed && case.observed.deployment.is_none();
    verdict.up = false;
    if verdict.health == Health::Arrived && !verdict.runs_target {
        verdict.health = Health::Starting("its own Deployment has yet to leave".to_owned());
    }
    let is_timed = !case.admission.is_done() && !case.observed.cannot_be_handed_back();
    match case.admission.at.filter(|_| is_timed) {
        Some(admitted) => hold_to_deadline(
            case,
            verdict,
            seen.waiting_since.unwrap_or(admitted).max(admitted),
        ),
        None => verdict,
    }
}

fn own_pods<'a>(
    case: &Case<'a>,
    deployment: &Deployment,
    set: &'a ReplicaSet,
    seen: &Observations,
) -> Pods<'a> {
    let Case {
        admission,
        observed,
        ..
    } = *case;
    let is_replaced =
        |pod: &&Pod| admission.replaces_pod.as_ref() == Some(&pod.meta.uid) && !pod.ready;
    let live = observed
        .live_pods_of(set)
        .filter(|pod| !is_replaced(pod))
        .max_by_key(|pod| (pod.ready, pod.meta.created));
    let written = observed
        .stamp
        .filter(|stamp| stamp.serial == admission.serial && admission.observations.is_some())
        .map(|stamp| stamp.at);
    // A ReplicaSet that is used again may still have pods that ended long ago.
    let is_of_this_admission =
        |pod: &&Pod| !is_older(pod, written) || seen.pod == Some(Fingerprint::of(&pod.meta.uid));
    let mut ended: Vec<&Pod> = observed
        .pods_of(set)
        .filter(|pod| pod.ended)
        .filter(is_of_this_admission)
        .collect();
    ended.sort_by_key(|pod| std::cmp::Reverse((pod.meta.created, &pod.meta.name)));
    let has_old_pod =
        admission.method == Method::KillFirst && observed.pods.iter().any(|pod| !pod.ended);
    Pods {
        live,
        live_is_older: live.is_some_and(|pod| is_older(pod, written)),
        endings: ended.into_iter().filter_map(errors::ending).collect(),
        refusal: set.refused.as_deref(),
        is_stopped: deployment.replicas == 0,
        absence: if has_old_pod {
            "the old pod is stopping"
        } else {
            "no pod yet"
        },
        unavailable_since: deployment.unavailable_since,
    }
}

/// With no time for the admission, every pod is taken to be older than it.
pub fn is_older(pod: &Pod, admitted: Option<Timestamp>) -> bool {
    admitted.is_none_or(|admitted| later(pod.meta.created, CLOCK_SLACK) < admitted)
}

/// For a pod that is ready, and counts as available from `available` on.
fn finish(case: &Case, mut verdict: Verdict, available: Timestamp) -> Verdict {
    let observed = case.observed;
    // An update that has finished once stays finished.
    let is_too_young = case.now < available && !case.admission.is_done();
    let has_old_pod = observed.old_sets().next().is_some();
    let has_adopted_pod = observed
        .adopted
        .as_ref()
        .is_some_and(|adopted| adopted.is_allowed || adopted.has_a_live_pod());
    let holdup = if is_too_young {
        verdict = verdict.until(available);
        Some("ready, but not yet for minReadySeconds")
    } else if has_old_pod {
        Some("the old pod is still there")
    } else {
        has_adopted_pod.then_some("the adopted workload has yet to leave")
    };
    verdict.up = !is_too_young && !has_old_pod && !verdict.is_failing();
    verdict.runs_target = holdup.is_none();
    if let Some(holdup) = holdup.filter(|_| !verdict.is_failing()) {
        verdict.health = Health::Starting(holdup.to_owned());
    }
    verdict
}

/// The controller times `minReadySeconds` by the node's clock, so one that runs ahead would keep the old pod for hours.
fn time_the_old_pod(case: &Case, verdict: Verdict, available: Timestamp) -> Verdict {
    if verdict.is_failing() || case.observed.old_sets().all(|set| set.replicas == 0) {
        return verdict;
    }
    let due = later(available, CONTROLLERS_TURN);
    if case.now < due {
        verdict.until(due)
    } else {
        Verdict {
            old_pod_is_overdue: true,
            ..verdict
        }
    }
}

pub fn hold_to_deadline(case: &Case, verdict: Verdict, since: Timestamp) -> Verdict {
    let (Health::Starting(holdup) | Health::Doubtful(holdup)) = &verdict.health else {
        return verdict;
    };
    let deadline = case.record.settings().deadline;
    let due = later(since, deadline.get());
    if case.now < due {
        return verdict.until(due);
    }
    Verdict {
        up: verdict.up,
        ..Verdict::failing(&format!("not updated within {deadline}: {holdup}"), due)
    }
}
