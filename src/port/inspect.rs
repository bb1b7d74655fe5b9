//! What is fetched only when somebody looks, as it is too bulky to watch for a whole fleet.

use async_trait::async_trait;
use futures::stream::BoxStream;
use jiff::Timestamp;
use serde_json::Value;

use super::error::PortError;
use crate::fleet::stack::{ApiResource, Live};
use crate::fleet::{ClusterId, Meta};
use std::sync::Arc;

/// One of a node's conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub kind: String,
    pub status: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Condition {
    /// `Ready` should hold. Every other condition names a problem, and should not.
    pub fn is_well(&self) -> bool {
        let healthy = if self.kind == "Ready" {
            "True"
        } else {
            "False"
        };
        self.status == healthy
    }
}

/// An object, or a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    /// It is `None` for the cluster that has the record.
    pub cluster: Option<Arc<ClusterId>>,
    /// As the API spells it.
    pub kind: String,
    pub name: String,
    /// With none, it is in the place's namespace.
    pub namespace: Option<String>,
    /// It is set for a kind that only a stack has.
    pub resource: Option<Arc<ApiResource>>,
}

impl About {
    pub fn new(kind: &str, name: &str) -> Self {
        Self {
            cluster: None,
            kind: kind.to_owned(),
            name: name.to_owned(),
            namespace: None,
            resource: None,
        }
    }

    pub fn of(kind: &str, meta: &Meta) -> Self {
        Self {
            cluster: meta.cluster.clone(),
            namespace: Some(meta.namespace.clone()),
            ..Self::new(kind, &meta.name)
        }
    }

    pub fn of_stack(live: &Live) -> Self {
        Self {
            resource: Some(Arc::clone(&live.resource)),
            ..Self::of(&live.resource.kind, &live.meta)
        }
    }
}

/// A Kubernetes Event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterEvent {
    pub about: About,
    pub at: Timestamp,
    pub warning: bool,
    pub reason: String,
    pub message: String,
    pub count: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogRequest {
    /// It is `None` for the cluster that has the record.
    pub cluster: Option<Arc<ClusterId>>,
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// The run before this one.
    pub previous: bool,
    pub follow: bool,
    pub tail: Option<usize>,
}

#[async_trait]
pub trait Inspector: Send + Sync {
    /// The lines are as the container wrote them, escapes and all.
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>>;

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError>;

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError>;

    /// The whole object, unless it is gone. It is a Deployment, a DaemonSet, a Pod, a Node or a stack's.
    async fn object(&self, about: &About) -> Result<Option<Value>, PortError>;

    async fn namespaces(&self) -> Result<Vec<String>, PortError>;

    /// The namespaces that hold a rollout, in order.
    async fn namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError>;
}
