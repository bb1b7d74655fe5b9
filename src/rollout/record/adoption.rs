//! A workload of the user's that a rollout takes its stores over from, or hands them to. It is release 0.

use std::sync::Arc;

use crate::fleet::template::Fragment;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Serial};
use std::collections::HashMap;

/// An annotation on an object that rollwave has changed. It holds the generation that its last write gave it.
pub const CLAIM: &str = "rollwave.dev/adopted";
/// An annotation on a ReplicaSet whose template lists the stores that it still has.
pub const RESTRICTED: &str = "rollwave.dev/restricted";
/// An annotation on the object that owns the pods. It lists the admissions that hand a store back by surge.
pub const FENCE: &str = "rollwave.dev/handing-back";

pub fn write_fence(pod_owner: &mut PlainWorkload, entries: &[(&str, Serial)]) {
    let entries: Vec<String> = entries
        .iter()
        .map(|(store, serial)| format!("{store}={serial}"))
        .collect();
    let text = (!entries.is_empty()).then(|| entries.join(","));
    pod_owner.annotate(FENCE, text.as_deref());
}

pub fn read_fence(pod_owner: &PlainWorkload) -> HashMap<&str, Serial> {
    let entries = pod_owner.annotation(FENCE).unwrap_or_default().split(',');
    let read = entries.filter_map(|entry| {
        let (store, serial) = entry.split_once('=')?;
        Some((store, serial.parse().ok()?))
    });
    read.collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Adoption {
    pub name: String,
    /// A Deployment's one ReplicaSet. A DaemonSet has none.
    pub replica_set: Option<String>,
    /// The revision of a DaemonSet's template when it was adopted, if any pod bore it.
    pub revision: Option<String>,
    /// The spec to restore.
    pub original: Arc<Fragment>,
    /// A generation that somebody else made, and that an operator has accepted.
    pub accepted: Option<i64>,
    /// Every store is on its way to it for good.
    pub ejecting: bool,
    /// The last generation of a DaemonSet's template before an eject gave it the release's.
    pub outdated: Option<i64>,
}

impl Adoption {
    pub fn kind(&self) -> Kind {
        if self.replica_set.is_some() {
            Kind::Deployment
        } else {
            Kind::DaemonSet
        }
    }

    /// Such as `daemonset/pos`.
    pub fn title(&self) -> String {
        let kind = format!("{:?}", self.kind()).to_lowercase();
        format!("{kind}/{}", self.name)
    }

    pub fn object<'a>(&self, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
        let object = fleet.workload(self.kind(), &self.name)?;
        (!object.meta.deleting).then_some(object)
    }

    /// The live object with the spec that it had.
    pub fn restored(&self, live: &PlainWorkload) -> PlainWorkload {
        live.clone().with_spec(&self.original)
    }

    /// The object whose template decides where the pods go.
    pub fn pod_owner<'a>(&self, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
        match &self.replica_set {
            Some(set) => fleet.plain_sets.get(set),
            None => self.object(fleet),
        }
    }

    /// The object, if it can still run pods. A Deployment that rollwave has paused does not make its ReplicaSet again.
    pub fn usable_object<'a>(&self, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
        let object = self.object(fleet)?;
        let is_usable = object.annotation(CLAIM).is_none() || self.pod_owner(fleet).is_some();
        is_usable.then_some(object)
    }

    /// Why users' workloads cannot be seen, if they cannot. Nothing may then be concluded from the absence of one.
    pub fn why_unseen(fleet: &Fleet) -> Option<&str> {
        let gaps = [
            fleet.daemon_sets.gap(),
            fleet.plain_deployments.gap(),
            fleet.plain_sets.gap(),
            fleet.plain_pods.gap(),
        ];
        gaps.into_iter().flatten().next()
    }
}
