//! The head's `record.json`.

use std::collections::BTreeSet;
use std::ops::Not;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::chunks::{ChunkNames, ChunkReader, ChunkWriter, Part, stored_as_it_is};
use super::error::{Unreadable, damaged};
use super::features;
use super::stored_entry::StoredEntry;
use super::stored_history::StoredHistory;
use super::stored_release::StoredRelease;
use crate::fleet::template::Fragment;
use crate::rollout::record::adoption::Adoption;
use crate::rollout::record::brake::{Brake, BrakeKind};
use crate::rollout::record::by_store::ByStore;
use crate::rollout::record::entry::Entry;
use crate::rollout::record::history::History;
use crate::rollout::record::rollout::Record;
use crate::rollout::record::stage::{Checked, Goal, Soak};
use crate::rollout::record::storage::Storage;
use crate::rollout::spec::{Stage, StoreId, Zone};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredHead {
    format: u32,
    requires: BTreeSet<String>,
    name: String,
    id: String,
    sequence: u64,
    written: Timestamp,
    release: StoredRelease,
    earlier: Vec<StoredRelease>,
    waves: Stage,
    stage: Stage,
    goal: Option<StoredGoal>,
    brake: Option<StoredBrake>,
    #[serde(default, skip_serializing_if = "Not::not")]
    retries_paused: bool,
    promoted: Vec<Timestamp>,
    approved: BTreeSet<Stage>,
    #[serde(with = "StoredSoak")]
    proving: Soak,
    checked: Option<StoredChecked>,
    adoption: Option<StoredAdoption>,
    history: StoredHistory,
    #[serde(default, skip_serializing_if = "StoredHistory::is_empty")]
    steps: StoredHistory,
    roster: ChunkNames,
}

impl StoredHead {
    pub fn write(
        record: &Record,
        sequence: u64,
        now: Timestamp,
        chunks: &mut ChunkWriter,
    ) -> Result<Self, Unreadable> {
        let mut earlier = Vec::new();
        for release in &record.earlier {
            earlier.push(StoredRelease::write(release, chunks)?);
        }
        let adoption = match &record.adoption {
            Some(adoption) => Some(StoredAdoption::write(adoption, chunks)?),
            None => None,
        };
        Ok(Self {
            format: Storage::FORMAT,
            requires: features::used_by(record)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            name: record.name.clone(),
            id: record.id.clone(),
            sequence,
            written: now,
            release: StoredRelease::write(&record.release, chunks)?,
            earlier,
            waves: record.last_stage,
            stage: record.stage,
            goal: record.goal.clone().map(StoredGoal),
            brake: record.brake.clone().map(StoredBrake),
            retries_paused: record.retries_paused,
            promoted: record.promoted.clone(),
            approved: record.approved.clone(),
            proving: record.soak,
            checked: record.checked.clone().map(StoredChecked),
            adoption,
            history: StoredHistory::write(&record.history, chunks)?,
            steps: StoredHistory::write(&record.steps, chunks)?,
            roster: chunks.write(&Arc::new(Roster::of(&record.stores)))?,
        })
    }

    pub fn read(
        self,
        namespace: &str,
        entries: Vec<StoredEntry>,
        mut chunks: ChunkReader,
    ) -> Result<Record, Unreadable> {
        let roster: Arc<Roster> = chunks.read(self.roster)?;
        let mut earlier = Vec::new();
        for release in self.earlier {
            earlier.push(release.read(&mut chunks)?);
        }
        let adoption = match self.adoption {
            Some(adoption) => Some(adoption.read(&mut chunks)?),
            None => None,
        };
        let history = self.history.read(&mut chunks)?;
        let stores = roster.name(entries, &history)?;
        Ok(Record {
            name: self.name,
            namespace: namespace.to_owned(),
            id: self.id,
            release: self.release.read(&mut chunks)?,
            earlier,
            stores,
            stage: self.stage,
            last_stage: self.waves,
            goal: self.goal.map(|stored| stored.0),
            promoted: self.promoted,
            approved: self.approved,
            soak: self.proving,
            checked: self.checked.map(|stored| stored.0),
            brake: self.brake.map(|stored| stored.0),
            retries_paused: self.retries_paused,
            adoption,
            history,
            steps: self.steps.read(&mut chunks)?,
            storage: Storage {
                format: self.format,
                requires: self.requires,
                sequence: self.sequence,
                written: self.written,
                parts: chunks.parts,
            },
        })
    }
}

