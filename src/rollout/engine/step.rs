//! The driver's next step: what to store, and what to write to the stores.

use jiff::{SignedDuration, Timestamp};

use super::admissions::Batch;
use super::catch_up::judge_and_catch_up;
use super::evidence::Evidence;
use super::promotion::promote_next_stage;
use super::rollback;
use super::survey::Survey;
use super::transitions::refusals;
use super::writes::{self, Task};
use crate::fleet::pod::ContainerStatus;
use crate::fleet::{Fleet, Pod};
use crate::rollout::health::{self, FleetHealth};
use crate::rollout::record::Record;
use crate::rollout::spec::{StoreId, later};

/// How long news that stops nothing may wait for more, so that the head is not written once for every store.
const PATIENCE: SignedDuration = SignedDuration::from_secs(3);
/// For how many stores log lines are kept. The head must stay small, and the rest say the same.
const MOST_LOGS: usize = 25;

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

/// A container whose last lines belong in `next`, because a revert is about to remove its pod.
#[derive(Debug)]
pub struct LogToKeep {
    pub store: StoreId,
    pub pod: Pod,
    pub container: ContainerStatus,
}

pub fn step(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Step {
    if stored.is_adoption_unseen(fleet) {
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
            ..Step::default()
        };
    }
    let mut batch = Batch::default();
    if fleet.knows_surroundings() && survey.may_promote(evidence.check_results.as_ref()) {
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
    if next == *stored {
        return step;
    }
    let patience_ends = later(stored.storage.written, PATIENCE);
    let may_wait = (stored.storage.written..patience_ends).contains(&now);
    if may_wait && !is_news(stored, &next) && !batch.is_pressing(&survey) {
        step.wake = Some(
            survey
                .due
                .map_or(patience_ends, |due| due.min(patience_ends)),
        );
        return step;
    }
    step.next = Some(next);
    step.logs_to_keep = logs_to_keep(&batch, &survey, &health);
    step
}

/// Whether an operator would want to hear of the change at once.
fn is_news(stored: &Record, next: &Record) -> bool {
    next.history != stored.history || next.failed() != stored.failed()
}

fn logs_to_keep(batch: &Batch, survey: &Survey, health: &FleetHealth) -> Vec<LogToKeep> {
    let reverted = batch
        .stores()
        .iter()
        .filter(|name| survey.store(name).is_some_and(|store| store.reverted));
    let log_of = |store: &StoreId| {
        let observed = &health.stores.find(store)?.observed;
        let pod = observed.live_pods_of(observed.current_set?).next()?;
        Some(LogToKeep {
            store: store.clone(),
            pod: pod.clone(),
            container: health::container_to_blame(pod)?.clone(),
        })
    };
    let kept = survey.stores.count(|store| !store.log.is_empty());
    reverted
        .filter_map(log_of)
        .take(MOST_LOGS.saturating_sub(kept))
        .collect()
}
