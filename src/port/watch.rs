//! Watching collections.

use futures::stream::BoxStream;

use super::error::PortError;
use crate::fleet::{Event, Selector};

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
}

pub type Events = BoxStream<'static, Result<Event, PortError>>;

pub trait Watcher: Send + Sync {
    /// A list, and then every change. An error means that changes may be missed; a fresh list follows by itself.
    fn watch(&self, feed: Feed) -> Events;
}
