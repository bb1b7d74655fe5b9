//! Who did what, and when.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::codec::Chunked;

const PAGE: usize = 32;
const MOST_PAGES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    pub by: String,
    pub release: u32,
    pub action: Action,
    pub text: String,
    #[serde(default)]
    pub reason: Option<String>,
}

/// What happened, with the reason given for it.
impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)?;
        self.reason
            .iter()
            .try_for_each(|reason| write!(f, " ({reason})"))
    }
}

/// The newest events are in the head, and older ones in pages, of which the oldest are dropped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub(super) pages: Vec<Chunked<Vec<Event>>>,
    recent: Vec<Event>,
    /// How many there have ever been.
    pub total: u64,
    /// The highest release number that was lost with a restore from a backup. It is never given out again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_release: Option<u32>,
}

impl History {
    pub fn push(&mut self, event: Event) {
        if self.recent.len() >= PAGE {
            self.pages
                .push(Chunked::new(std::mem::take(&mut self.recent)));
            self.pages
                .drain(..self.pages.len().saturating_sub(MOST_PAGES));
        }
        self.recent.push(event);
        self.total += 1;
    }

    /// The events after the first `known`, each with its number.
    pub fn since(&self, known: u64) -> Vec<(u64, &Event)> {
        let mut fresh: Vec<_> = (known..self.total).rev().zip(self.iter().rev()).collect();
        fresh.reverse();
        fresh
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.pages
            .iter()
            .flat_map(|page| page.iter())
            .chain(&self.recent)
    }
}
