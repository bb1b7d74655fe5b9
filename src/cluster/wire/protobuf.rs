//! Nodes and ReplicaSets in protobuf, in which an API server lists them in half the time. Their watches are in JSON.
//!
//! The tags are those of Kubernetes' `generated.proto` files. Each message has only the fields that its JSON twin reads.

use std::collections::BTreeMap;

use jiff::Timestamp;
use prost::Message;
use serde::Serialize;
use serde::de::value::StrDeserializer;
use serde::de::{Deserialize, DeserializeOwned};

use super::node::{self, NodeInfo};
use super::object::{self, Condition, Conditioned, Conditions, Metadata, Object};
use super::owned::{self, SetSpec};
use crate::fleet::node::Taint;

/// It comes before the envelope of every answer.
pub const MAGIC: &[u8] = b"k8s\0";

pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListMeta {
    #[prost(string, tag = "2")]
    resource_version: String,
    #[prost(string, tag = "3")]
    r#continue: String,
}

/// What an API server says in place of a list.
#[derive(Message, Serialize)]
pub struct Status {
    #[prost(string, tag = "2")]
    status: String,
    #[prost(string, tag = "3")]
    message: String,
    #[prost(string, tag = "4")]
    reason: String,
    #[prost(int32, tag = "6")]
    code: i32,
}

#[derive(Message)]
struct StatusEnvelope {
    #[prost(message, required, tag = "2")]
    status: Status,
}

impl Status {
    pub fn read(body: &[u8]) -> Result<Self, Error> {
        Ok(StatusEnvelope::decode(body.strip_prefix(MAGIC).unwrap_or(body))?.status)
    }
}

#[derive(Message)]
struct ObjectMeta {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "3")]
    namespace: String,
    #[prost(string, tag = "5")]
    uid: String,
    #[prost(string, tag = "6")]
    resource_version: String,
    #[prost(message, required, tag = "8")]
    creation_timestamp: Time,
    #[prost(message, required, tag = "9")]
    deletion_timestamp: Time,
    #[prost(btree_map = "string, string", tag = "11")]
    labels: BTreeMap<String, String>,
    #[prost(btree_map = "string, string", tag = "12")]
    annotations: BTreeMap<String, String>,
    #[prost(message, repeated, tag = "13")]
    owner_references: Vec<OwnerReference>,
}

#[derive(Message)]
struct Time {
    #[prost(int64, optional, tag = "1")]
    seconds: Option<i64>,
}

#[derive(Message)]
struct OwnerReference {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "3")]
    name: String,
    #[prost(string, tag = "4")]
    uid: String,
    #[prost(bool, tag = "6")]
    controller: bool,
}

#[derive(Message)]
struct Node {
    #[prost(message, required, tag = "1")]
    metadata: ObjectMeta,
    #[prost(message, required, tag = "2")]
    spec: NodeSpec,
    #[prost(message, required, tag = "3")]
    status: NodeStatus,
}

#[derive(Message)]
struct NodeSpec {
    #[prost(bool, tag = "4")]
    unschedulable: bool,
    #[prost(message, repeated, tag = "5")]
    taints: Vec<NodeTaint>,
}

#[derive(Message)]
struct NodeTaint {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
    #[prost(string, tag = "3")]
    effect: String,
}

#[derive(Message)]
struct NodeStatus {
    #[prost(btree_map = "string, message", tag = "2")]
    allocatable: BTreeMap<String, Quantity>,
    #[prost(message, repeated, tag = "4")]
    conditions: Vec<NodeCondition>,
    #[prost(message, required, tag = "7")]
    node_info: NodeSystemInfo,
}

#[derive(Message, PartialEq)]
struct Quantity {
    #[prost(string, tag = "1")]
    string: String,
}

#[derive(Message)]
struct NodeCondition {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    status: String,
    #[prost(message, required, tag = "4")]
    last_transition_time: Time,
}

