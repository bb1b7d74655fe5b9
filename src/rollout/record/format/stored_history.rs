//! The history, as it is stored.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chunks::{ChunkNames, ChunkReader, ChunkWriter, Part};
use super::error::Unreadable;
use crate::fleet::ReleaseNumber;
use crate::rollout::record::history::{Action, Event, History};

#[derive(Serialize, Deserialize)]
pub struct StoredHistory {
    pages: Vec<ChunkNames>,
    recent: Vec<StoredEvent>,
    total: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lost_release: Option<ReleaseNumber>,
}

impl StoredHistory {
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
        self.iter().cloned().map(StoredEvent).collect()
    }

    fn from_stored(stored: Self::Stored) -> Self {
        stored.into_iter().map(|stored| stored.0).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredEvent(#[serde(with = "EventFields")] Event);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Event")]
struct EventFields {
    at: Timestamp,
    by: String,
    release: ReleaseNumber,
    #[serde(with = "StoredAction")]
    action: Action,
    text: String,
    #[serde(default)]
    reason: Option<String>,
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
    Halt,
    Repair,
    Complete,
    /// Written by a newer version, and kept as it is.
    #[serde(untagged)]
    Other(String),
}
