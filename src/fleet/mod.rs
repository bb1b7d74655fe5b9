//! Plain, slim data about a cluster. Nothing here does I/O or reads a clock.

pub mod labels;
pub mod needs;
pub mod node;
pub mod objects;
pub mod pod;
pub mod quantity;
pub mod selector;
pub mod spec;
mod table;
pub mod template;
pub mod text;
pub mod write;

pub use labels::Labels;
pub use needs::Needs;
pub use node::Node;
pub use objects::{Blob, Deployment, Lease, Meta, ReplicaSet, Stamp};
pub use pod::Pod;
pub use selector::Selector;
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

    /// Whether the cluster has answered, with the table or with a refusal.
    pub fn answered(&self) -> bool {
        !matches!(self, Self::NotLoaded)
    }

    fn apply(&mut self, change: Change<T>) {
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
        }
    }
}
