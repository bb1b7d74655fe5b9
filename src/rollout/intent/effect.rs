//! What a request does, in words.

use super::rejection::Rejection;
use crate::fleet::text;
use crate::rollout::engine::Selection;
use crate::rollout::record::Record;
use crate::rollout::spec::{Change, StoreId};

pub(super) const NAMES_SHOWN: usize = 6;
const CLAIMS_SHOWN: usize = 20;

#[derive(Clone, Debug)]
pub struct Applied {
    /// It is `None` when things already are as asked.
    pub next: Option<Record>,
    pub effect: Effect,
}

/// A dry run, a dialog and the real thing all show this.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub title: String,
    /// The stores that it acts on.
    pub stores: Vec<StoreId>,
    pub notes: Vec<String>,
    /// What could leave a store without a serving pod, or passes a safeguard.
    pub warnings: Vec<String>,
    /// For a new release, how its workload differs from the last.
    pub diff: Vec<String>,
    /// The settings or details that it changes, for the history. The notes tell of them too.
    pub changes: Vec<Change>,
    /// The part of the request that cannot be done, though the rest is recorded. A command ends with this.
    pub shortfall: Option<Rejection>,
}

impl Effect {
    pub fn new(title: String, stores: Vec<StoreId>) -> Self {
        Self {
            title,
            stores,
            ..Self::default()
        }
    }

    /// An effect that names no store.
    pub fn titled(title: impl Into<String>) -> Self {
        Self::new(title.into(), Vec::new())
    }

    /// An effect with a title such as `Move 3 stores to wave 2`.
    pub(super) fn on(verb: &str, stores: &Selection, rest: &str) -> Self {
        let count = text::count(stores.len(), "store");
        Self::new(format!("{verb} {count}{rest}"), stores.names())
    }

    /// Adds a note such as `2 stores offline: a, b`, unless there is no such store.
    pub fn note(&mut self, stores: &[StoreId], what: &str) {
        self.notes.extend(naming(stores, what, NAMES_SHOWN));
    }

    pub fn warn(&mut self, stores: &[StoreId], what: &str) {
        self.warnings.extend(naming(stores, what, NAMES_SHOWN));
    }

    /// Names the claims that a removal leaves.
    pub fn note_claims(&mut self, claims: &[String]) {
        if claims.is_empty() {
            return;
        }
        let mut claims = claims.to_vec();
        claims.sort_by(|a, b| text::natural(a, b));
        claims.dedup();
        self.notes.push(format!(
            "{} kept, with the data and the namespaces: {}",
            text::count(claims.len(), "claim"),
            text::some_of(&claims, CLAIMS_SHOWN)
        ));
    }

    pub(super) fn tell_of_changes(&mut self, changes: Vec<Change>) {
        self.notes.extend(changes.iter().map(Change::to_string));
        self.changes = changes;
    }

    pub(super) fn fall_short(&mut self, why: Rejection) {
        self.warnings.push(why.to_string());
        self.shortfall = Some(why);
    }
}

pub(super) fn list(stores: &[StoreId]) -> String {
    text::some_of(stores, NAMES_SHOWN)
}

/// Such as `2 stores offline: a, b`. It is `None` for no store.
pub(super) fn naming(stores: &[StoreId], what: &str, most_names: usize) -> Option<String> {
    if stores.is_empty() {
        return None;
    }
    let count = text::count(stores.len(), "store");
    Some(format!(
        "{count} {what}: {}",
        text::some_of(stores, most_names)
    ))
}
