//! What drivers have seen of a store, as it is stored. A field at its default is left out, to keep the head small.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fleet::objects::Fingerprint;
use crate::rollout::record::observations::{
    Crash, Exits, Interruption, InterruptionKind, Observations, Readiness, Strays, Written,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StoredObservations {
    #[serde(skip_serializing_if = "Option::is_none")]
    boot: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readiness: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readiness_version: Option<u64>,
    #[serde(with = "StoredExits", skip_serializing_if = "is_default")]
    exits: Exits,
    #[serde(skip_serializing_if = "Option::is_none")]
    written: Option<StoredWritten>,
    #[serde(skip_serializing_if = "Option::is_none")]
    up_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    went_down: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offline_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    drained: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interruption: Option<StoredInterruption>,
    #[serde(skip_serializing_if = "is_default")]
    interrupted_seconds: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    crash: Option<StoredCrash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strays: Option<(Fingerprint, Timestamp)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pods: Vec<(Fingerprint, StoredObservations)>,
}

impl From<Observations> for StoredObservations {
    fn from(seen: Observations) -> Self {
        Self {
            boot: seen.boot,
            link: seen.link,
            pod: seen.pod,
            readiness: seen.readiness.map(|readiness| readiness.changed),
            readiness_version: seen.readiness.and_then(|readiness| readiness.version),
            exits: seen.exits,
            written: seen.written.map(StoredWritten),
            up_since: seen.up_since.map(in_milliseconds),
            went_down: seen.went_down,
            waiting_since: seen.waiting_since,
            offline_since: seen.offline_since,
            drained: seen.drained,
            error_since: seen.error_since,
            interruption: seen.interruption.map(StoredInterruption),
            interrupted_seconds: seen.interrupted_seconds,
            crash: seen.crash.map(StoredCrash),
            strays: seen.strays.map(|strays| (strays.nodes, strays.since)),
            pods: seen
                .pods
                .iter()
                .map(|(of, pod)| (*of, pod.clone().into()))
                .collect(),
        }
    }
}

impl From<StoredObservations> for Observations {
    fn from(stored: StoredObservations) -> Self {
        Self {
            boot: stored.boot,
            link: stored.link,
            pod: stored.pod,
            readiness: stored.readiness.map(|changed| Readiness {
                changed,
                version: stored.readiness_version,
            }),
            exits: stored.exits,
            written: stored.written.map(|stored| stored.0),
            up_since: stored.up_since,
            went_down: stored.went_down,
            waiting_since: stored.waiting_since,
            offline_since: stored.offline_since,
            drained: stored.drained,
            error_since: stored.error_since,
            interruption: stored.interruption.map(|stored| stored.0),
            interrupted_seconds: stored.interrupted_seconds,
            crash: stored.crash.map(|stored| stored.0),
            strays: stored.strays.map(|(nodes, since)| Strays { nodes, since }),
            pods: stored
                .pods
                .into_iter()
                .map(|(of, pod)| (of, pod.into()))
                .collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Exits")]
struct StoredExits {
    crashed: u32,
    lost: u32,
}

#[derive(Serialize, Deserialize)]
struct StoredWritten(#[serde(with = "WrittenFields")] Written);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Written")]
struct WrittenFields {
    generation: i64,
    spec: Fingerprint,
}

#[derive(Serialize, Deserialize)]
struct StoredInterruption(#[serde(with = "InterruptionFields")] Interruption);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Interruption")]
struct InterruptionFields {
    #[serde(with = "StoredInterruptionKind")]
    kind: InterruptionKind,
    since: Timestamp,
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "InterruptionKind", rename_all = "kebab-case")]
enum StoredInterruptionKind {
    RebootUnreported,
    Reboot,
    Shortage,
}

#[derive(Serialize, Deserialize)]
struct StoredCrash(#[serde(with = "CrashFields")] Crash);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Crash")]
struct CrashFields {
    reason: String,
    since: Timestamp,
}

/// Every store has such a time, and its last six digits would take a tenth of the head.
fn in_milliseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
