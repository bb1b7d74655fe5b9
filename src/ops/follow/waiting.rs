//! What a waiting command waits for, in words.

use super::Awaited;
use crate::fleet::text;
use crate::rollout::survey::Work;
use crate::rollout::{Store, Survey};

const REASONS_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 3;

impl Awaited {
    /// Completes "waiting for …", such as `store-0007 (updating: no pod yet)` or `the gate: stage 1 soaks until …`.
    pub fn waiting_for(&self, survey: &Survey) -> String {
        let busy = || survey.stores.iter().filter(|store| store.is_busy());
        let repairs: Vec<&Store> = busy().filter(|store| store.returning && store.reverted).collect();
        if !repairs.is_empty() {
            return format!("the repair of {}", by_reason(&repairs, activity));
        }
        let own: Vec<&Store> = busy().filter(|store| self.concerns(store)).collect();
        if !own.is_empty() {
            return by_reason(&own, activity);
        }
        // Stores that the command did not name can keep its gate closed, or need a repair before it may leave.
        let others: Vec<&Store> = busy().collect();
        if !others.is_empty() {
            return by_reason(&others, activity);
        }
        if survey.is_mending() {
            return "a driver to clean up".to_owned();
        }
        match survey.gate() {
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

/// The stores that share a reason are named together: `store-1, store-2 (offline); store-3 (held)`.
pub(super) fn by_reason(stores: &[&Store], reason_of: impl Fn(&Store) -> String) -> String {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    let mut unnamed = 0;
    // A queue says less than the stores that it waits behind.
    let mut stores = stores.to_vec();
    stores.sort_by_key(|store| store.work == Work::Queued);
    for store in stores {
        let reason = reason_of(store);
        if let Some((_, names)) = groups.iter_mut().find(|(known, _)| *known == reason) {
            names.push(&store.name);
        } else if groups.len() < REASONS_SHOWN {
            groups.push((reason, vec![&store.name]));
        } else {
            unnamed += 1;
        }
    }
    let mut parts: Vec<String> =
        groups.iter().map(|(reason, names)| format!("{} ({reason})", text::some_of(names, NAMES_SHOWN))).collect();
    if unnamed > 0 {
        parts.push(format!("and {}", text::count(unnamed, "other store")));
    }
    parts.join("; ")
}
