//! What all kinds of object have in common.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::managers::ManagedFields;
use crate::fleet::objects::{Owner, REVISION};
use crate::fleet::{Labels, Meta};
use std::sync::Arc;

pub type Decode<W> = fn(&[u8]) -> Result<W, Box<dyn std::error::Error + Send + Sync>>;

/// An object as the API server sends it.
pub trait Wire: DeserializeOwned + 'static {
    /// What the rest of the program keeps of it.
    type Slim: Clone + Send + Sync + 'static;

    fn metadata(&self) -> &Metadata;
    fn slim(self) -> Self::Slim;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Object<Spec: Default, Status: Default> {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub labels: Labels,
    pub annotations: Labels,
    pub owner_references: Vec<OwnerReference>,
    pub finalizers: Vec<String>,
    pub managed_fields: Vec<ManagedFields>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference {
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

impl Metadata {
    pub fn revision(&self) -> Option<u64> {
        self.annotations.get(REVISION)?.parse().ok()
    }

    pub fn slim(self) -> Meta {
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
            owner: controller.map(|owner| {
                Arc::new(Owner {
                    kind: owner.kind,
                    name: owner.name,
                    uid: owner.uid,
                })
            }),
            created: self.creation_timestamp.unwrap_or_default(),
            deleting: self.deletion_timestamp.is_some(),
            cluster: None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Conditions(pub(super) Vec<Condition>);

impl Conditions {
    pub fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.kind == kind)
    }

    pub fn with(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.get(kind)
            .filter(|condition| condition.status == status)
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.with(kind, "True").is_some()
    }

    /// When the condition last changed, whatever it is now.
    pub fn changed(&self, kind: &str) -> Option<Timestamp> {
        self.get(kind)?.last_transition_time
    }

    /// Since when the condition has had this status, if it has it.
    pub fn since(&self, kind: &str, status: &str) -> Option<Timestamp> {
        self.with(kind, status)?.last_transition_time
    }

    pub fn message(&self, kind: &str, status: &str) -> Option<String> {
        Some(self.with(kind, status)?.message.clone())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditioned {
    pub observed_generation: i64,
    #[serde(alias = "numberReady")]
    pub ready_replicas: u32,
    /// Only a DaemonSet has it.
    pub desired_number_scheduled: Option<u32>,
    pub conditions: Conditions,
}
