//! What a waiting command waits for, in words.

use super::work::Awaited;
use crate::rollout::engine::{Store, Work};
use crate::rollout::status::rollout::Status;

impl Awaited {
    /// Completes "waiting for …", such as `store-0007 (updating: no pod yet)` or `the gate: stage 1 soaks until …`.
    pub fn waiting_for(&self, status: &Status) -> String {
        let busy = || status.stores.iter().filter(|store| store.is_busy());
        let repairs: Vec<&Store> = busy()
            .filter(|store| store.returning && store.reverted)
            .collect();
        if !repairs.is_empty() {
            return format!("the repair of {}", Store::by_reason(&repairs, activity));
        }
        let own: Vec<&Store> = busy().filter(|store| self.concerns(store)).collect();
        if !own.is_empty() {
            return Store::by_reason(&own, activity);
        }
        // Stores that the command did not name can keep its gate closed, or need a repair before it may leave.
        let others: Vec<&Store> = busy().collect();
        if !others.is_empty() {
            return Store::by_reason(&others, activity);
        }
        if status.is_mending() {
            return "a driver to clean up".to_owned();
        }
        match status.gate() {
            Some(gate) => format!("the gate: {gate}"),
            None => "a driver to take the next step".to_owned(),
        }
    }
}

fn activity(store: &Store) -> String {
    let verb = match store.work {
        Work::Updating if store.returning => "going back",
        Work::Updating => "updating",
        Work::Queued | Work::Idle => "queued",
    };
    match &store.reason {
        Some(reason) => format!("{verb}: {reason}"),
        None => verb.to_owned(),
    }
}
