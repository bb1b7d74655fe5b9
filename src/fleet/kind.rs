//! The kinds of object that rollwave reads by name or writes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Pod,
    Deployment,
    DaemonSet,
    ReplicaSet,
    Autoscaler,
    Budget,
    Event,
    ConfigMap,
    Lease,
    /// An object of a stack, whose write says what it is.
    OfStack,
}
