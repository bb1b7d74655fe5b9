//! The driver's next step: what to store, and what to write to the stores.

use jiff::{SignedDuration, Timestamp};

use super::admissions::Batch;
use super::catch_up::{Inputs, Judgement, judge_all};
use super::evidence::Evidence;
use super::logs::{self, LogToKeep};
use super::promotion::promote_next_stage;
use super::rollback;
use super::survey::Survey;
use super::transitions::refusals;
use super::writes::{self, Task};
use crate::fleet::{Fleet, Write};
use crate::rollout::health::FleetHealth;
use crate::rollout::record::{Entry, Record, Run, RunState};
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

/// What the rollout as a whole does next. After a rollback or a promotion the stores are heading elsewhere, so their
/// admissions are left to the next step.
pub(super) enum Decision {
    RollBack,
    Promote,
    Admit(Batch),
}

impl Decision {
    pub fn of(survey: &Survey, inputs: Inputs) -> Self {
        if survey.must_roll_back() {
            return Self::RollBack;
        }
        let results = inputs.evidence.check_results.as_ref();
        if inputs.stored.knows_surroundings(inputs.fleet) && survey.may_promote(results) {
            return Self::Promote;
        }
        Self::Admit(Batch::choose(survey, inputs.fleet))
    }
}

/// The stores that a step may have to do with, which may be all of them.
pub(super) struct Concerned<'a> {
    /// It has caught up, and has just these stores.
    pub record: &'a Record,
    pub health: &'a FleetHealth<'a>,
    pub unused_copies: Vec<Write>,
}

/// It judges every store. A `Tracker` comes to the same step from those that have changed.
pub fn step(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Step {
    let inputs = Inputs {
        stored,
        fleet,
        evidence,
        now,
    };
    if is_blind(inputs) {
        return Step::default();
    }
    after_judging_all(inputs, judge_all(inputs))
}

pub(super) fn is_blind(Inputs { stored, fleet, .. }: Inputs) -> bool {
    stored.is_adoption_unseen(fleet) || stored.why_stack_is_unseen(fleet).is_some()
}

pub(super) fn after_judging_all(inputs: Inputs, judgement: Judgement) -> Step {
    let survey = &judgement.survey;
    if !survey.is_record_current() {
        return Step::default();
    }
    let concerned = Concerned {
        record: &survey.record,
        health: &judgement.findings.health,
        unused_copies: judgement.unused_copies,
    };
    carry_out(Decision::of(survey, inputs), inputs, survey, concerned)
}

pub(super) fn carry_out(
    decision: Decision,
    inputs: Inputs,
    survey: &Survey,
    concerned: Concerned,
) -> Step {
    let Inputs {
        stored, fleet, now, ..
    } = inputs;
    let Concerned {
        record,
        health,
        unused_copies,
    } = concerned;
    let logs_to_keep = logs::of_failed_stacks(survey, record, health);
    let mut next = survey.record.clone();

    let batch = match decision {
        Decision::RollBack => {
            rollback::by_itself(&mut next, fleet, now);
            return Step {
                next: Some(next),
                logs_to_keep,
                ..Step::default()
            };
        }
        Decision::Promote => {
            promote_next_stage(&mut next, now);
            Batch::default()
        }
        Decision::Admit(batch) => batch,
    };
    batch.admit(&mut next, survey, health);

    let due = writes::due(stored, record, health, unused_copies, now);
    refusals::note(&mut next, &due.impossible, now);
    let mut step = Step {
        writes: due.tasks,
        wake: survey.due,
        next: None,
        logs_to_keep,
    };
    if next == *stored && step.logs_to_keep.is_empty() {
        return step;
    }
    let patience_ends = later(stored.storage.written, PATIENCE);
    let may_wait = (stored.storage.written..patience_ends).contains(&now);
    let is_pressing =
        is_news(stored, &next) || begins_a_run(stored, &next) || !step.logs_to_keep.is_empty();
    if may_wait && !is_pressing && !batch.is_pressing(survey) {
        step.wake = Some(
            survey
                .due
                .map_or(patience_ends, |due| due.min(patience_ends)),
        );
        return step;
    }
    step.next = Some(next);
    step.logs_to_keep
        .extend(logs::of_reverted(&batch, survey, health));
    step
}

/// Whether an operator would want to hear of the change at once.
fn is_news(stored: &Record, next: &Record) -> bool {
    let mut changed = next.changed_entries(stored);
    next.history.total != stored.history.total
        || changed.any(|(was, entry)| {
            was.is_some_and(Entry::counts_as_failed) != entry.counts_as_failed()
        })
}

/// Whether a Job waits for the record, to be let go.
fn begins_a_run(stored: &Record, next: &Record) -> bool {
    next.changed_entries(stored).any(|(was, entry)| {
        let is_new = |run: &Run| was.is_none_or(|was| !was.runs.contains(run));
        let mut runs = entry.runs.iter();
        runs.any(|run| matches!(run.state, RunState::Started { .. }) && is_new(run))
    })
}
