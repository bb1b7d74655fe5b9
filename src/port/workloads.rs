//! Reading workloads afresh, with no watch.

use async_trait::async_trait;

use super::error::PortError;
use crate::fleet::write::Kind;
use crate::fleet::{PlainWorkload, Pod};

#[async_trait]
pub trait WorkloadReader: Send + Sync {
    /// The namespace's objects of a kind that is not watched.
    async fn list(&self, kind: Kind) -> Result<Vec<PlainWorkload>, PortError>;

    /// A live workload, if there is one of that name.
    async fn fetch(&self, kind: Kind, name: &str) -> Result<Option<PlainWorkload>, PortError>;

    /// The namespace's pods on one node.
    async fn pods_on(&self, node: &str) -> Result<Vec<Pod>, PortError>;
}
