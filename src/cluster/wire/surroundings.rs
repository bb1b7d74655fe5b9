//! Namespaces, LimitRanges, volumes and priority classes as the API server sends them.

use serde::Deserialize;

use super::{Conditioned, Metadata, Object, Wire, wire};
use crate::fleet::selector::NodeTerms;
use crate::fleet::spec::{Named, Quantities};
use crate::fleet::surroundings as slim;

pub type Namespace = Object<Named, Conditioned>;

wire!(Namespace => slim::Namespace, |namespace| slim::Namespace { meta: namespace.metadata.slim() });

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

wire!(LimitRange => slim::LimitRange, |range| {
    let limits = range.spec.limits.unwrap_or_default();
    let is_floor = |limit: &Limit| !limit.min.is_empty() || !limit.max_limit_request_ratio.is_empty();
    let has_floor = limits.iter().any(|limit| limit.kind != "PersistentVolumeClaim" && is_floor(limit));
    let for_containers = limits.into_iter().filter(|limit| limit.kind == "Container");
    slim::LimitRange {
        has_floor,
        requests: for_containers.flat_map(|limit| limit.default_request).collect(),
        meta: range.metadata.slim(),
    }
});

pub type Claim = Object<ClaimSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    volume_name: Option<String>,
    access_modes: Vec<String>,
}

wire!(Claim => slim::Claim, |claim| slim::Claim {
    volume: claim.spec.volume_name.filter(|_| claim.metadata.annotations.get("pv.kubernetes.io/bind-completed").is_some()),
    for_one_pod: claim.spec.access_modes.iter().any(|mode| mode == "ReadWriteOncePod"),
    meta: claim.metadata.slim(),
});

pub type Disk = Object<DiskSpec, Conditioned>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DiskSpec {
    node_affinity: DiskAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DiskAffinity {
    required: Option<NodeTerms>,
}

wire!(Disk => slim::Disk, |disk| slim::Disk { affinity: disk.spec.node_affinity.required, meta: disk.metadata.slim() });

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    metadata: Metadata,
    value: i32,
    global_default: bool,
    preemption_policy: String,
}

wire!(PriorityClass => slim::PriorityClass, |class| slim::PriorityClass {
    value: class.value,
    preempts: class.preemption_policy != "Never",
    is_default: class.global_default,
    meta: class.metadata.slim(),
});
