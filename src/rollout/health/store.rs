//! The verdict on a store that runs one workload.

use jiff::Timestamp;

use super::case::Case;
use super::delivery::{self, Delivery};
use super::observed::Observed;
use super::verdict::{Health, Verdict};
use super::{deployment, exits, interruptions};
use crate::fleet::objects::Fingerprint;
use crate::fleet::{Pod, ReleaseNumber};
use crate::rollout::record::{Cause, Crash, Entry, Observations, Progress, Record};
use crate::rollout::spec::later;

pub fn judge(record: &Record, entry: &Entry, observed: &Observed, now: Timestamp) -> Verdict {
    let serving = observed.serving().is_some();
    let Some(case) = Case::new(record, entry, observed, now) else {
        return Verdict {
            serving,
            ..Verdict::default()
        };
    };
    let admission = case.admission;
    let mut seen = admission
        .seen()
        .unwrap_or_else(|| first_observations(&case));
    let delivery = delivery::judge(admission, observed, &mut seen);
    let verdict = judge_admitted(&case, delivery, &mut seen);
    Verdict {
        serving,
        delivery,
        observations: Some(admission.share(seen)),
        ..verdict
    }
}

/// How a store stands as it is admitted to `release`. What its pod did before says nothing of this admission.
pub fn fresh_observations(
    record: &Record,
    observed: &Observed,
    release: Option<ReleaseNumber>,
) -> Observations {
    // A stack's pods are taken up one by one, as their steps come.
    if observed.stack.is_some() {
        return Observations::default();
    }
    let live_pods = || observed.pods.iter().copied().filter(|pod| pod.is_live());
    let is_of_the_release =
        |pod: &&Pod| release.is_some() && observed.release_of(pod, record) == release;
    let pod = live_pods()
        .find(is_of_the_release)
        .or(observed.serving())
        .or(live_pods().next());
    let node = observed.node();
    Observations {
        boot: node.and_then(interruptions::boot_of),
        link: node.map(|node| Fingerprint::of_time(node.since)),
        pod: pod.map(|pod| Fingerprint::of(&pod.meta.uid)),
        exits: pod.map(exits::count).unwrap_or_default(),
        ..Observations::default()
    }
}

fn judge_admitted(case: &Case, delivery: Delivery, seen: &mut Observations) -> Verdict {
    if let Progress::Refused { reason, at } = case.admission.progress()
        && delivery == Delivery::Unwritten
    {
        return Verdict::failing(reason, at.unwrap_or(case.now));
    }
    if !case.observed.is_online() {
        return judge_offline(case, delivery, seen);
    }
    if let Some(adopted) = case.observed.handed_back(case.admission) {
        return deployment::judge_adopted(case, adopted, seen);
    }
    match (delivery, case.observed.deployment) {
        (Delivery::Unwritten | Delivery::Ahead, _) => {
            *seen = Observations {
                written: seen.written,
                ..fresh_observations(case.record, case.observed, case.admission.release)
            };
            Verdict::starting("admitted")
        }
        (Delivery::Deleted, _) => Verdict::starting("no Deployment"),
        (_, None) => Verdict::arrived(),
        (_, Some(own)) => deployment::judge_own(case, own, delivery, seen),
    }
}

/// A store that goes offline while it has the release to prove may have been cut off by it.
pub(super) fn judge_offline(case: &Case, delivery: Delivery, seen: &mut Observations) -> Verdict {
    interruptions::note_offline(seen, case.now);
    let terms = case.terms();
    if !terms.is_proving || delivery == Delivery::Unwritten {
        return Verdict::of(Health::Offline);
    }
    let since = seen.offline_since.unwrap_or(case.now);
    let due = later(since, terms.grace.get());
    if case.now < due {
        return Verdict::of(Health::OfflineInGrace).until(due);
    }
    Verdict::failing("went offline after its admission", since)
}

/// For an admission that version 0.1.0, which keeps no observations, made or last wrote.
fn first_observations(case: &Case) -> Observations {
    let mut seen = fresh_observations(case.record, case.observed, case.admission.release);
    seen.waiting_since = Some(case.now);
    if let Some(vitals) = case.admission.vitals {
        seen.exits.crashed = seen.exits.crashed.min(vitals.restarts);
    }
    if let Some(failure) = &case.entry.failure
        && failure.cause == Cause::Crash
        && case.is_on_the_current_release()
    {
        seen.crash = Some(Crash::new(&failure.reason, failure.since));
    }
    seen
}
