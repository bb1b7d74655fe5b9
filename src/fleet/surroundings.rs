//! What else bears on where a pod lands: namespaces' labels, default requests, volumes and priority classes.

use super::labels::Labels;
use super::objects::{Meta, keyed_by_name};
use super::resources::Quantities;
use super::selector::NodeTerms;
use super::table::Keyed;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namespace {
    pub meta: Meta,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitRange {
    pub meta: Meta,
    /// The default requests, which a container gets if it has neither a request nor a limit.
    pub requests: Quantities,
    /// Whether it has a minimum, and so refuses a request of zero.
    pub has_floor: bool,
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub meta: Meta,
    /// `None` until it is bound.
    pub volume: Option<String>,
    /// Whether its access mode is ReadWriteOncePod.
    pub for_one_pod: bool,
}

/// A PersistentVolume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disk {
    pub meta: Meta,
    pub affinity: Option<NodeTerms>,
    /// It is set while no claim is bound to it.
    pub offer: Option<Box<Offer>>,
}

/// What a volume that is free can be to a claim.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    pub class: String,
    pub bytes: i64,
    pub access_modes: Vec<String>,
    /// The namespace and the name of the one claim that it waits for.
    pub reserved_for: Option<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PriorityClass {
    pub meta: Meta,
    pub value: i32,
    /// Whether its pods may stop others of a lower priority, to make room.
    pub preempts: bool,
    /// Whether a pod that names no class gets this one.
    pub is_default: bool,
}

/// The value of one of the two classes that every cluster has. Their pods are the critical ones.
pub fn system_priority(class: &str) -> Option<i32> {
    match class {
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => None,
    }
}

impl Namespace {
    /// The one label that every namespace has.
    pub fn known_labels(name: &str) -> Labels {
        [("kubernetes.io/metadata.name", name)]
            .into_iter()
            .collect()
    }
}

keyed_by_name!(Namespace, LimitRange, Claim, Disk, PriorityClass);
