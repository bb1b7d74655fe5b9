//! All the writes of one step, the most urgent first.

use jiff::Timestamp;

use super::chores::Chores;
use super::handover::Premise;
use super::{admission, pull_pod};
use crate::fleet::Write;
use crate::fleet::write::Kind;
use crate::rollout::engine::evidence::{Refusal, Ticket};
use crate::rollout::health::FleetHealth;
use crate::rollout::record::{Record, format};
use crate::rollout::spec::StoreId;

#[derive(Clone, Debug)]
pub struct Task {
    pub write: Write,
    /// What fails if the write is refused.
    pub ticket: Option<(StoreId, Ticket)>,
    /// What must be read afresh, and found unchanged, before it is sent.
    pub premise: Option<Premise>,
}

#[derive(Default)]
pub struct Due {
    pub tasks: Vec<Task>,
    /// The admissions whose objects cannot be made out at all.
    pub impossible: Vec<Refusal>,
}

/// `record` is `stored` once it has caught up, and has the stores of `health`.
pub fn due(
    stored: &Record,
    record: &Record,
    health: &FleetHealth,
    unused_copies: Vec<Write>,
    now: Timestamp,
) -> Due {
    let fleet = health.index.fleet;
    let chores = Chores::find(stored, record, health, now);
    let mut due = Due::default();
    due.add(chores.urgent, None);
    due.add(unused_copies, None);
    for (entry, judged) in record.stores.iter().zip(&health.stores) {
        let store = &entry.name;
        if let Some(admission) = &entry.admission {
            let ticket = Ticket::Admission(admission.serial);
            match admission::writes(stored, record, entry, admission, judged, fleet, now) {
                Ok(writes) => due.tasks.extend(writes.into_iter().map(|write| Task {
                    premise: Premise::of_write(&write, admission, store, record, fleet),
                    ticket: Some((store.clone(), ticket)),
                    write,
                })),
                Err(reason) => due.impossible.push(Refusal {
                    store: store.clone(),
                    ticket,
                    reason,
                }),
            }
        }
        if let Some(pull) = &entry.pull {
            let writes =
                pull_pod::create_if_missing(record, entry, pull, judged, &health.index, now);
            due.add(writes, Some((store, Ticket::Pull(pull.sequence))));
        }
    }
    due.add(chores.dead_pods, None);
    let chunks = format::unused_chunks(stored, &fleet.records).into_iter();
    due.add(
        chunks.map(|chunk| Write::delete(Kind::ConfigMap, &chunk.meta)),
        None,
    );
    due
}

impl Due {
    fn add(&mut self, writes: impl IntoIterator<Item = Write>, ticket: Option<(&StoreId, Ticket)>) {
        for write in writes {
            let ticket = ticket.map(|(store, ticket)| (store.clone(), ticket));
            self.tasks.push(Task {
                write,
                ticket,
                premise: None,
            });
        }
    }
}
