//! The writes that no admission asks for.

use super::handover::{self, Handover};
use super::stack::StackWriter;
use super::{cleanup, upkeep};
use crate::fleet::Write;
use crate::rollout::health::{FleetHealth, Judged, Sight};
use crate::rollout::record::{Admission, Entry, Record};
use jiff::Timestamp;

#[derive(Default)]
pub struct Chores {
    pub(super) urgent: Vec<Write>,
    /// There can be hundreds of these deletes, and nothing waits for them.
    pub(super) dead_pods: Vec<Write>,
    /// Whether some write waits, for a controller or for the record.
    is_waiting: bool,
}

impl Chores {
    /// `record` is `stored` once it has caught up. Nothing is deleted on the strength of what is not stored yet.
    pub fn find(stored: &Record, record: &Record, health: &FleetHealth, now: Timestamp) -> Self {
        let fleet = health.index.fleet;
        let mut chores = Self::default();
        match handover::next(record, health) {
            Handover::InLine => {}
            Handover::Writes(_) if has_an_unstored_withdrawal(stored, record) => {
                chores.is_waiting = true;
            }
            Handover::AwaitsController => chores.is_waiting = true,
            Handover::Writes(writes) => chores.urgent = writes,
        }
        let spent = cleanup::spent_pull_pods(stored, record, fleet);
        chores
            .urgent
            .extend(spent.into_iter().map(Write::delete_pod));
        for (entry, judged) in record.stores.iter().zip(&health.stores) {
            chores.add_those_of_a_store(stored, record, entry, judged, now);
        }
        chores
    }

    pub fn of_store(
        stored: &Record,
        record: &Record,
        entry: &Entry,
        judged: &Judged,
        now: Timestamp,
    ) -> Self {
        let mut chores = Self::default();
        chores.add_those_of_a_store(stored, record, entry, judged, now);
        chores
    }

    fn add_those_of_a_store(
        &mut self,
        stored: &Record,
        record: &Record,
        entry: &Entry,
        judged: &Judged,
        now: Timestamp,
    ) {
        let deleted = judged.deleted_config_maps.iter().cloned();
        self.urgent
            .extend(deleted.map(|copy| Write::Config(Box::new(copy))));
        self.add_those_of_a_stack(stored, record, entry, judged, now);

        let observed = &judged.observed;
        let is_tended =
            entry.admission.is_some() && observed.sight == Sight::Clear && !entry.is_held();
        if !is_tended || observed.pods.iter().all(|pod| !pod.ended) {
            return;
        }
        self.urgent.extend(upkeep::end_loops(record, entry, judged));
        if !has_an_unstored_crash(stored, entry) {
            self.dead_pods.extend(upkeep::delete_dead_pods(observed));
        }
    }

    fn add_those_of_a_stack(
        &mut self,
        stored: &Record,
        record: &Record,
        entry: &Entry,
        judged: &Judged,
        now: Timestamp,
    ) {
        let writer = StackWriter::new(stored, record, entry, &judged.observed, now);
        let (Some(stack), Some(writer)) = (&judged.verdict.stack, writer) else {
            return;
        };
        if entry.is_held() || entry.rollback_due {
            return;
        }
        self.is_waiting |= stack.has_chores_to_come;

        let Ok(writes) = writer.writes(&stack.chores) else {
            return;
        };
        self.is_waiting |= writes.len() < stack.chores.len();
        self.urgent.extend(writes);
    }

    pub fn is_empty(&self) -> bool {
        self.urgent.is_empty() && self.dead_pods.is_empty() && !self.is_waiting
    }
}

/// A dead pod may be all that shows a crash, so it stays until the stored record knows.
fn has_an_unstored_crash(stored: &Record, entry: &Entry) -> bool {
    is_unstored(stored, entry, |admission| {
        let seen = admission.observations.as_ref();
        seen.is_some_and(|seen| seen.crash.is_some())
    })
}

/// A store whose admission has come to nothing goes back to the adopted workload. Until that is stored, the next
/// driver would take it again, and so restart its pod.
fn has_an_unstored_withdrawal(stored: &Record, record: &Record) -> bool {
    let mut entries = record.stores.iter();
    entries.any(|entry| is_unstored(stored, entry, Admission::was_never_written))
}

/// Whether `fact` holds of the store's admission, but not yet in the stored record.
fn is_unstored(stored: &Record, entry: &Entry, fact: fn(&Admission) -> bool) -> bool {
    let holds = |entry: &Entry| entry.has_admission(fact);
    holds(entry) && !stored.stores.find(&entry.name).is_some_and(holds)
}
