//! One store in the head's `data.json.gz`. Its name and zone are in the roster.

use std::ops::Not;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stored_admission::StoredAdmission;
use super::stored_observations::is_default;
use super::stored_stack::StoredRun;
use crate::fleet::ReleaseNumber;
use crate::fleet::stack::Digest;
use crate::rollout::record::admission::Admission;
use crate::rollout::record::entry::{Course, Entry, KnownCluster};
use crate::rollout::record::failure::{Cause, Failure, FailureOf};
use crate::rollout::record::history::History;
use crate::rollout::record::hold::Hold;
use crate::rollout::record::pull::{Pull, PullState};
use crate::rollout::spec::{Stage, StoreId, Zone};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEntry {
    wave: Stage,
    #[serde(with = "StoredCourse")]
    course: Course,
    #[serde(skip_serializing_if = "Not::not")]
    held: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<StoredHold>,
    #[serde(skip_serializing_if = "Not::not")]
    moved: bool,
    standing: Option<ReleaseNumber>,
    #[serde(skip_serializing_if = "Not::not")]
    recalled: bool,
    #[serde(skip_serializing_if = "Not::not")]
    admitted: bool,
    #[serde(skip_serializing_if = "Not::not")]
    inherited: bool,
    #[serde(skip_serializing_if = "Not::not")]
    late: bool,
    baseline: Option<ReleaseNumber>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<StoredAdmission>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<StoredFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pull: Option<StoredPull>,
    #[serde(skip_serializing_if = "Not::not")]
    retried: bool,
    #[serde(skip_serializing_if = "Not::not")]
    restart: bool,
    #[serde(rename = "anyHourUntil", skip_serializing_if = "Option::is_none")]
    any_hour_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<StoredRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    floor: Option<ReleaseNumber>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<(Digest, Timestamp)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    adopted: bool,
}

impl From<&Entry> for StoredEntry {
    fn from(entry: &Entry) -> Self {
        Self {
            wave: entry.wave,
            course: entry.course,
            held: entry.is_held(),
            hold: entry.hold.as_deref().cloned().map(StoredHold),
            moved: entry.moved,
            standing: entry.fallback,
            recalled: entry.rollback_due,
            admitted: entry.admitted,
            inherited: entry.inherited,
            late: entry.late,
            baseline: entry.baseline,
            order: entry.admission.as_ref().map(StoredAdmission::from),
            failure: entry.failure.clone().map(StoredFailure),
            blocked: entry.blocked.clone(),
            pull: entry.pull.clone().map(StoredPull),
            retried: entry.retry_due,
            restart: entry.restart_due,
            any_hour_until: entry.ignores_window_until,
            runs: entry.runs.iter().cloned().map(StoredRun).collect(),
            floor: entry.floor,
            cluster: entry.cluster.map(|known| (known.uid, known.as_of)),
            adopted: entry.adopted,
        }
    }
}

impl StoredEntry {
    pub fn read(self, name: StoreId, zone: Zone, history: &History) -> Entry {
        let hold = match self.hold {
            Some(stored) => Some(stored.0),
            None => self.held.then(|| Hold::recalled(history, &name)),
        };
        Entry {
            name,
            zone,
            wave: self.wave,
            moved: self.moved,
            hold: hold.map(Arc::new),
            course: self.course,
            fallback: self.standing,
            baseline: self.baseline,
            rollback_due: self.recalled,
            retry_due: self.retried,
            restart_due: self.restart,
            ignores_window_until: self.any_hour_until,
            admitted: self.admitted,
            inherited: self.inherited,
            late: self.late,
            admission: self.order.map(Admission::from),
            pull: self.pull.map(|stored| stored.0),
            failure: self.failure.map(|stored| stored.0),
            blocked: self.blocked,
            runs: self.runs.into_iter().map(|stored| stored.0).collect(),
            floor: self.floor,
            cluster: self.cluster.map(|(uid, as_of)| KnownCluster { uid, as_of }),
            adopted: self.adopted,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredHold(#[serde(with = "HoldFields")] Hold);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hold")]
struct HoldFields {
    by: Option<String>,
    since: Option<Timestamp>,
    reason: Option<String>,
    until: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Course", rename_all = "kebab-case")]
enum StoredCourse {
    WithWave,
    ByName,
    RolledBack,
    Reverted,
}

#[derive(Serialize, Deserialize)]
struct StoredFailure(#[serde(with = "FailureFields")] Failure);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Failure")]
struct FailureFields {
    reason: String,
    since: Timestamp,
    #[serde(default, skip_serializing_if = "Not::not")]
    waived: bool,
    #[serde(default, with = "StoredCause")]
    cause: Cause,
    #[serde(default, with = "StoredFailureOf", skip_serializing_if = "is_default")]
    of: FailureOf,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    log: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause", rename_all = "kebab-case")]
enum StoredCause {
    Pod,
    Pull,
    #[serde(rename = "soak")]
    Crash,
    Check,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FailureOf", rename_all = "kebab-case")]
enum StoredFailureOf {
    Release,
    Amendment,
    RevertedDetails,
}

#[derive(Serialize, Deserialize)]
struct StoredPull(#[serde(with = "PullFields")] Pull);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pull")]
struct PullFields {
    release: ReleaseNumber,
    #[serde(rename = "serial")]
    sequence: u64,
    since: Timestamp,
    #[serde(rename = "faulted", default, skip_serializing_if = "Option::is_none")]
    error_since: Option<Timestamp>,
    #[serde(with = "StoredPullState")]
    state: PullState,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PullState", rename_all = "kebab-case")]
enum StoredPullState {
    Running,
    Done,
    Failed(String),
}
