//! The history, as it is stored.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chunks::{ChunkNames, ChunkReader, ChunkWriter, Part};
use super::error::Unreadable;
use crate::fleet::ReleaseNumber;
use crate::rollout::record::event::{Action, Event, StoreList};
use crate::rollout::record::history::History;
use crate::rollout::spec::Change;

#[derive(Default, Serialize, Deserialize)]
pub struct StoredHistory {
    pages: Vec<ChunkNames>,
    recent: Vec<StoredEvent>,
    total: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lost_release: Option<ReleaseNumber>,
}

impl StoredHistory {
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    pub fn write(history: &History, chunks: &mut ChunkWriter) -> Result<Self, Unreadable> {
        let mut pages = Vec::new();
        for page in &history.pages {
            pages.push(chunks.write(page)?);
        }
        Ok(Self {
            pages,
            recent: history.recent.to_stored(),
            total: history.total,
            lost_release: history.lost_release,
        })
    }

    pub fn read(self, chunks: &mut ChunkReader) -> Result<History, Unreadable> {
        let mut pages = Vec::new();
        for page in self.pages {
            pages.push(chunks.read(page)?);
        }
        Ok(History {
            pages,
            recent: Vec::from_stored(self.recent),
            total: self.total,
            lost_release: self.lost_release,
        })
    }
}

impl Part for Vec<Event> {
    type Stored = Vec<StoredEvent>;

    fn to_stored(&self) -> Self::Stored {
        self.iter().cloned().map(StoredEvent::from).collect()
    }

    fn from_stored(stored: Self::Stored) -> Self {
        stored.into_iter().map(Event::from).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredEvent {
    at: Timestamp,
    by: String,
    release: ReleaseNumber,
    #[serde(with = "StoredAction")]
    action: Action,
    text: String,
    #[serde(default)]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<StoredChange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stores: Option<StoreList>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    follows: Option<u64>,
}

impl From<Event> for StoredEvent {
    fn from(event: Event) -> Self {
        Self {
            at: event.at,
            by: event.by,
            release: event.release,
            action: event.action,
            text: event.text,
            reason: event.reason,
            changes: event.changes.into_iter().map(StoredChange).collect(),
            stores: event.stores,
            follows: event.follows,
        }
    }
}

impl From<StoredEvent> for Event {
    fn from(stored: StoredEvent) -> Self {
        Self {
            at: stored.at,
            by: stored.by,
            release: stored.release,
            action: stored.action,
            text: stored.text,
            reason: stored.reason,
            changes: stored.changes.into_iter().map(|change| change.0).collect(),
            stores: stored.stores,
            follows: stored.follows,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredChange(#[serde(with = "ChangeFields")] Change);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Change")]
struct ChangeFields {
    key: String,
    before: String,
    after: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Action", rename_all = "kebab-case")]
enum StoredAction {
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
    Step,
    /// Written by a newer version, and kept as it is.
    #[serde(untagged)]
    Other(String),
}