#[derive(Message)]
struct NodeSystemInfo {
    #[prost(string, tag = "3")]
    boot_id: String,
    #[prost(string, tag = "4")]
    kernel_version: String,
    #[prost(string, tag = "6")]
    container_runtime_version: String,
    #[prost(string, tag = "7")]
    kubelet_version: String,
}

#[derive(Message)]
struct ReplicaSet {
    #[prost(message, required, tag = "1")]
    metadata: ObjectMeta,
    #[prost(message, required, tag = "2")]
    spec: ReplicaSetSpec,
    #[prost(message, required, tag = "3")]
    status: ReplicaSetStatus,
}

#[derive(Message)]
struct ReplicaSetSpec {
    #[prost(uint32, tag = "1")]
    replicas: u32,
}

#[derive(Message)]
struct ReplicaSetStatus {
    #[prost(message, repeated, tag = "6")]
    conditions: Vec<ReplicaSetCondition>,
}

#[derive(Message)]
struct ReplicaSetCondition {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    status: String,
    #[prost(string, tag = "5")]
    message: String,
}

pub fn node(bytes: &[u8]) -> Result<node::Node, Error> {
    let Node {
        metadata,
        spec,
        status,
    } = Node::decode(bytes)?;
    let mut taints = Vec::new();
    for NodeTaint { key, value, effect } in spec.taints {
        taints.push(Taint {
            key,
            value,
            effect: as_in_json(&effect)?,
        });
    }
    let mut allocatable = BTreeMap::new();
    for (resource, amount) in status.allocatable {
        allocatable.insert(resource, as_in_json(&amount.string)?);
    }
    let info = status.node_info;
    Ok(Object {
        metadata: metadata.into(),
        spec: node::NodeSpec {
            taints,
            unschedulable: spec.unschedulable,
        },
        status: node::NodeStatus {
            allocatable,
            conditions: conditions(status.conditions),
            node_info: NodeInfo {
                boot_id: info.boot_id,
                kubelet_version: info.kubelet_version,
                kernel_version: info.kernel_version,
                container_runtime_version: info.container_runtime_version,
            },
        },
    })
}

pub fn replica_set(bytes: &[u8]) -> Result<owned::ReplicaSet, Error> {
    let ReplicaSet {
        metadata,
        spec,
        status,
    } = ReplicaSet::decode(bytes)?;
    Ok(Object {
        metadata: metadata.into(),
        spec: SetSpec {
            replicas: spec.replicas,
        },
        status: Conditioned {
            conditions: conditions(status.conditions),
            ..Conditioned::default()
        },
    })
}

fn conditions(all: Vec<impl Into<Condition>>) -> Conditions {
    Conditions(all.into_iter().map(Into::into).collect())
}

fn as_in_json<T: DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    Deserialize::deserialize(StrDeserializer::new(text))
}

impl Time {
    /// JSON has whole seconds too.
    fn get(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.seconds?).ok()
    }
}

impl From<NodeCondition> for Condition {
    fn from(condition: NodeCondition) -> Self {
        Self {
            kind: condition.kind,
            status: condition.status,
            last_transition_time: condition.last_transition_time.get(),
            ..Self::default()
        }
    }
}

impl From<ReplicaSetCondition> for Condition {
    fn from(condition: ReplicaSetCondition) -> Self {
        Self {
            kind: condition.kind,
            status: condition.status,
            message: condition.message,
            ..Self::default()
        }
    }
}

impl From<ObjectMeta> for Metadata {
    fn from(meta: ObjectMeta) -> Self {
        let owners = meta
            .owner_references
            .into_iter()
            .map(|owner| object::OwnerReference {
                kind: owner.kind,
                name: owner.name,
                uid: owner.uid,
                controller: owner.controller,
            });
        Self {
            name: meta.name,
            namespace: meta.namespace,
            uid: meta.uid,
            resource_version: meta.resource_version,
            labels: meta.labels.into(),
            annotations: meta.annotations.into(),
            owner_references: owners.collect(),
            creation_timestamp: meta.creation_timestamp.get(),
            deletion_timestamp: meta.deletion_timestamp.get(),
            ..Self::default()
        }
    }
}
