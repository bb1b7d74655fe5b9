//! What a driver knows beyond its watches.

use super::check_results::CheckResults;
use crate::fleet::Serial;
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::StoreId;

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub refusals: Vec<Refusal>,
    pub check_results: Option<CheckResults>,
}

/// A write that the cluster turned down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub store: StoreId,
    pub ticket: Ticket,
    pub reason: String,
}

/// Which of a store's admissions or pulls a write belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ticket {
    Admission(Serial),
    Pull(u64),
}

impl Evidence {
    pub fn of_checks(check_results: Option<CheckResults>) -> Self {
        Self {
            refusals: Vec::new(),
            check_results,
        }
    }
}

impl Refusal {
    /// It is no news once the store has moved on, or the record knows.
    pub fn is_news_to(&self, record: &Record) -> bool {
        let entry = record.stores.find(&self.store);
        entry.is_some_and(|entry| self.ticket.is_under_way_on(entry))
    }
}

impl Ticket {
    fn is_under_way_on(self, entry: &Entry) -> bool {
        match self {
            Self::Admission(serial) => entry
                .has_admission(|admission| admission.is_in_flight() && admission.serial == serial),
            Self::Pull(sequence) => {
                let pull = entry.pull.as_ref();
                pull.is_some_and(|pull| pull.is_running() && pull.sequence == sequence)
            }
        }
    }
}
