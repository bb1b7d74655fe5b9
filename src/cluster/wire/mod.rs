//! Objects as the API server sends them, cut down to the fields in use. Every field may be missing, and the
//! rest, such as `managedFields` and a node's images, are skipped without being kept.

mod pod;
mod surroundings;

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::pod::Pod;
pub use self::surroundings::{Claim, Disk, LimitRange, Namespace, PriorityClass};
use crate::fleet::node::{Pressure, Taint};
use crate::fleet::objects::{CONFIGS, Fingerprint, Owner, REVISION, Restraint, listed};
use crate::fleet::spec::Quantities;
use crate::fleet::write::Kind;
use crate::fleet::{self, Labels, Meta, PlainWorkload, Stamp};

pub const TEXT_KEY: &str = "record.json";
pub const BYTES_KEY: &str = "data.json.gz";

pub trait Wire: DeserializeOwned + 'static {
    type Slim: Clone + Send + 'static;

    fn version(&self) -> &str;
    fn slim(self) -> Self::Slim;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Object<Spec: Default, Status: Default> {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

/// Implements [`Wire`] for a type with `metadata`, given its conversion.
macro_rules! wire {
    ($wire:ty => $slim:ty, |$this:ident| $body:expr) => {
        impl Wire for $wire {
            type Slim = $slim;

            fn version(&self) -> &str {
                &self.metadata.resource_version
            }

            fn slim(self) -> $slim {
                let $this = self;
                $body
            }
        }
    };
}
use wire;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    uid: String,
    resource_version: String,
    generation: i64,
    labels: Labels,
    annotations: Labels,
    owner_references: Vec<OwnerReference>,
    finalizers: Vec<String>,
    creation_timestamp: Option<Timestamp>,
    deletion_timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnerReference {
    kind: String,
    name: String,
    uid: String,
    controller: bool,
}

impl Metadata {
    fn revision(&self) -> Option<u64> {
        self.annotations.get(REVISION)?.parse().ok()
    }

    fn slim(self) -> Meta {
        let controller = self
            .owner_references
            .into_iter()
            .find(|owner| owner.controller);
        Meta {
            name: self.name,
            namespace: self.namespace,
            uid: self.uid,
            version: self.resource_version,
            labels: self.labels,
            owner: controller.map(
                |OwnerReference {
                     kind, name, uid, ..
                 }| Owner { kind, name, uid },
            ),
            created: self.creation_timestamp.unwrap_or_default(),
            deleting: self.deletion_timestamp.is_some(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    reason: String,
    message: String,
    last_transition_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Conditions(Vec<Condition>);

impl Conditions {
    fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.kind == kind)
    }

    fn with(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.get(kind)
            .filter(|condition| condition.status == status)
    }

    /// Whether it is Ready, and since when that has been as it is.
    fn readiness(&self) -> (bool, Option<Timestamp>) {
        (
            self.with("Ready", "True").is_some(),
            self.get("Ready")
                .and_then(|ready| ready.last_transition_time),
        )
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditioned {
    observed_generation: i64,
    conditions: Conditions,
}

pub type Node = Object<NodeSpec, NodeStatus>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    taints: Vec<Taint>,
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeStatus {
    allocatable: Quantities,
    conditions: Conditions,
    node_info: NodeInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    #[serde(rename = "bootID")]
    boot_id: String,
    kubelet_version: String,
    kernel_version: String,
    container_runtime_version: String,
}

wire!(Node => fleet::Node, |node| {
    let Object { metadata, spec, mut status } = node;
    let (ready, since) = status.conditions.readiness();
    let NodeInfo { kubelet_version, kernel_version, container_runtime_version, boot_id } = &status.node_info;
    let pressures = [("DiskPressure", Pressure::Disk), ("MemoryPressure", Pressure::Memory), ("PIDPressure", Pressure::Pid)];
    let pressure = pressures.into_iter().find(|(condition, _)| status.conditions.with(condition, "True").is_some());
    let versions = [("kubelet", kubelet_version), ("kernel", kernel_version), ("runtime", container_runtime_version)];
    fleet::Node {
        versions: versions.into_iter().map(|(part, is)| (part, is.as_str())).filter(|(_, is)| !is.is_empty()).collect(),
        name: metadata.name,
        labels: metadata.labels,
        annotations: metadata.annotations,
        taints: spec.taints,
        cordoned: spec.unschedulable,
        ready,
        since,
        boot_id: boot_id.as_str().into(),
        pressure: pressure.map(|(_, pressure)| pressure),
        max_pods: status.allocatable.remove("pods").unwrap_or_default().units(),
        allocatable: (&status.allocatable).into(),
    }
});

pub type Deployment = Object<ScaledSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScaledSpec {
    replicas: u32,
    min_ready_seconds: i64,
    template: PodTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate {
    spec: serde_json::Value,
}

wire!(Deployment => fleet::Deployment, |deployment| fleet::Deployment {
    generation: deployment.metadata.generation,
    observed_generation: deployment.status.observed_generation,
    revision: deployment.metadata.revision(),
    stamp: Stamp::read(&deployment.metadata.annotations),
    configs: listed(&deployment.metadata.annotations, CONFIGS),
    replicas: deployment.spec.replicas,
    pod_spec: Fingerprint::of(deployment.spec.template.spec.to_string()),
    restraint: Restraint::read(&deployment.metadata.annotations),
    finalizers: deployment.metadata.finalizers.clone(),
    min_ready_seconds: deployment.spec.min_ready_seconds,
    unavailable_since: deployment.status.conditions.with("Available", "False").and_then(|condition| condition.last_transition_time),
    meta: deployment.metadata.slim(),
});

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SetSpec {
    replicas: u32,
}

pub type ReplicaSet = Object<SetSpec, Conditioned>;

wire!(ReplicaSet => fleet::ReplicaSet, |set| fleet::ReplicaSet {
    revision: set.metadata.revision(),
    stamp: Stamp::read(&set.metadata.annotations),
    configs: listed(&set.metadata.annotations, CONFIGS),
    replicas: set.spec.replicas,
    refused: set.status.conditions.with("ReplicaFailure", "True").map(|condition| condition.message.clone()),
    meta: set.metadata.slim(),
});

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigMap {
    metadata: Metadata,
    data: BTreeMap<String, String>,
    binary_data: BTreeMap<String, ByteString>,
}

wire!(ConfigMap => fleet::Blob, |map| fleet::Blob {
    text: map.data.get(TEXT_KEY).map_or("", String::as_str).into(),
    bytes: map.binary_data.get(BYTES_KEY).map_or(&[][..], |bytes| &bytes.0).into(),
    meta: map.metadata.slim(),
});

pub type Lease = Object<LeaseSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LeaseSpec {
    holder_identity: Option<String>,
    renew_time: Option<Timestamp>,
    lease_duration_seconds: i64,
}

wire!(Lease => fleet::Lease, |lease| fleet::Lease {
    holder: lease.spec.holder_identity.filter(|holder| !holder.is_empty()),
    renewed: lease.spec.renew_time.unwrap_or_default(),
    seconds: lease.spec.lease_duration_seconds,
    features: listed(&lease.metadata.annotations, fleet::Lease::FEATURES),
    meta: lease.metadata.slim(),
});

/// An object with all of its fields.
#[derive(Deserialize)]
#[serde(from = "serde_json::Value")]
pub struct Whole<const KIND: u8 = 0> {
    metadata: Metadata,
    tree: serde_json::Value,
}

// The number only makes them different types.
pub type PlainDeployment = Whole<1>;
pub type DaemonSet = Whole<2>;
pub type PlainSet = Whole<3>;

#[derive(Deserialize)]
pub struct Wholes {
    pub items: Vec<Whole>,
}

impl<const D: u8> From<serde_json::Value> for Whole<D> {
    fn from(tree: serde_json::Value) -> Self {
        Self {
            metadata: Metadata::deserialize(&tree["metadata"]).unwrap_or_default(),
            tree,
        }
    }
}

impl<const D: u8> Whole<D> {
    pub fn into_plain_workload(self, kind: Kind) -> PlainWorkload {
        PlainWorkload::new(kind, self.metadata.slim(), self.tree)
    }
}

wire!(PlainDeployment => PlainWorkload, |whole| whole.into_plain_workload(Kind::Deployment));
wire!(PlainSet => PlainWorkload, |whole| whole.into_plain_workload(Kind::ReplicaSet));
wire!(DaemonSet => PlainWorkload, |whole| whole.into_plain_workload(Kind::DaemonSet));
