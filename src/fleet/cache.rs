//! The copy of the cluster that the watches keep up to date.

use super::contact::{Contact, Trial};
use super::kind::Kind;
use super::kubeconfigs::Kubeconfigs;
use super::node::Node;
use super::node_group::NodeGroup;
use super::nodes::Nodes;
use super::objects::{Blob, ClusterId, Deployment, Lease, ReplicaSet};
use super::on_demand::OnDemand;
use super::plain_workload::PlainWorkload;
use super::pod::Pod;
use super::stack::{ApiResource, Live, Stacks, StorageClass};
use super::surroundings::{Claim, Disk, LimitRange, Namespace, PriorityClass};
use super::table::{Change, Table};
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Everything that is being watched. Cloning shares the tables.
#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub nodes: Nodes,
    pub deployments: Table<Deployment>,
    pub replica_sets: Table<ReplicaSet>,
    pub pods: Table<Pod>,
    pub records: Table<Blob>,
    pub leases: Table<Lease>,
    /// The pods of all namespaces, which only a preview or a driver asks for.
    pub neighbours: OnDemand<Pod>,
    pub namespaces: OnDemand<Namespace>,
    pub limit_ranges: OnDemand<LimitRange>,
    pub claims: OnDemand<Claim>,
    pub disks: OnDemand<Disk>,
    pub priority_classes: OnDemand<PriorityClass>,
    /// The namespace's workloads that belong to no rollout.
    pub plain_deployments: OnDemand<PlainWorkload>,
    pub daemon_sets: OnDemand<PlainWorkload>,
    pub plain_sets: OnDemand<PlainWorkload>,
    pub plain_pods: OnDemand<Pod>,
    pub stacks: Stacks,
    /// By rollout, the stores that are whole clusters.
    pub clusters: BTreeMap<String, Table<StoreCluster>>,
    /// They are listed once a rollout has stores that are clusters.
    pub kubeconfigs: Option<Arc<Kubeconfigs>>,
}

/// A store that is a whole cluster. It is not watched like the rest, but visited.
#[derive(Clone, Debug, Default)]
pub struct StoreCluster {
    pub name: String,
    pub contact: Option<Contact>,
    /// What the last visit that succeeded has found.
    pub look: Option<Look>,
    /// Whether the record's cluster lacks this news.
    pub is_unstored: bool,
}

#[derive(Clone, Debug)]
pub struct Look {
    pub id: Arc<ClusterId>,
    /// When the visit began, by the clock of the record's cluster. The look shows all that was done before.
    pub at: Timestamp,
    /// The same for the last visit that read more than the pods and the nodes.
    pub whole_at: Timestamp,
    /// That of its API server.
    pub version: Arc<str>,
    pub fleet: Arc<Fleet>,
    pub nodes: Arc<NodeGroup>,
    /// The objects that have the name of one of the stack's, and are not the rollout's.
    pub existing: Arc<[Live]>,
    pub trial: Option<Trial>,
}

/// What a watch reports: a change to one of the tables.
#[derive(Clone, Debug)]
pub enum Event {
    Node(Change<Node>),
    Deployment(Change<Deployment>),
    ReplicaSet(Change<ReplicaSet>),
    Pod(Change<Pod>),
    Record(Change<Blob>),
    Lease(Change<Lease>),
    Neighbour(Change<Pod>),
    Namespace(Change<Namespace>),
    LimitRange(Change<LimitRange>),
    Claim(Change<Claim>),
    Disk(Change<Disk>),
    PriorityClass(Change<PriorityClass>),
    PlainDeployment(Change<PlainWorkload>),
    DaemonSet(Change<PlainWorkload>),
    PlainSet(Change<PlainWorkload>),
    PlainPod(Change<Pod>),
    StackObject(Arc<ApiResource>, Change<Live>),
    StackPod(Change<Pod>),
    StorageClass(Change<StorageClass>),
    Kubeconfigs(Arc<Kubeconfigs>),
}

impl Fleet {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Node(change) => self.nodes.apply(change),
            Event::Deployment(change) => self.deployments.apply(change),
            Event::ReplicaSet(change) => self.replica_sets.apply(change),
            Event::Pod(change) => self.pods.apply(change),
            Event::Record(change) => self.records.apply(change),
            Event::Lease(change) => self.leases.apply(change),
            Event::Neighbour(change) => self.neighbours.apply(change),
            Event::Namespace(change) => self.namespaces.apply(change),
            Event::LimitRange(change) => self.limit_ranges.apply(change),
            Event::Claim(change) => self.claims.apply(change),
            Event::Disk(change) => self.disks.apply(change),
            Event::PriorityClass(change) => self.priority_classes.apply(change),
            Event::PlainDeployment(change) => self.plain_deployments.apply(change),
            Event::DaemonSet(change) => self.daemon_sets.apply(change),
            Event::PlainSet(change) => self.plain_sets.apply(change),
            Event::PlainPod(change) => self.plain_pods.apply(change),
            Event::StackObject(resource, change) => self.stacks.table_mut(&resource).apply(change),
            Event::Kubeconfigs(names) => self.kubeconfigs = Some(names),
            Event::StackPod(change) => self.stacks.pods.apply(change),
            Event::StorageClass(change) => self.stacks.storage_classes.apply(change),
        }
    }

    /// Whether the cluster has answered for all that bears on placement.
    pub fn knows_surroundings(&self) -> bool {
        let volumes = self.claims.answered() && self.disks.answered();
        let defaults = self.limit_ranges.answered() && self.priority_classes.answered();
        self.neighbours.answered() && self.namespaces.answered() && defaults && volumes
    }

    pub fn knows_workloads(&self) -> bool {
        self.plain_deployments.answered()
            && self.daemon_sets.answered()
            && self.plain_sets.answered()
            && self.plain_pods.answered()
    }

    /// The pods of the rollouts that are in view, stacks among them.
    pub fn own_pods(&self) -> impl Iterator<Item = &Pod> {
        let of_stacks = self.stacks.pods.iter();
        self.pods
            .iter()
            .chain(of_stacks.filter(|pod| self.pods.get(&pod.meta.uid).is_none()))
    }

    pub fn is_own_pod(&self, pod: &Pod) -> bool {
        self.pods.get(&pod.meta.uid).is_some() || self.stacks.pods.get(&pod.meta.uid).is_some()
    }

    pub fn workload(&self, kind: Kind, name: &str) -> Option<&PlainWorkload> {
        if kind == Kind::DaemonSet {
            self.daemon_sets.get(name)
        } else {
            self.plain_deployments.get(name)
        }
    }
}