/// The stores' names and zones, in the order of their entries.
#[derive(PartialEq)]
struct Roster(Vec<(StoreId, Zone)>);

impl Roster {
    fn of(stores: &ByStore<Entry>) -> Self {
        let place = |entry: &Entry| (entry.name.clone(), entry.zone.clone());
        Self(stores.iter().map(place).collect())
    }

    fn name(
        &self,
        entries: Vec<StoredEntry>,
        history: &History,
    ) -> Result<ByStore<Entry>, Unreadable> {
        if entries.len() != self.0.len() {
            return Err(damaged("its list of stores does not match their states"));
        }
        let places = self.0.iter().cloned();
        let stores = entries
            .into_iter()
            .zip(places)
            .map(|(entry, (name, zone))| entry.read(name, zone, history));
        Ok(ByStore::in_order(stores))
    }
}

impl Part for Roster {
    type Stored = Vec<(StoreId, Zone)>;

    fn to_stored(&self) -> Self::Stored {
        self.0.clone()
    }

    fn from_stored(stored: Self::Stored) -> Self {
        Self(stored)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Soak", rename_all = "kebab-case")]
enum StoredSoak {
    Settling,
    #[serde(rename = "soaking")]
    Running(Timestamp),
    #[serde(rename = "soaked")]
    Over(Timestamp),
}

#[derive(Serialize, Deserialize)]
struct StoredGoal(#[serde(with = "GoalFields")] Goal);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Goal")]
struct GoalFields {
    stage: Stage,
    by: String,
}

#[derive(Serialize, Deserialize)]
struct StoredChecked(#[serde(with = "CheckedFields")] Checked);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Checked")]
struct CheckedFields {
    stage: Stage,
    at: Timestamp,
    failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredBrake(#[serde(with = "BrakeFields")] Brake);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Brake")]
struct BrakeFields {
    #[serde(with = "StoredBrakeKind")]
    kind: BrakeKind,
    at: Timestamp,
    by: String,
    reason: Option<String>,
    #[serde(default)]
    stores: Vec<StoreId>,
    #[serde(default)]
    recovered: Vec<StoreId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BrakeKind", rename_all = "kebab-case")]
enum StoredBrakeKind {
    Paused,
    Halted,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredAdoption {
    name: String,
    replica_set: Option<String>,
    revision: Option<String>,
    original: ChunkNames,
    accepted: Option<i64>,
    ejecting: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outdated: Option<i64>,
}

impl StoredAdoption {
    fn write(adoption: &Adoption, chunks: &mut ChunkWriter) -> Result<Self, Unreadable> {
        Ok(Self {
            name: adoption.name.clone(),
            replica_set: adoption.replica_set.clone(),
            revision: adoption.revision.clone(),
            original: chunks.write(&adoption.original)?,
            accepted: adoption.accepted,
            ejecting: adoption.ejecting,
            outdated: adoption.outdated,
        })
    }

    fn read(self, chunks: &mut ChunkReader) -> Result<Adoption, Unreadable> {
        Ok(Adoption {
            name: self.name,
            replica_set: self.replica_set,
            revision: self.revision,
            original: chunks.read(self.original)?,
            accepted: self.accepted,
            ejecting: self.ejecting,
            outdated: self.outdated,
        })
    }
}

// It is a part of a Kubernetes object, and is stored as the API has it.
stored_as_it_is!(Fragment);
