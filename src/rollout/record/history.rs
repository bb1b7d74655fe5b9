//! Who did what, and when.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::ReleaseNumber;

/// The author of what nobody asked for, such as a halt or a completion.
pub const ITSELF: &str = "rollwave";
const EVENTS_IN_A_PAGE: usize = 32;
const MOST_PAGES: usize = 64;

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
    Halt,
    Repair,
    Complete,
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

/// The newest events are in the head, and older ones in pages, of which the oldest are dropped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub(super) pages: Vec<Arc<Vec<Event>>>,
    pub(super) recent: Vec<Event>,
    /// How many there have ever been.
    pub total: u64,
    /// The highest release number that was lost with a restore from a backup. It is never given out again.
    pub lost_release: Option<ReleaseNumber>,
}

impl History {
    pub fn push(&mut self, event: Event) {
        if self.recent.len() >= EVENTS_IN_A_PAGE {
            let page = std::mem::take(&mut self.recent);
            self.pages.push(Arc::new(page));
            let excess = self.pages.len().saturating_sub(MOST_PAGES);
            self.pages.drain(..excess);
        }
        self.recent.push(event);
        self.total += 1;
    }

    /// The events after the first `known`, each with its number.
    pub fn since(&self, known: u64) -> Vec<(u64, &Event)> {
        let newest_first = (known..self.total).rev().zip(self.iter().rev());
        let mut events: Vec<_> = newest_first.collect();
        events.reverse();
        events
    }

    /// The oldest comes first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Event> {
        let older = self.pages.iter().flat_map(|page| page.iter());
        older.chain(&self.recent)
    }
}
