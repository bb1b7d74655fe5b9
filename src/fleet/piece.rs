//! A fleet taken apart: what has changed in it, and putting some of it together again.

use std::sync::Arc;

use super::cache::Fleet;
use super::node::Node;
use super::nodes::Nodes;
use super::objects::{Deployment, ReplicaSet};
use super::on_demand::OnDemand;
use super::pod::Pod;
use super::stack::Live;
use super::table::{Difference, Keyed, Table};
use std::collections::BTreeMap;

/// An object of one of the kinds that are at some store. All the other tables are the whole fleet's.
#[derive(Clone)]
pub enum Piece {
    Node(Arc<Node>),
    Deployment(Arc<Deployment>),
    ReplicaSet(Arc<ReplicaSet>),
    Pod(Arc<Pod>),
    StackPod(Arc<Pod>),
    Neighbour(Arc<Pod>),
    StackObject(Arc<Live>),
}

impl Piece {
    pub fn pod(&self) -> Option<&Pod> {
        match self {
            Self::Pod(pod) | Self::StackPod(pod) | Self::Neighbour(pod) => Some(pod),
            _ => None,
        }
    }

    /// Whether they are the very same version of one object.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(a), Self::Node(b)) => Arc::ptr_eq(a, b),
            (Self::Deployment(a), Self::Deployment(b)) => Arc::ptr_eq(a, b),
            (Self::ReplicaSet(a), Self::ReplicaSet(b)) => Arc::ptr_eq(a, b),
            (Self::Pod(a), Self::Pod(b))
            | (Self::StackPod(a), Self::StackPod(b))
            | (Self::Neighbour(a), Self::Neighbour(b)) => Arc::ptr_eq(a, b),
            (Self::StackObject(a), Self::StackObject(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Fleet {
    pub fn without_pieces(&self) -> Self {
        Self {
            nodes: Nodes::default(),
            deployments: Table::default(),
            replica_sets: Table::default(),
            pods: Table::default(),
            neighbours: self.neighbours.emptied(),
            stacks: self.stacks.emptied(),
            clusters: BTreeMap::new(),
            ..self.clone()
        }
    }

    pub fn add_piece(&mut self, piece: Piece) {
        match piece {
            Piece::Node(node) => self.nodes.put(node),
            Piece::Deployment(deployment) => self.deployments.put(deployment),
            Piece::ReplicaSet(set) => self.replica_sets.put(set),
            Piece::Pod(pod) => self.pods.put(pod),
            Piece::StackPod(pod) => self.stacks.pods.put(pod),
            Piece::Neighbour(pod) => self.neighbours.put(pod),
            Piece::StackObject(live) => self.stacks.table_mut(&live.resource).put(live),
        }
    }

    /// Hands over each piece that differs from that of `earlier`.
    pub fn each_changed_piece(&self, earlier: &Self, mut take: impl FnMut(Difference<Piece>)) {
        let take = &mut take;
        compare(&self.nodes, &earlier.nodes, Piece::Node, take);
        compare(
            &self.deployments,
            &earlier.deployments,
            Piece::Deployment,
            take,
        );
        compare(
            &self.replica_sets,
            &earlier.replica_sets,
            Piece::ReplicaSet,
            take,
        );
        compare(&self.pods, &earlier.pods, Piece::Pod, take);
        let (stacks, before) = (&self.stacks, &earlier.stacks);
        compare(
            &loaded(&stacks.pods),
            &loaded(&before.pods),
            Piece::StackPod,
            take,
        );
        compare(
            &loaded(&self.neighbours),
            &loaded(&earlier.neighbours),
            Piece::Neighbour,
            take,
        );
        for (kind, table) in stacks.tables() {
            let before = before.table(kind).map(loaded).unwrap_or_default();
            compare(&loaded(table), &before, Piece::StackObject, take);
        }
    }

    /// Whether the same tables are loaded, and none of those that bear on every store's placement has changed.
    pub fn has_the_surroundings_of(&self, earlier: &Self) -> bool {
        let (stacks, before) = (&self.stacks, &earlier.stacks);
        let is_seen_alike = |(kind, table): (&Arc<_>, &OnDemand<Live>)| {
            before
                .table(kind)
                .is_some_and(|before| before.gap() == table.gap())
        };
        self.neighbours.gap() == earlier.neighbours.gap()
            && self.namespaces.gap() == earlier.namespaces.gap()
            && stacks.pods.gap() == before.pods.gap()
            && stacks.tables().all(is_seen_alike)
            && stacks.storage_classes.same_as(&before.storage_classes)
            && self.kubeconfigs == earlier.kubeconfigs
            && self.limit_ranges.same_as(&earlier.limit_ranges)
            && self.claims.same_as(&earlier.claims)
            && self.disks.same_as(&earlier.disks)
            && self.priority_classes.same_as(&earlier.priority_classes)
    }
}

fn loaded<T: Keyed>(table: &OnDemand<T>) -> Table<T> {
    table.table().cloned().unwrap_or_default()
}

fn compare<T: Keyed>(
    table: &Table<T>,
    earlier: &Table<T>,
    piece: fn(Arc<T>) -> Piece,
    take: &mut impl FnMut(Difference<Piece>),
) {
    for Difference { before, after } in table.differences(earlier) {
        take(Difference {
            before: before.cloned().map(piece),
            after: after.cloned().map(piece),
        });
    }
}
