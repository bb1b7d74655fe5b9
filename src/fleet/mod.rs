//! Plain, slim data about a cluster. Nothing here does I/O or reads a clock.

pub mod labels;
pub mod metrics;
pub mod needs;
pub mod node;
pub mod objects;
mod plain_workload;
pub mod pod;
pub mod quantity;
pub mod selector;
pub mod spec;
pub mod surroundings;
mod table;
pub mod template;
pub mod text;
pub mod write;

pub use labels::Labels;
pub use needs::Needs;
pub use node::Node;
pub use objects::{Blob, Deployment, Lease, Meta, ReplicaSet, Stamp};
pub use plain_workload::{Pace, PlainWorkload};
pub use pod::Pod;
pub use selector::Selector;
use surroundings::{Claim, Disk, LimitRange, Namespace, PriorityClass};
pub use table::{Change, Table};
pub use template::Template;
pub use write::Write;

/// Everything that is being watched. Cloning shares the tables.
#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub nodes: Table<Node>,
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
}

/// A table that is loaded when something needs it, and that may be out of the user's reach.
#[derive(Clone, Debug, Default)]
pub enum OnDemand<T> {
    #[default]
    NotLoaded,
    /// As much as the user may see, and why that is not all.
    Partial(Table<T>, String),
    Loaded(Table<T>),
}

impl<T: table::Keyed> OnDemand<T> {
    pub fn table(&self) -> Option<&Table<T>> {
        match self {
            Self::Loaded(table) | Self::Partial(table, _) => Some(table),
            Self::NotLoaded => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.table().into_iter().flat_map(Table::iter)
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        self.table()?.get(key)
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.table()
            .zip(other.table())
            .map_or(self.answered() == other.answered(), |(mine, theirs)| {
                mine.same_as(theirs)
            })
    }

    /// Why it is not all there.
    pub fn gap(&self) -> Option<&str> {
        match self {
            Self::Loaded(_) => None,
            Self::NotLoaded => Some("still loading"),
            Self::Partial(_, why) => Some(why),
        }
    }

    pub fn deny(&mut self, why: String) {
        *self = Self::Partial(Table::default(), why);
    }

    /// Whether the cluster has answered, with the table or with a refusal.
    pub fn answered(&self) -> bool {
        !matches!(self, Self::NotLoaded)
    }

    pub fn apply(&mut self, change: Change<T>) {
        if let Self::Loaded(table) | Self::Partial(table, _) = self {
            table.apply(change);
        } else if let Change::Listed(all) = change {
            *self = Self::Loaded(all.into_iter().collect());
        }
    }
}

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

    pub fn workload(&self, kind: write::Kind, name: &str) -> Option<&PlainWorkload> {
        if kind == write::Kind::DaemonSet {
            self.daemon_sets.get(name)
        } else {
            self.plain_deployments.get(name)
        }
    }
}
