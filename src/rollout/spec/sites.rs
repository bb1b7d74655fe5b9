//! Finding the sites that one rollout can have.

use std::sync::Arc;

use super::site::{Ground, Site};
use super::store_namespace::StoreNamespaces;
use crate::fleet::{Fleet, Pod, text};
use std::fmt;

/// What a rollout's stores are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreKind {
    Node,
    /// The nodes that share a value of the label with this key.
    Group(Arc<str>),
    Cluster,
}

impl fmt::Display for StoreKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Node => f.write_str("nodes"),
            Self::Cluster => f.write_str("clusters"),
            Self::Group(key) => write!(f, "groups of nodes, by --store-label {key}"),
        }
    }
}

#[derive(Clone)]
pub struct Sites<'a> {
    fleet: &'a Fleet,
    home: Arc<str>,
    rollout: Arc<str>,
    kind: StoreKind,
    store_namespaces: Option<StoreNamespaces>,
}

impl<'a> Sites<'a> {
    /// Each node is one.
    pub fn new(fleet: &'a Fleet, namespace: &str) -> Self {
        Self {
            fleet,
            home: namespace.into(),
            rollout: Arc::default(),
            kind: StoreKind::Node,
            store_namespaces: None,
        }
    }

    pub fn of_rollout(self, rollout: &str, kind: StoreKind) -> Self {
        Self {
            rollout: rollout.into(),
            kind,
            ..self
        }
    }

    /// With these, no store's objects go into the rollout's own namespace.
    pub fn in_namespaces(self, store_namespaces: Option<StoreNamespaces>) -> Self {
        Self {
            store_namespaces,
            ..self
        }
    }

    /// It is `None` for a store that is gone.
    pub fn of(&self, store: &str) -> Option<Site<'a>> {
        let nodes = &self.fleet.nodes;
        let ground = match &self.kind {
            StoreKind::Node => Ground::Node(nodes.get(store)?),
            StoreKind::Cluster => Ground::Cluster(self.fleet.cluster(&self.rollout, store)?),
            StoreKind::Group(key) => {
                Ground::Group(Arc::clone(key), nodes.grouped_by(key).get(store)?)
            }
        };
        Some(self.on(ground))
    }

    /// Where stores are nodes, the name of the one where a pod has been scheduled, even if that store is gone.
    pub fn store_of(pod: &Pod) -> Option<&str> {
        pod.node.as_deref()
    }

    /// The site where a pod has been scheduled.
    pub fn of_pod(&self, pod: &Pod) -> Option<Site<'a>> {
        let node = pod.node.as_deref()?;
        match &self.kind {
            StoreKind::Node => self.of(node),
            StoreKind::Cluster => self.of(&pod.meta.cluster.as_ref()?.store),
            StoreKind::Group(key) => self.of(&self.fleet.nodes.get(node)?.group(key)?),
        }
    }

    /// Every site, also those that the rollout leaves out.
    pub fn iter(&self) -> impl Iterator<Item = Site<'a>> {
        let nodes = &self.fleet.nodes;
        let grounds: Vec<Ground> = match &self.kind {
            StoreKind::Node => nodes.iter().map(Ground::Node).collect(),
            StoreKind::Cluster => self
                .fleet
                .clusters_of(&self.rollout)
                .map(Ground::Cluster)
                .collect(),
            StoreKind::Group(key) => {
                let groups = nodes.grouped_by(key).iter();
                groups
                    .map(|group| Ground::Group(Arc::clone(key), group))
                    .collect()
            }
        };
        grounds.into_iter().map(|ground| self.on(ground))
    }

    /// The sites for which `wanted` holds, in natural name order.
    pub fn sorted(&self, wanted: impl Fn(&Site) -> bool) -> Vec<Site<'a>> {
        let mut sites: Vec<Site> = self.iter().filter(|site| wanted(site)).collect();
        sites.sort_by(|a, b| text::natural(a.store(), b.store()));
        sites
    }

    /// The nodes that belong to no site, as they lack the label that makes one. They are in natural name order.
    pub fn unlabelled_nodes(&self) -> Vec<&'a str> {
        let StoreKind::Group(key) = &self.kind else {
            return Vec::new();
        };
        let mut names: Vec<&str> = self
            .fleet
            .nodes
            .without(key)
            .map(|node| &*node.name)
            .collect();
        names.sort_by(|a, b| text::natural(a, b));
        names
    }

    fn on(&self, ground: Ground<'a>) -> Site<'a> {
        let mut site = Site {
            fleet: self.fleet,
            namespace: Arc::clone(&self.home),
            home: Arc::clone(&self.home),
            ground,
        };
        if let Some(namespaces) = &self.store_namespaces {
            site.namespace = namespaces.of(site.store()).into();
        }
        site
    }
}
