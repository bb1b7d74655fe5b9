//! Watching collections.

use futures::stream::BoxStream;

use super::error::PortError;
use crate::fleet::stack::ApiResource;
use crate::fleet::{Event, Selector};
use std::sync::Arc;

/// One watched collection. All but nodes, neighbours, namespaces, disks and priority classes are in the place's namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feed {
    Nodes,
    Deployments(Selector),
    ReplicaSets(Selector),
    Pods(Selector),
    Records(Selector),
    Leases(Selector),
    Neighbours,
    Namespaces,
    LimitRanges,
    Claims,
    Disks,
    PriorityClasses,
    PlainDeployments,
    DaemonSets,
    PlainSets,
    PlainPods,
    /// These three are for stacks, and span the namespaces.
    StackObjects(Arc<ApiResource>, Selector),
    StackPods(Selector),
    StorageClasses,
    /// The one object with this namespace and this name, whoever it belongs to.
    Named(Arc<ApiResource>, String, String),
}

pub type Events = BoxStream<'static, Result<Event, PortError>>;

pub trait Watcher: Send + Sync {
    /// A list, and then every change. An error means that changes may be missed; a fresh list follows by itself.
    fn watch(&self, feed: Feed) -> Events;
}

impl Feed {
    /// Two versions of a kind hold the same objects.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::StackObjects(own, _), Self::StackObjects(other, _)) => own.is_same_kind(other),
            _ => self == other,
        }
    }
}
