//! What each store has in the cluster, found by ownership.

use std::collections::HashMap;

use super::adoption::{self, Lender, Lent};
use super::names;
use super::record::{Order, Record};
use crate::fleet::{Deployment, Fleet, Meta, Node, Pod, ReplicaSet, Stamp};

pub struct Sites<'a> {
    fleet: &'a Fleet,
    sets: HashMap<&'a str, Vec<&'a ReplicaSet>>,
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    /// The pods that fetch images, by name.
    pullers: HashMap<&'a str, &'a Pod>,
    lender: Option<Lender<'a>>,
}

/// A store's node, its Deployment, and the Deployment's ReplicaSets with their pods.
#[derive(Clone, Default)]
pub struct Site<'a> {
    pub node: Option<&'a Node>,
    pub deployment: Option<&'a Deployment>,
    /// The Deployment's stamp, if it is this record's.
    pub stamp: Option<&'a Stamp>,
    pub sets: Vec<&'a ReplicaSet>,
    pub pods: Vec<&'a Pod>,
    /// The ReplicaSet that the controller chose for the last stamped write, once it has.
    pub current: Option<&'a ReplicaSet>,
    /// While the rollout has an adopted workload. Its pods are among `pods` too.
    pub lent: Option<Lent<'a>>,
}

fn by_owner<'a, T>(
    items: impl Iterator<Item = &'a T>,
    meta: fn(&T) -> &Meta,
) -> HashMap<&'a str, Vec<&'a T>> {
    let mut owned: HashMap<_, Vec<_>> = HashMap::new();
    for item in items {
        if let Some(owner) = &meta(item).owner {
            owned.entry(owner.uid.as_str()).or_default().push(item);
        }
    }
    owned
}

impl<'a> Sites<'a> {
    pub fn new(record: &Record, fleet: &'a Fleet) -> Self {
        Self {
            lender: Lender::new(record, fleet),
            fleet,
            sets: by_owner(fleet.replica_sets.iter(), |set| &set.meta),
            pods: by_owner(fleet.pods.iter(), |pod| &pod.meta),
            pullers: fleet
                .pods
                .iter()
                .filter(|pod| pod.meta.owner.is_none())
                .map(|pod| (pod.meta.name.as_str(), pod))
                .collect(),
        }
    }

    pub fn pull_pod(&self, name: &str) -> Option<&'a Pod> {
        self.pullers.get(name).copied()
    }

    pub fn of(&self, record: &Record, store: &str) -> Site<'a> {
        let node = self.fleet.nodes.get(store);
        let lent = self.lender.as_ref().map(|lender| lender.of(store));
        let mut pods = lent
            .as_ref()
            .map(|lent| lent.pods.clone())
            .unwrap_or_default();
        let found = self
            .fleet
            .deployments
            .get(&names::deployment(&record.name, store));
        let Some(deployment) = found.filter(|deployment| !deployment.meta.deleting) else {
            return Site {
                node,
                pods,
                lent,
                ..Site::default()
            };
        };
        let sets = self
            .sets
            .get(deployment.meta.uid.as_str())
            .cloned()
            .unwrap_or_default();
        pods.extend(
            sets.iter()
                .filter_map(|set| self.pods.get(set.meta.uid.as_str()))
                .flatten(),
        );
        let current = sets
            .iter()
            .filter(|set| set.stamp == deployment.stamp)
            .max_by_key(|set| set.revision)
            .copied();
        let stamp = deployment
            .stamp
            .as_ref()
            .filter(|stamp| stamp.record == record.id);
        Site {
            node,
            deployment: Some(deployment),
            stamp,
            sets,
            pods,
            current,
            lent,
        }
    }
}

impl<'a> Site<'a> {
    /// For one store. Looking at many this way would index the fleet each time.
    pub fn of(record: &Record, fleet: &'a Fleet, store: &str) -> Self {
        Sites::new(record, fleet).of(record, store)
    }

    /// The adopted workload's side of the store, if an admission sends it there.
    pub fn handed_back(&self, order: &Order) -> Option<&Lent<'a>> {
        self.lent
            .as_ref()
            .filter(|_| order.aim == Some(adoption::RELEASE))
    }

    /// Whether a pod of the store's own Deployment works, as far as its kubelet last said.
    pub fn own_works(&self) -> bool {
        self.sets
            .iter()
            .any(|set| self.live_pods_of(set).any(|pod| pod.worked))
    }

    pub fn is_barred(&self) -> bool {
        self.lent.as_ref().is_some_and(|lent| lent.barred) && self.own_works()
    }

    pub fn is_online(&self) -> bool {
        self.node.is_some_and(|node| node.ready)
    }

    pub fn pods_of(&self, set: &ReplicaSet) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().copied().filter(|pod| owns(set, pod))
    }

    pub fn live_pods_of(&self, set: &ReplicaSet) -> impl Iterator<Item = &'a Pod> {
        self.pods_of(set).filter(|pod| pod.is_live())
    }

    /// The ReplicaSets of other templates that have, or still want, a pod.
    pub fn others(&self) -> impl Iterator<Item = &'a ReplicaSet> {
        let is_other = |set: &&ReplicaSet| {
            self.current
                .is_none_or(|current| current.meta.uid != set.meta.uid)
        };
        self.sets
            .iter()
            .copied()
            .filter(is_other)
            .filter(|set| set.replicas > 0 || self.live_pods_of(set).next().is_some())
    }

    /// The release that a pod belongs to, if this record gave it.
    pub fn release_of(&self, pod: &Pod, record: &Record) -> Option<u32> {
        if self
            .lent
            .iter()
            .flat_map(|lent| &lent.pods)
            .any(|lent| lent.meta.uid == pod.meta.uid)
        {
            return Some(adoption::RELEASE);
        }
        let stamp = self
            .sets
            .iter()
            .find(|set| owns(set, pod))?
            .stamp
            .as_ref()?;
        (stamp.record == record.id).then_some(stamp.release)
    }

    /// The pod that serves the store. While its link is down, that is the last one known to work.
    pub fn serving(&self) -> Option<&'a Pod> {
        let serves = |pod: &&Pod| {
            if self.is_online() {
                pod.is_serving()
            } else {
                !pod.ended && pod.worked
            }
        };
        self.pods
            .iter()
            .copied()
            .filter(serves)
            .max_by_key(|pod| pod.meta.created)
    }
}

fn owns(set: &ReplicaSet, pod: &Pod) -> bool {
    pod.meta
        .owner
        .as_ref()
        .is_some_and(|owner| owner.uid == set.meta.uid)
}
