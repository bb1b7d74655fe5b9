//! Namespaces, LimitRanges, volumes and priority classes as the API server sends them.

use serde::Deserialize;

use super::object::{Conditioned, Metadata, Object, Wire};
use crate::fleet::resources::Quantities;
use crate::fleet::selector::{NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::spec::Named;
use crate::fleet::{stack, surroundings as slim};

pub type Namespace = Object<Named, Conditioned>;

impl Wire for Namespace {
    type Slim = slim::Namespace;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        slim::Namespace {
            meta: self.metadata.slim(),
        }
    }
}

pub type LimitRange = Object<Limits, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Limits {
    limits: Option<Vec<Limit>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limit {
    #[serde(rename = "type")]
    kind: String,
    /// The server has filled it in from the default limit, the maximum or the minimum.
    default_request: Quantities,
    min: Quantities,
    max_limit_request_ratio: Quantities,
}

impl Wire for LimitRange {
    type Slim = slim::LimitRange;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let limits = self.spec.limits.unwrap_or_default();
        let is_floor =
            |limit: &Limit| !limit.min.is_empty() || !limit.max_limit_request_ratio.is_empty();
        let has_floor = limits
            .iter()
            .any(|limit| limit.kind != "PersistentVolumeClaim" && is_floor(limit));
        let for_containers = limits.into_iter().filter(|limit| limit.kind == "Container");
        slim::LimitRange {
            has_floor,
            requests: for_containers
                .flat_map(|limit| limit.default_request)
                .collect(),
            meta: self.metadata.slim(),
        }
    }
}

pub type Claim = Object<ClaimSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    volume_name: Option<String>,
    access_modes: Vec<String>,
}

impl Wire for Claim {
    type Slim = slim::Claim;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let annotations = &self.metadata.annotations;
        let is_bound = annotations.get("pv.kubernetes.io/bind-completed").is_some();
        slim::Claim {
            volume: if is_bound {
                self.spec.volume_name
            } else {
                None
            },
            for_one_pod: self
                .spec
                .access_modes
                .iter()
                .any(|mode| mode == "ReadWriteOncePod"),
            meta: self.metadata.slim(),
        }
    }
}

pub type Disk = Object<DiskSpec, DiskStatus>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DiskStatus {
    phase: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DiskSpec {
    node_affinity: DiskAffinity,
    storage_class_name: String,
    capacity: Quantities,
    access_modes: Vec<String>,
    claim_ref: Option<ClaimRef>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimRef {
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DiskAffinity {
    required: Option<NodeTerms>,
}

impl Wire for Disk {
    type Slim = slim::Disk;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let spec = self.spec;
        let offer = slim::Offer {
            class: spec.storage_class_name,
            bytes: spec.capacity.get("storage").map_or(0, |size| size.units()),
            access_modes: spec.access_modes,
            reserved_for: spec.claim_ref.map(|claim| (claim.namespace, claim.name)),
        };
        slim::Disk {
            affinity: spec.node_affinity.required,
            offer: (self.status.phase == "Available").then(|| Box::new(offer)),
            meta: self.metadata.slim(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    metadata: Metadata,
    value: i32,
    global_default: bool,
    preemption_policy: String,
}

impl Wire for PriorityClass {
    type Slim = slim::PriorityClass;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        slim::PriorityClass {
            value: self.value,
            preempts: self.preemption_policy != "Never",
            is_default: self.global_default,
            meta: self.metadata.slim(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClass {
    metadata: Metadata,
    provisioner: String,
    volume_binding_mode: String,
    allowed_topologies: Vec<Topology>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Topology {
    match_label_expressions: Vec<AllowedValues>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AllowedValues {
    key: String,
    values: Vec<String>,
}

impl Wire for StorageClass {
    type Slim = stack::StorageClass;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        let requirement =
            |allowed: AllowedValues| Requirement::new(&allowed.key, Operator::In, allowed.values);
        let term = |topology: Topology| NodeTerm {
            match_expressions: topology
                .match_label_expressions
                .into_iter()
                .map(requirement)
                .collect(),
            ..NodeTerm::default()
        };
        let terms: Vec<NodeTerm> = self.allowed_topologies.into_iter().map(term).collect();
        stack::StorageClass {
            is_default: self
                .metadata
                .annotations
                .get("storageclass.kubernetes.io/is-default-class")
                == Some("true"),
            provisions: self.provisioner != "kubernetes.io/no-provisioner",
            waits_for_a_pod: self.volume_binding_mode == "WaitForFirstConsumer",
            allowed_nodes: (!terms.is_empty()).then_some(NodeTerms {
                node_selector_terms: terms,
            }),
            meta: self.metadata.slim(),
        }
    }
}
