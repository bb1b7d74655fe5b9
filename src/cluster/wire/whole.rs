//! Workloads that no rollout owns. All of their fields are kept, as they may be written back.

use serde::Deserialize;

use super::object::{Metadata, Wire};
use crate::fleet::PlainWorkload;
use crate::fleet::write::Kind;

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

impl Wire for PlainDeployment {
    type Slim = PlainWorkload;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        self.into_plain_workload(Kind::Deployment)
    }
}

impl Wire for PlainSet {
    type Slim = PlainWorkload;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        self.into_plain_workload(Kind::ReplicaSet)
    }
}

impl Wire for DaemonSet {
    type Slim = PlainWorkload;

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn slim(self) -> Self::Slim {
        self.into_plain_workload(Kind::DaemonSet)
    }
}
