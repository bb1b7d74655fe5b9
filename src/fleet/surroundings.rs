//! What else bears on where a pod lands: namespaces' labels, default requests, and volumes.

use super::selector::NodeTerms;
use super::spec::Quantities;
use super::table::Keyed;
use super::{Labels, Meta};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namespace {
    pub meta: Meta,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitRange {
    pub meta: Meta,
    /// For a container that has neither a request nor a limit.
    pub requests: Quantities,
    /// Whether it refuses a request of nothing.
    pub has_floor: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub meta: Meta,
    /// `None` until it is bound.
    pub volume: Option<String>,
    pub for_one_pod: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disk {
    pub meta: Meta,
    pub affinity: Option<NodeTerms>,
}

impl Namespace {
    /// The one label that every namespace has.
    pub fn known_labels(name: &str) -> Labels {
        [("kubernetes.io/metadata.name", name)].into_iter().collect()
    }
}

super::objects::keyed_by_name!(Namespace, LimitRange, Claim, Disk);
