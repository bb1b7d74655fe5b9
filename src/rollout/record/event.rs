//! One line of history: who did what, when, and to which stores.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::ReleaseNumber;
use crate::rollout::spec::{Change, StoreId};

/// The author of what nobody asked for, such as a halt or a completion.
pub const ITSELF: &str = "rollwave";
/// About how many bytes an event's time, author and field names take when it is stored.
const OVERHEAD: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Start,
    Promote,
    Rollback,
    Retry,
    Hold,
    Unhold,
    Pause,
    Resume,
    Move,
    Prune,
    Enroll,
    Eject,
    Recover,
    Cancel,
    Set,
    Restart,
    Policy,
    Halt,
    Repair,
    Complete,
    /// A step of some stores, such as their admission. Only their own histories have it.
    Step,
    /// Written by a newer version, and kept as it is.
    #[serde(untagged)]
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Event {
    pub at: Timestamp,
    pub by: String,
    pub release: ReleaseNumber,
    pub action: Action,
    pub text: String,
    pub reason: Option<String>,
    /// The settings or details that it changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// It is `None` for an event that version 0.1.0 stored, whose text alone names some of its stores.
    #[serde(skip)]
    pub(super) stores: Option<StoreList>,
    /// For a step, how many events the history had then. Two writers' clocks are too coarse to tell the order.
    #[serde(skip)]
    pub follows: Option<u64>,
}

/// Names with commas between them. A history holds so many that a string for each would take megabytes.
pub(super) type StoreList = Arc<str>;

impl Event {
    pub fn new(
        at: Timestamp,
        by: &str,
        release: ReleaseNumber,
        action: Action,
        text: String,
    ) -> Self {
        Self {
            at,
            by: by.to_owned(),
            release,
            action,
            text,
            reason: None,
            changes: Vec::new(),
            stores: Some(StoreList::default()),
            follows: None,
        }
    }

    pub fn because(mut self, reason: Option<&str>) -> Self {
        self.reason = reason.map(str::to_owned);
        self
    }

    pub fn on(mut self, stores: &[StoreId]) -> Self {
        self.stores = Some(stores.join(",").into());
        self
    }

    pub fn changing(mut self, changes: Vec<Change>) -> Self {
        self.changes = changes;
        self
    }

    pub fn is_about(&self, store: &str) -> bool {
        match &self.stores {
            Some(stores) => stores.split(',').any(|name| name == store),
            None => self.names_in_its_text().any(|name| name == store),
        }
    }

    pub fn knows_its_stores(&self) -> bool {
        self.stores.is_some()
    }

    /// With its changes. Those may hold stores' details, and so stay out of logs and announcements.
    pub fn in_full(&self) -> String {
        // A change of policy has them in its text.
        if self.changes.is_empty() || self.action == Action::Policy {
            return self.to_string();
        }
        format!("{self}; {}", Change::list(&self.changes))
    }

    /// About how many bytes it takes when it is stored.
    pub(super) fn size(&self) -> usize {
        let stores = self.stores.as_ref().map_or(0, |stores| stores.len());
        OVERHEAD + self.in_full().len() + stores
    }

    fn names_in_its_text(&self) -> impl Iterator<Item = &str> {
        let list = self.text.rsplit_once(": ").map_or("", |(_, list)| list);
        list.split([',', ' '])
    }
}

/// What happened, with the reason given for it.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(f, "{} ({reason})", self.text),
            None => f.write_str(&self.text),
        }
    }
}
