//! Where a store is. This file alone knows that a store is one node, and has that node's name.

use std::sync::Arc;

use super::ids::StoreId;
use super::store_namespace::StoreNamespaces;
use crate::fleet::{Fleet, Labels, Node, Pod, Template, text};

/// Where one store's objects go: a namespace, and the node that its pods may use.
#[derive(Clone)]
pub struct Site<'a> {
    namespace: Arc<str>,
    /// The namespace of the rollout's record.
    home: Arc<str>,
    node: &'a Node,
}

impl<'a> Site<'a> {
    /// The name of the store that is here.
    pub fn store(&self) -> &'a str {
        &self.node.name
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn home(&self) -> &str {
        &self.home
    }

    /// For the rules that are about a machine: scheduling, reboots and pressure.
    pub fn node(&self) -> &'a Node {
        self.node
    }

    pub fn is_online(&self) -> bool {
        self.node.ready
    }

    pub fn labels(&self) -> &'a Labels {
        &self.node.labels
    }

    pub fn annotations(&self) -> &'a Labels {
        &self.node.annotations
    }

    /// Keeps a template's pods to this site.
    pub fn pin(&self, template: &mut Template) {
        template.pin(&self.node.name);
    }
}

/// The sites that a cluster offers to one rollout.
#[derive(Clone)]
pub struct Sites<'a> {
    fleet: &'a Fleet,
    home: Arc<str>,
    store_namespaces: Option<StoreNamespaces>,
}

impl<'a> Sites<'a> {
    pub fn new(fleet: &'a Fleet, namespace: &str) -> Self {
        Self {
            fleet,
            home: namespace.into(),
            store_namespaces: None,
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
        self.fleet.nodes.get(store).map(|node| self.on(node))
    }

    /// The name of the store where a pod has been scheduled, even if that store is gone.
    pub fn store_of(pod: &Pod) -> Option<&str> {
        pod.node.as_deref()
    }

    /// The site where a pod has been scheduled.
    pub fn of_pod(&self, pod: &Pod) -> Option<Site<'a>> {
        self.of(Self::store_of(pod)?)
    }

    /// Every site, also those that the rollout leaves out.
    pub fn iter(&self) -> impl Iterator<Item = Site<'a>> {
        self.fleet.nodes.iter().map(|node| self.on(node))
    }

    /// The sites for which `wanted` holds, in natural name order.
    pub fn sorted(&self, wanted: impl Fn(&Site) -> bool) -> Vec<Site<'a>> {
        let mut sites: Vec<Site> = self.iter().filter(|site| wanted(site)).collect();
        sites.sort_by(|a, b| text::natural(a.store(), b.store()));
        sites
    }

    fn on(&self, node: &'a Node) -> Site<'a> {
        let namespace = match &self.store_namespaces {
            Some(namespaces) => namespaces.of(&node.name).into(),
            None => Arc::clone(&self.home),
        };
        Site {
            namespace,
            home: Arc::clone(&self.home),
            node,
        }
    }
}

impl From<&Site<'_>> for StoreId {
    fn from(site: &Site) -> Self {
        site.store().into()
    }
}
