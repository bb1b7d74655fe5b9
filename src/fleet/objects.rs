//! The other objects that a rollout watches: Deployments, ReplicaSets, its records and its Lease.

use std::sync::Arc;

use jiff::Timestamp;

use super::labels::Labels;
use super::table::Keyed;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub version: String,
    pub labels: Labels,
    pub owner: Option<Owner>,
    pub created: Timestamp,
    pub deleting: bool,
}

impl Meta {
    pub fn seen(&self) -> Seen {
        Seen { uid: self.uid.clone(), version: self.version.clone() }
    }
}

/// The very object, in the very state, that a write was planned against. Any other makes the write fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Seen {
    pub uid: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
}

/// What a driver leaves on a Deployment with each write. It is kept out of the pod template, so it restarts
/// nothing, and the Deployment controller copies it to the ReplicaSet that it chose for that write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Tells this record's stamps from those of an earlier rollout of the same name.
    pub record: String,
    pub release: u32,
    /// The number of the store's admission.
    pub serial: u32,
    /// The generation that the write gave the Deployment. A later one is somebody else's edit.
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
        annotations
            .set(Self::ADMISSION, &format!("{}/{}/{}/{:.0}", self.record, self.serial, self.generation, self.at));
    }
}

/// The annotation that lists the staged ConfigMaps of a Deployment, and so of its ReplicaSet.
pub const CONFIGS: &str = "rollwave.dev/configs";

pub fn configs(annotations: &Labels) -> Vec<String> {
    annotations.get(CONFIGS).into_iter().flat_map(|names| names.split(',')).map(str::to_owned).collect()
}

/// The annotation in which the Deployment controller numbers a Deployment's templates.
pub const REVISION: &str = "deployment.kubernetes.io/revision";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub meta: Meta,
    pub generation: i64,
    pub revision: Option<u64>,
    pub stamp: Option<Stamp>,
    pub configs: Vec<String>,
    pub finalizers: Vec<String>,
    pub min_ready_seconds: i64,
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
