//! Takes the verdict on a store into its entry.

use crate::rollout::health::{Delivery, Health, Observed, Verdict};
use crate::rollout::record::{Admission, Cause, Entry, Failure, FailureOf, Record, Transition};

/// `is_closed` tells whether the store is outside its window.
pub fn note(record: &Record, entry: &mut Entry, verdict: &Verdict, is_closed: bool) {
    let is_held = entry.is_held();
    let target = record.target(entry);
    if let Some(stack) = &verdict.stack {
        entry.runs.clone_from(&stack.runs);
        entry.floor = stack.floor;
    }
    let Some(admission) = &mut entry.admission else {
        return;
    };
    if verdict.observations.is_some() {
        admission.observations.clone_from(&verdict.observations);
        admission.vitals = None;
    }
    let is_superseded = admission.release != target && !admission.is_rollback && !admission.amends;
    let must_stop = is_held || (is_superseded && !entry.rollback_due);
    if is_overtaken(admission, is_held, verdict, is_closed)
        || stops_between_steps(admission, must_stop, verdict)
    {
        admission.advance(Transition::Overtaken);
        return;
    }
    let was_done = admission.is_done();
    if let Some(transition) = transition_for(verdict) {
        admission.advance(transition);
    }
    let is_counted =
        admission.release == Some(record.release.number) && !record.release.is_rolled_back();
    let has_just_arrived = admission.is_done() && !was_done;
    let amends = admission.amends;
    if entry.has_reverted_details() {
        return;
    }
    if is_counted {
        note_failure(&mut entry.failure, verdict, has_just_arrived);
    } else if amends {
        note_failure_of_amendment(entry, verdict, has_just_arrived);
    }
}

/// For a store on another release than the current one.
fn note_failure_of_amendment(entry: &mut Entry, verdict: &Verdict, has_just_arrived: bool) {
    if entry.has_failure_of(FailureOf::Release) {
        // Coming up on its baseline does not clear what the current release did there.
        if !verdict.is_failing() {
            return;
        }
        entry.failure = None;
    }
    note_failure(&mut entry.failure, verdict, has_just_arrived);
    if let Some(failure) = &mut entry.failure {
        failure.of = FailureOf::Amendment;
    }
}

/// Whether a store that has not been written yet must not be written after all. Only a hold stops a rollback.
fn is_overtaken(admission: &Admission, is_held: bool, verdict: &Verdict, is_closed: bool) -> bool {
    if !admission.is_in_flight() || verdict.delivery != Delivery::Unwritten {
        return false;
    }
    let must_wait = is_closed && !admission.ignores_window;
    let is_out_of_reach = verdict.health == Health::Offline || must_wait;
    is_held || (is_out_of_reach && !admission.is_rollback)
}

/// Whether a stack's remaining steps need a new admission, and so pass the slots, the windows and the brakes again.
fn stops_between_steps(admission: &Admission, must_stop: bool, verdict: &Verdict) -> bool {
    // It is so too once the store has been away for so long that it counts as failing.
    let is_cut_off = verdict.is_failing()
        && verdict
            .observations
            .as_ref()
            .is_some_and(|seen| seen.offline_since.is_some());
    let is_out_of_reach =
        (verdict.health == Health::Offline || is_cut_off) && !admission.is_rollback;
    let has_steps_left = verdict.stack.is_some()
        && verdict.has_writes_left()
        && (is_cut_off || !verdict.is_failing());
    admission.is_in_flight() && has_steps_left && (must_stop || is_out_of_reach)
}

fn transition_for(verdict: &Verdict) -> Option<Transition> {
    let is_edited = verdict.drift().is_some();
    if verdict.runs_target {
        let is_healthy = verdict.health == Health::Arrived && !is_edited;
        return Some(if is_healthy {
            Transition::Healthy
        } else {
            Transition::Running
        });
    }
    // An edit takes the store out of the driver's hands, so it must not keep a slot for ever.
    (verdict.is_failing() || is_edited).then_some(Transition::Fails)
}

fn note_failure(failure: &mut Option<Failure>, verdict: &Verdict, has_just_arrived: bool) {
    match &verdict.health {
        Health::Arrived => {
            failure.take_if(|failure| match failure.cause {
                Cause::Pod | Cause::Pull => true,
                Cause::Crash => !verdict.has_crashed(),
                Cause::Check => has_just_arrived,
            });
        }
        Health::Failing { reason, since } => {
            let failure = failure.get_or_insert_with(|| Failure::new(Cause::Pod, reason, *since));
            if verdict.has_crashed() {
                failure.cause = Cause::Crash;
                failure.reason.clone_from(reason);
            }
        }
        _ => {}
    }
}

/// Remembers a store that is away when its turn comes.
pub fn note_lateness(record: &Record, entry: &mut Entry, observed: &Observed) {
    if entry.ran() == Some(record.release.number) {
        entry.late = false;
    } else if !observed.is_online() {
        entry.late = true;
    } else if !record.is_released(entry) {
        entry.late = false;
    }
}

/// Whether the verdict starts a clock that the entry does not have yet.
pub fn begins_a_wait(record: &Record, entry: &Entry, verdict: &Verdict) -> bool {
    let Some(admission) = &entry.admission else {
        return false;
    };
    if admission.observations == verdict.observations {
        return false;
    }
    let begins_uptime = verdict.up && record.is_proving(admission) && record.min_uptime().is_some();
    verdict.due.is_some() || begins_uptime
}
