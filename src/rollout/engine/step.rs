//! The driver's next step: what to store, and what to write to the stores.

use jiff::{SignedDuration, Timestamp};

use super::admissions::Batch;
use super::catch_up::judge_and_catch_up;
use super::evidence::Evidence;
use super::logs::{self, LogToKeep};
use super::promotion::promote_next_stage;
use super::rollback;
use super::transitions::refusals;
use super::writes::{self, Task};
use crate::fleet::Fleet;
use crate::rollout::record::{Record, Run, RunState};
use crate::rollout::spec::later;

/// How long news that stops nothing may wait for more, so that the head is not written once for every store.
const PATIENCE: SignedDuration = SignedDuration::from_secs(3);

#[derive(Debug, Default)]
pub struct Step {
    /// The record to store, if it is worth a write now.
    pub next: Option<Record>,
    /// They carry out admissions that are stored already, so they need not wait for `next`.
    pub writes: Vec<Task>,
    /// When to take another step, if nothing changes before.
    pub wake: Option<Timestamp>,
    pub logs_to_keep: Vec<LogToKeep>,
}

pub fn step(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Step {
    if stored.is_adoption_unseen(fleet) || stored.why_stack_is_unseen(fleet).is_some() {
        return Step::default();
    }
    let (survey, health) = judge_and_catch_up(stored, fleet, evidence, now);
    if !survey.is_record_current() {
        return Step::default();
    }
    let mut next = survey.record.clone();

    // A rollback or a promotion changes where stores are heading, so their admissions are left to the next step.
    if survey.must_roll_back() {
        rollback::by_itself(&mut next, fleet, now);
        return Step {
            next: Some(next),
            logs_to_keep: logs::of_failed_stacks(&survey, &health),
            ..Step::default()
        };
    }
    let mut batch = Batch::default();
    if stored.knows_surroundings(fleet) && survey.may_promote(evidence.check_results.as_ref()) {
        promote_next_stage(&mut next, now);
    } else {
        batch = Batch::choose(&survey, fleet);
        batch.admit(&mut next, &survey, &health);
    }

    let due = writes::due(stored, &survey.record, &health, now);
    refusals::note(&mut next, &due.impossible, now);

    let mut step = Step {
        writes: due.tasks,
        wake: survey.due,
        ..Step::default()
    };
    step.logs_to_keep = logs::of_failed_stacks(&survey, &health);
    if next == *stored && step.logs_to_keep.is_empty() {
        return step;
    }
    let patience_ends = later(stored.storage.written, PATIENCE);
    let may_wait = (stored.storage.written..patience_ends).contains(&now);
    let is_pressing =
        is_news(stored, &next) || begins_a_run(stored, &next) || !step.logs_to_keep.is_empty();
    if may_wait && !is_pressing && !batch.is_pressing(&survey) {
        step.wake = Some(
            survey
                .due
                .map_or(patience_ends, |due| due.min(patience_ends)),
        );
        return step;
    }
    step.next = Some(next);
    step.logs_to_keep
        .extend(logs::of_reverted(&batch, &survey, &health));
    step
}

/// Whether an operator would want to hear of the change at once.
fn is_news(stored: &Record, next: &Record) -> bool {
    next.history != stored.history || next.failed() != stored.failed()
}

/// Whether a Job waits for the record, to be let go.
fn begins_a_run(stored: &Record, next: &Record) -> bool {
    next.stores.iter().any(|entry| {
        let is_new = |run: &Run| {
            stored
                .stores
                .find(&entry.name)
                .is_none_or(|known| !known.runs.contains(run))
        };
        entry
            .runs
            .iter()
            .any(|run| matches!(run.state, RunState::Started { .. }) && is_new(run))
    })
}
