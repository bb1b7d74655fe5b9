//! Stores and what keeps them, in words.

use super::gate::Gate;
use super::store::{Store, Work};
use super::whole::Survey;
use crate::fleet::text;
use crate::rollout::engine::waves;
use crate::rollout::spec::Stage;

const REASONS_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 3;

impl Store {
    /// Such as `store-1, store-2 (offline); store-3 (blocked: the node is cordoned)`.
    pub fn by_state(stores: &[&Store]) -> String {
        Self::by_reason(stores, |store| match &store.reason {
            Some(reason) => format!("{}: {reason}", store.state),
            None => store.state.to_string(),
        })
    }

    /// The stores that share a reason are named together.
    pub fn by_reason(stores: &[&Store], reason_of: impl Fn(&Store) -> String) -> String {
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
        let mut parts: Vec<String> = groups
            .iter()
            .map(|(reason, names)| format!("{} ({reason})", text::some_of(names, NAMES_SHOWN)))
            .collect();
        if unnamed > 0 {
            parts.push(format!("and {}", text::count(unnamed, "other store")));
        }
        parts.join("; ")
    }
}

impl Survey {
    /// A closed gate, with the stores that keep it closed where its own words name none.
    pub fn explain(&self, gate: &Gate) -> String {
        let Gate::Unproven { wave } = gate else {
            return gate.to_string();
        };
        let stores = self.wave(*wave);
        let why = if stores.is_empty() {
            self.why_empty(*wave)
        } else {
            Store::by_state(&stores)
        };
        format!("{gate}: {why}")
    }

    pub fn why_empty(&self, wave: Stage) -> String {
        waves::shortfall(&self.record, wave).unwrap_or_else(|| format!("wave {wave} has no store"))
    }
}
