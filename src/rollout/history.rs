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
    Halt,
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

/// The newest events are in the head, and older ones in pages, of which the oldest are dropped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub(super) pages: Vec<Chunked<Vec<Event>>>,
    recent: Vec<Event>,
}

impl History {
    pub fn push(&mut self, event: Event) {
        if self.recent.len() >= PAGE {
            self.pages.push(Chunked::new(std::mem::take(&mut self.recent)));
            self.pages.drain(..self.pages.len().saturating_sub(MOST_PAGES));
        }
        self.recent.push(event);
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.pages.iter().flat_map(|page| page.iter()).chain(&self.recent)
    }
}
