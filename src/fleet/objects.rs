//! The other objects that a rollout watches: Deployments, ReplicaSets, its records and its Lease.

use std::sync::Arc;

use flate2::Crc;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::numbers::{ReleaseNumber, Serial};
use super::table::Keyed;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub version: String,
    pub labels: Labels,
    pub owner: Option<Arc<Owner>>,
    pub created: Timestamp,
    pub deleting: bool,
    /// It is `None` in the cluster that has the record.
    #[serde(skip)]
    pub cluster: Option<Arc<ClusterId>>,
}

/// A store that is a whole cluster. Nothing that is meant for it goes to a cluster with another uid.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ClusterId {
    pub store: String,
    /// That of its namespace `kube-system`.
    pub uid: String,
}

impl Meta {
    /// The resource version, to put two states of one object in order.
    pub fn version_number(&self) -> Option<u64> {
        self.version.parse().ok()
    }

    pub fn seen(&self) -> Seen {
        Seen {
            uid: self.uid.clone(),
            version: self.version.clone(),
        }
    }
}

/// The very object, in the very state, that a write was planned against. Any other makes the write fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Seen {
    pub uid: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
}

/// What a driver leaves on a Deployment with each write. It is kept out of the pod template, so it restarts
/// nothing, and the Deployment controller copies it to the ReplicaSet that it chose for that write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Tells this record's stamps from those of an earlier rollout of the same name.
    pub record: String,
    pub release: ReleaseNumber,
    /// The number of the store's admission.
    pub serial: Serial,
    /// The generation that the write gave the Deployment. A later one is somebody else's, if only an annotation.
    pub generation: i64,
    pub at: Timestamp,
}

impl Stamp {
    const RELEASE: &str = "rollwave.dev/release";
    const ADMISSION: &str = "rollwave.dev/admission";

    pub fn read(annotations: &Labels) -> Option<Self> {
        let mut parts = annotations.get(Self::ADMISSION)?.split('/');
        Some(Self {
            release: annotations.get(Self::RELEASE)?.parse().ok()?,
            record: parts.next()?.to_owned(),
            serial: parts.next()?.parse().ok()?,
            generation: parts.next()?.parse().ok()?,
            at: parts.next()?.parse().ok()?,
        })
    }

    pub fn write(&self, annotations: &mut Labels) {
        annotations.set(Self::RELEASE, &self.release.to_string());
        annotations.set(
            Self::ADMISSION,
            &format!(
                "{}/{}/{}/{:.0}",
                self.record, self.serial, self.generation, self.at
            ),
        );
    }
}

/// The annotation that lists the staged ConfigMaps of a Deployment, and so of its ReplicaSet.
pub const CONFIGS: &str = "rollwave.dev/configs";

/// The items of an annotation that is a list with commas.
pub fn listed(annotations: &Labels, key: &str) -> Vec<String> {
    annotations
        .get(key)
        .into_iter()
        .flat_map(|items| items.split(','))
        .map(str::to_owned)
        .collect()
}

/// The annotation in which the Deployment controller numbers a Deployment's templates.
pub const REVISION: &str = "deployment.kubernetes.io/revision";

/// A checksum, which only tells one value from another. Some are stored, so the way to make one never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(u32);

impl Fingerprint {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let mut crc = Crc::new();
        crc.update(bytes.as_ref());
        Self(crc.sum())
    }

    pub fn of_time(time: Option<Timestamp>) -> Self {
        Self::of(time.unwrap_or_default().as_nanosecond().to_be_bytes())
    }
}

/// What a driver has done to a store's template, to stop its pods from being rejected and replaced without end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Restraint {
    /// It no longer tolerates pressure on its node.
    WaitsOutPressure,
    /// Its pod is never scheduled, since the kubelet rejects it for this reason.
    Gated(String),
}

impl Restraint {
    const PRESSURE: &str = "rollwave.dev/waits-out-pressure";
    const GATED: &str = "rollwave.dev/rejected";

    pub fn read(annotations: &Labels) -> Option<Self> {
        if let Some(reason) = annotations.get(Self::GATED) {
            return Some(Self::Gated(reason.to_owned()));
        }
        if annotations.get(Self::PRESSURE).is_some() {
            return Some(Self::WaitsOutPressure);
        }
        None
    }

    pub fn write(&self, annotations: &mut Labels) {
        match self {
            Self::WaitsOutPressure => annotations.set(Self::PRESSURE, "true"),
            Self::Gated(reason) => annotations.set(Self::GATED, reason),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub meta: Meta,
    pub generation: i64,
    /// The last generation that its controller has acted on.
    pub observed_generation: i64,
    pub revision: Option<u64>,
    pub stamp: Option<Stamp>,
    pub configs: Vec<String>,
    pub finalizers: Vec<String>,
    pub replicas: u32,
    /// The checksum of its template's pod spec, which leaves labels and annotations out.
    pub pod_spec: Fingerprint,
    pub restraint: Option<Restraint>,
    pub min_ready_seconds: i64,
    /// When it stopped being Available, by the control plane's clock.
    pub unavailable_since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReplicaSet {
    pub meta: Meta,
    pub revision: Option<u64>,
    pub stamp: Option<Stamp>,
    pub configs: Vec<String>,
    pub replicas: u32,
    /// Why the API server refuses its pods.
    pub refused: Option<String>,
}

/// A ConfigMap of a record: its head, or one chunk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blob {
    pub meta: Meta,
    pub text: Arc<str>,
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lease {
    pub meta: Meta,
    pub holder: Option<String>,
    pub renewed: Timestamp,
    pub seconds: i64,
    /// The features of a record that its holder knows.
    pub features: Vec<String>,
}

impl Lease {
    /// The annotation that lists `features`.
    pub const FEATURES: &str = "rollwave.dev/features";

    pub fn expiry(&self) -> Timestamp {
        self.renewed
            .checked_add(SignedDuration::from_secs(self.seconds))
            .unwrap_or(Timestamp::MAX)
    }
}

macro_rules! keyed_by_name {
    ($($kind:ty),*) => {$(
        impl Keyed for $kind {
            fn key(&self) -> &str {
                &self.meta.name
            }
        }
    )*};
}

pub(super) use keyed_by_name;

keyed_by_name!(Deployment, ReplicaSet, Blob, Lease);
