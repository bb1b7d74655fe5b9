//! Sending a failing store back to its baseline without being asked, because its tills are down.

use jiff::{SignedDuration, Timestamp};

use crate::rollout::health::{Delivery, Judged, Observed};
use crate::rollout::record::{Admission, Course, Entry, Progress, Record};
use crate::rollout::spec::{OnFailure, later};

const AFTER_A_REFUSAL: SignedDuration = SignedDuration::from_mins(1);

/// `is_closed` tells whether the store is outside its window.
pub fn is_needed(record: &Record, entry: &Entry, judged: &Judged, is_closed: bool) -> bool {
    let Some(admission) = &entry.admission else {
        return false;
    };
    if !cannot_stay_as_it_is(judged) || !may_be_sent_back(entry, &judged.observed) {
        return false;
    }
    if admission.is_rollback || record.policy().on_failure == OnFailure::Keep {
        return false;
    }
    // A retry or new details come first only if that can be done now.
    let awaits_images = entry.pull.as_ref().is_some_and(|pull| !pull.is_done());
    let awaits_window = is_closed && !record.ignores_window(entry);
    let has_another_try = admission.is_retry_asked() || entry.has_old_details();
    if has_another_try && record.lets_through(entry) && !awaits_images && !awaits_window {
        return false;
    }
    let baseline = record.baseline(entry);
    let has_a_way_back = (baseline.is_some() || entry.adopted) && baseline != admission.release;
    has_a_way_back && !record.cannot_go_back(entry) && !is_trusted(record, admission)
}

pub fn begin(record: &Record, entry: &mut Entry) {
    let baseline = record.baseline(entry);
    if entry.is_admitted_to(Some(record.release.number)) {
        entry.course = Course::Reverted;
    }
    entry.send_back_to(baseline);
}

/// A way back that was refused is tried again for as long as the store has no serving pod. Returns when, if not now.
pub fn retry_if_refused(
    record: &Record,
    entry: &mut Entry,
    judged: &Judged,
    now: Timestamp,
) -> Option<Timestamp> {
    let admission = entry.admission.as_ref()?;
    let Progress::Refused { at: refused, .. } = admission.progress() else {
        return None;
    };
    let is_still_wanted = admission.is_rollback
        && admission.release.is_some()
        && admission.release == entry.fallback
        && !record.is_released(entry);
    let is_down = judged.verdict.has_writes_left() && !judged.verdict.serving;
    if !is_still_wanted || !is_down || !may_be_sent_back(entry, &judged.observed) {
        return None;
    }
    if let Some(due) = refused.map(|refused| later(refused, AFTER_A_REFUSAL))
        && now < due
    {
        return Some(due);
    }
    entry.send_back_to(entry.fallback);
    None
}

/// Whether the store is failing, and either serves nothing or has a kubelet that rejects pod after pod.
pub fn cannot_stay_as_it_is(judged: &Judged) -> bool {
    let verdict = &judged.verdict;
    let is_written = matches!(verdict.delivery, Delivery::Written | Delivery::Edited);
    if !verdict.is_failing() || !is_written {
        return false;
    }
    // Somebody who has scaled a store to zero wants no pod there.
    let is_stopped = judged
        .observed
        .deployment
        .is_some_and(|deployment| deployment.replicas == 0);
    (!verdict.serving && !is_stopped) || verdict.rejection.is_some()
}

pub fn may_be_sent_back(entry: &Entry, observed: &Observed) -> bool {
    observed.is_online() && !entry.is_held() && !entry.rollback_due
}

/// A store that has run a completed release, and fails on it weeks later, has some other trouble.
fn is_trusted(record: &Record, admission: &Admission) -> bool {
    let has_completed = admission
        .release
        .is_some_and(|number| record.has_completed(number));
    has_completed && admission.ran() == admission.release
}
