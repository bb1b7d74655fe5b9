//! The objects of a rollout: its Deployments, their ReplicaSets, its record and its lease.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use serde::Deserialize;

use super::object::{Conditioned, Metadata, Object, Wire};
use crate::fleet::objects::{CONFIGS, Fingerprint, Restraint, listed};
use crate::fleet::{self, Stamp};

pub const TEXT_KEY: &str = "record.json";
pub const BYTES_KEY: &str = "data.json.gz";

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

impl Wire for Deployment {
    type Slim = fleet::Deployment;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        fleet::Deployment {
            generation: self.metadata.generation,
            observed_generation: self.status.observed_generation,
            revision: self.metadata.revision(),
            stamp: Stamp::read(&self.metadata.annotations),
            configs: listed(&self.metadata.annotations, CONFIGS),
            replicas: self.spec.replicas,
            pod_spec: Fingerprint::of(self.spec.template.spec.to_string()),
            restraint: Restraint::read(&self.metadata.annotations),
            finalizers: self.metadata.finalizers.clone(),
            min_ready_seconds: self.spec.min_ready_seconds,
            unavailable_since: self.status.conditions.since("Available", "False"),
            meta: self.metadata.slim(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SetSpec {
    pub(super) replicas: u32,
}

/// A field that is read from it is added in `protobuf.rs` too.
pub type ReplicaSet = Object<SetSpec, Conditioned>;

impl Wire for ReplicaSet {
    type Slim = fleet::ReplicaSet;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        fleet::ReplicaSet {
            revision: self.metadata.revision(),
            stamp: Stamp::read(&self.metadata.annotations),
            configs: listed(&self.metadata.annotations, CONFIGS),
            replicas: self.spec.replicas,
            refused: self.status.conditions.message("ReplicaFailure", "True"),
            meta: self.metadata.slim(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigMap {
    metadata: Metadata,
    data: BTreeMap<String, String>,
    binary_data: BTreeMap<String, ByteString>,
}

impl Wire for ConfigMap {
    type Slim = fleet::Blob;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        fleet::Blob {
            text: self.data.get(TEXT_KEY).map_or("", String::as_str).into(),
            bytes: self
                .binary_data
                .get(BYTES_KEY)
                .map_or(&[][..], |bytes| &bytes.0)
                .into(),
            meta: self.metadata.slim(),
        }
    }
}

pub type Lease = Object<LeaseSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LeaseSpec {
    holder_identity: Option<String>,
    renew_time: Option<Timestamp>,
    lease_duration_seconds: i64,
}

impl Wire for Lease {
    type Slim = fleet::Lease;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        fleet::Lease {
            holder: self
                .spec
                .holder_identity
                .filter(|holder| !holder.is_empty()),
            renewed: self.spec.renew_time.unwrap_or_default(),
            seconds: self.spec.lease_duration_seconds,
            features: listed(&self.metadata.annotations, fleet::Lease::FEATURES),
            meta: self.metadata.slim(),
        }
    }
}
