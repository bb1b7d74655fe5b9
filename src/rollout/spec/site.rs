//! Where a store is. This file and `sites.rs` alone know whether a store is one node, several, or a cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::ids::StoreId;
use crate::fleet::node::Pressure;
use crate::fleet::{ClusterId, Fleet, Labels, Look, Node, NodeGroup, Pod, StoreCluster, Template};
use std::sync::LazyLock;

/// Where one store's objects go: a cluster, a namespace, and the nodes that its pods may use.
#[derive(Clone)]
pub struct Site<'a> {
    pub(super) fleet: &'a Fleet,
    pub(super) namespace: Arc<str>,
    /// The namespace of the rollout's record.
    pub(super) home: Arc<str>,
    pub(super) ground: Ground<'a>,
}

#[derive(Clone)]
pub(super) enum Ground<'a> {
    Node(&'a Node),
    /// The nodes that share a value of the label with this key.
    Group(Arc<str>, &'a NodeGroup),
    Cluster(&'a StoreCluster),
}

impl<'a> Site<'a> {
    /// The name of the store that is here.
    pub fn store(&self) -> &'a str {
        match self.ground {
            Ground::Node(node) => &node.name,
            Ground::Group(_, group) => &group.name,
            Ground::Cluster(cluster) => &cluster.name,
        }
    }

    /// What is known of the cluster that it is in.
    pub fn fleet(&self) -> &'a Fleet {
        static UNKNOWN: LazyLock<Fleet> = LazyLock::new(Fleet::default);
        match self.cluster() {
            Some(cluster) => cluster.look.as_ref().map_or(&UNKNOWN, |look| &look.fleet),
            None => self.fleet,
        }
    }

    /// The cluster that is the store, where stores are clusters.
    pub fn cluster(&self) -> Option<&'a StoreCluster> {
        match self.ground {
            Ground::Cluster(cluster) => Some(cluster),
            Ground::Node(_) | Ground::Group(..) => None,
        }
    }

    pub fn look(&self) -> Option<&'a Look> {
        self.cluster()?.look.as_ref()
    }

    /// Whether it is a cluster that no visit has got through to yet.
    pub fn is_unseen(&self) -> bool {
        self.cluster().is_some_and(|cluster| cluster.look.is_none())
    }

    /// Where writes and questions for it go. It is `None` for the cluster that has the record.
    pub fn cluster_id(&self) -> Option<Arc<ClusterId>> {
        let store = self.cluster()?.name.clone();
        // No cluster has an empty uid, so nothing reaches one that has never been seen.
        let unseen = || {
            Arc::new(ClusterId {
                store,
                uid: String::new(),
            })
        };
        Some(self.look().map_or_else(unseen, |look| Arc::clone(&look.id)))
    }

    /// The time for which what is known of it holds.
    pub fn seen_at(&self, now: Timestamp) -> Timestamp {
        self.look().map_or(now, |look| look.at.min(now))
    }

    /// In a store that is a cluster, it is that of the objects which name none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn home(&self) -> &str {
        &self.home
    }

    /// The node that is the store, where stores are nodes.
    pub fn lone_node(&self) -> Option<&'a Node> {
        match self.ground {
            Ground::Node(node) => Some(node),
            Ground::Group(..) | Ground::Cluster(_) => None,
        }
    }

    fn group(&self) -> Option<&'a NodeGroup> {
        match self.ground {
            Ground::Node(_) => None,
            Ground::Group(_, group) => Some(group),
            Ground::Cluster(_) => Some(&self.look()?.nodes),
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let several = self.group().into_iter().flat_map(|group| &group.nodes);
        self.lone_node().into_iter().chain(several.map(Arc::as_ref))
    }

    pub fn ready_nodes(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.nodes().filter(|node| node.ready)
    }

    /// The node of the store's that a pod is on, or can only go to.
    pub fn node_of(&self, pod: Option<&Pod>) -> Option<&'a Node> {
        let name = pod.and_then(|pod| pod.node.as_deref());
        self.lone_node()
            .or_else(|| self.nodes().find(|node| Some(&*node.name) == name))
    }

    /// The nodes whose state bears on a pod: the one that it is on, or else all that it could go to.
    pub fn nodes_for(&self, pod: Option<&Pod>) -> Vec<&'a Node> {
        match self.node_of(pod) {
            Some(node) => vec![node],
            None => self.ready_nodes().collect(),
        }
    }

    /// A cluster that nobody has tried to reach yet is taken to be.
    pub fn is_online(&self) -> bool {
        match self.cluster().map(|cluster| &cluster.contact) {
            Some(None) => true,
            Some(Some(contact)) if contact.trouble.is_some() => false,
            _ => self.ready_nodes().next().is_some(),
        }
    }

    pub fn offline_since(&self) -> Option<Timestamp> {
        let contact = self.cluster().and_then(|cluster| cluster.contact.as_ref());
        if let Some(contact) = contact.filter(|contact| contact.trouble.is_some()) {
            return Some(contact.since);
        }
        let last_change = self.nodes().filter_map(|node| node.since).max();
        last_change.filter(|_| !self.is_online())
    }

    pub fn is_cordoned(&self) -> bool {
        self.nodes().any(|node| node.cordoned)
    }

    pub fn pressure(&self) -> Option<Pressure> {
        self.nodes().find_map(|node| node.pressure)
    }

    pub fn labels(&self) -> &'a Labels {
        self.pairs(|node| &node.labels, |group| &group.labels)
    }

    pub fn annotations(&self) -> &'a Labels {
        self.pairs(|node| &node.annotations, |group| &group.annotations)
    }

    /// Those of the kubelet, the kernel and the runtime.
    pub fn versions(&self) -> &'a Labels {
        self.pairs(|node| &node.versions, |group| &group.versions)
    }

    fn pairs(
        &self,
        of_node: fn(&Node) -> &Labels,
        of_group: fn(&NodeGroup) -> &Labels,
    ) -> &'a Labels {
        static UNKNOWN: LazyLock<NodeGroup> = LazyLock::new(NodeGroup::default);
        match self.lone_node() {
            Some(node) => of_node(node),
            None => of_group(self.group().unwrap_or(&UNKNOWN)),
        }
    }

    /// Whether rollwave keeps its pods to some of their cluster's nodes.
    pub fn pins_pods(&self) -> bool {
        self.cluster().is_none()
    }

    /// Keeps a template's pods to this site.
    pub fn pin(&self, template: &mut Template) {
        match &self.ground {
            Ground::Cluster(_) => {}
            Ground::Node(node) => template.pin(&node.name),
            Ground::Group(key, _) => {
                let spellings: BTreeSet<&str> = self
                    .nodes()
                    .filter_map(|node| node.labels.get(key))
                    .collect();
                template.pin_by_label(key, &spellings);
            }
        }
    }
}

impl From<&Site<'_>> for StoreId {
    fn from(site: &Site) -> Self {
        site.store().into()
    }
}
