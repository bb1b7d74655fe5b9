//! Every change that rollwave can make to a cluster. Each is safe to repeat.

use std::collections::BTreeMap;

use serde::Serialize;

pub use super::kind::Kind;
use super::labels;
use super::labels::Labels;
use super::numbers::Serial;
use super::objects::{Blob, ClusterId, Lease, Meta, Seen};
use super::plain_workload::PlainWorkload;
use super::pod::Pod;
use super::selector::Selector;
use super::stack::StackWrite;
use super::template::Template;
use std::sync::Arc;

/// Without `over` a write creates its object; with it, it replaces exactly that one.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Deployment {
        body: Box<DeploymentBody>,
        over: Option<Seen>,
    },
    /// Changes only a label, and so the version: a write planned against the old one then fails.
    Fence {
        name: String,
        over: Seen,
        serial: Serial,
    },
    ScaleToZero {
        replica_set: String,
        over: Seen,
    },
    /// The ConfigMap of a record that changes, and that names its chunks.
    Head {
        blob: Blob,
        over: Option<Seen>,
    },
    /// A ConfigMap of a record that never changes.
    Chunk(Blob),
    /// A ConfigMap with what was last seen of some stores that are clusters.
    News {
        blob: Blob,
        over: Option<Seen>,
    },
    Lease {
        lease: Lease,
        over: Option<Seen>,
    },
    /// Replaces the version that the workload was read at, or creates one that was never read.
    PlainWorkload(Box<PlainWorkload>),
    Pod(Box<PodBody>),
    Config(Box<ConfigBody>),
    Relabel {
        pod: Meta,
        labels: Labels,
    },
    Event(Box<Notice>),
    Stack(Box<StackWrite>),
    /// Does not wait for the kubelet to confirm.
    ForceDeletePod {
        name: String,
        over: Seen,
    },
    Delete {
        kind: Kind,
        name: String,
        uid: String,
        version: Option<String>,
    },
}

impl From<StackWrite> for Write {
    fn from(write: StackWrite) -> Self {
        Self::Stack(Box::new(write))
    }
}

impl Write {
    pub fn target(&self) -> (Kind, &str) {
        match self {
            Self::Deployment { body, .. } => (Kind::Deployment, &body.metadata.name),
            Self::Fence { name, .. } => (Kind::Deployment, name),
            Self::ScaleToZero { replica_set, .. } => (Kind::ReplicaSet, replica_set),
            Self::Head { blob, .. } | Self::News { blob, .. } | Self::Chunk(blob) => {
                (Kind::ConfigMap, &blob.meta.name)
            }
            Self::Lease { lease, .. } => (Kind::Lease, &lease.meta.name),
            Self::PlainWorkload(workload) => (workload.kind, &workload.meta.name),
            Self::Config(body) => (Kind::ConfigMap, &body.metadata.name),
            Self::Relabel { pod, .. } => (Kind::Pod, &pod.name),
            Self::Pod(body) => (Kind::Pod, &body.name),
            Self::ForceDeletePod { name, .. } => (Kind::Pod, name),
            Self::Event(notice) => (Kind::Event, &notice.name),
            Self::Stack(write) => (Kind::OfStack, &write.name),
            Self::Delete { kind, name, .. } => (*kind, name),
        }
    }

    /// It is `None` for the cluster that has the record.
    pub fn cluster(&self) -> Option<&Arc<ClusterId>> {
        match self {
            Self::Stack(write) => write.cluster.as_ref(),
            _ => None,
        }
    }

    /// Its object's kind and name, for people.
    pub fn title(&self) -> String {
        if let Self::Stack(write) = self {
            return write.to_string();
        }
        let (kind, name) = self.target();
        format!("{kind:?} {name}")
    }

    /// The version that it replaces.
    pub fn over(&self) -> Option<Seen> {
        match self {
            Self::Deployment { over, .. }
            | Self::Head { over, .. }
            | Self::News { over, .. }
            | Self::Lease { over, .. } => over.clone(),
            Self::Fence { over, .. }
            | Self::ScaleToZero { over, .. }
            | Self::ForceDeletePod { over, .. } => Some(over.clone()),
            // A workload that is yet to be created has no uid.
            Self::PlainWorkload(workload) if workload.meta.uid.is_empty() => None,
            Self::PlainWorkload(workload) => Some(workload.meta.seen()),
            Self::Relabel { pod, .. } => Some(pod.seen()),
            Self::Stack(write) => write.over.clone(),
            Self::Config(_)
            | Self::Chunk(_)
            | Self::Pod(_)
            | Self::Event(_)
            | Self::Delete { .. } => None,
        }
    }

    /// Deletes this very object, whatever has changed in it since.
    pub fn delete(kind: Kind, meta: &Meta) -> Self {
        Self::Delete {
            kind,
            name: meta.name.clone(),
            uid: meta.uid.clone(),
            version: None,
        }
    }

    /// A stack's pod is in its store's namespace.
    pub fn delete_pod(pod: &Pod) -> Self {
        match pod.meta.labels.get(labels::HOME) {
            Some(_) => StackWrite::delete_pod(pod).into(),
            None => Self::delete(Kind::Pod, &pod.meta),
        }
    }

    /// Deletes it only as it was seen.
    pub fn delete_unchanged(kind: Kind, meta: &Meta) -> Self {
        Self::Delete {
            kind,
            name: meta.name.clone(),
            uid: meta.uid.clone(),
            version: Some(meta.version.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodBody {
    pub name: String,
    pub pod: Template,
}

/// A Kubernetes Event. Its name follows from what happened, so writing it twice makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub name: String,
    pub about: (Kind, Meta),
    pub at: jiff::Timestamp,
    pub reason: String,
    pub message: String,
    pub warning: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentBody {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub metadata: BodyMeta,
    pub spec: DeploymentSpec,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigBody {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub metadata: BodyMeta,
    pub immutable: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub binary_data: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BodyMeta {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub annotations: Labels,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentSpec {
    pub replicas: u32,
    pub revision_history_limit: u32,
    pub min_ready_seconds: i64,
    pub progress_deadline_seconds: i64,
    pub selector: Selector,
    pub strategy: UpdateStrategy,
    pub template: Template,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", content = "rollingUpdate")]
pub enum UpdateStrategy {
    Recreate,
    #[serde(rename_all = "camelCase")]
    RollingUpdate {
        max_surge: u32,
        max_unavailable: u32,
    },
}
