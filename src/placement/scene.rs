//! The pods that are in the way, by node.

use std::collections::HashMap;
use std::rc::Rc;

use crate::fleet::spec::PodTerm;
use crate::fleet::surroundings::Namespace;
use crate::fleet::{Fleet, Labels, Needs, Node, Pod};

/// Cloning shares the index.
#[derive(Clone)]
pub struct Scene<'a> {
    pub fleet: &'a Fleet,
    by_node: Rc<HashMap<&'a str, Vec<&'a Pod>>>,
    /// The few pods that have anti-affinity of their own.
    pub(super) with_anti_affinity: Rc<[&'a Pod]>,
}

impl<'a> Scene<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self::without(fleet, |_| false)
    }

    pub fn without(fleet: &'a Fleet, is_gone: impl Fn(&Pod) -> bool) -> Self {
        // Two watches can be a moment apart, so a pod that both hold is taken from the workload's own.
        let others = fleet.neighbours.iter().filter(|pod| !fleet.is_own_pod(pod));
        let mut by_node: HashMap<&str, Vec<&Pod>> = HashMap::with_capacity(fleet.nodes.len());
        let mut with_anti_affinity = Vec::new();
        for pod in fleet.own_pods().chain(others) {
            if pod.ended || is_gone(pod) {
                continue;
            }
            let Some(node) = &pod.node else {
                continue;
            };
            by_node.entry(node).or_default().push(pod);
            if !pod.repels.is_empty() {
                with_anti_affinity.push(pod);
            }
        }
        Self {
            fleet,
            by_node: by_node.into(),
            with_anti_affinity: with_anti_affinity.into(),
        }
    }

    pub fn pods_on(&self, node: &Node) -> &[&'a Pod] {
        self.by_node
            .get(node.name.as_str())
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn node_of(&self, pod: &Pod) -> Option<&'a Node> {
        self.fleet.nodes.get(pod.node.as_ref()?)
    }

    /// Every pod, with its node.
    pub(super) fn placed(&self) -> impl Iterator<Item = (&'a Pod, &'a Node)> {
        let nodes = self.fleet.nodes.iter();
        nodes.flat_map(|node| self.pods_on(node).iter().map(move |pod| (*pod, node)))
    }

    /// Whether a term of the new pod selects a running one.
    pub(super) fn selects_pod(&self, term: &PodTerm, needs: &Needs, pod: &Pod) -> bool {
        let meta = &pod.meta;
        self.selects(term, &needs.namespace, &meta.labels, &meta.namespace)
    }

    /// Whether a term of the new pod selects that pod itself, and so its other replicas.
    pub(super) fn selects_itself(&self, term: &PodTerm, needs: &Needs) -> bool {
        self.selects(term, &needs.namespace, &needs.labels, &needs.namespace)
    }

    /// Whether a term of a pod in `own_namespace` selects a pod with these labels in `namespace`.
    pub(super) fn selects(
        &self,
        term: &PodTerm,
        own_namespace: &str,
        labels: &Labels,
        namespace: &str,
    ) -> bool {
        let Some(selector) = &term.label_selector else {
            return false;
        };
        selector.matches(labels) && self.covers_namespace(term, own_namespace, namespace)
    }

    fn covers_namespace(&self, term: &PodTerm, own_namespace: &str, namespace: &str) -> bool {
        if term.namespaces.iter().any(|listed| listed == namespace) {
            return true;
        }
        let Some(selector) = &term.namespace_selector else {
            return term.namespaces.is_empty() && namespace == own_namespace;
        };
        match self.fleet.namespaces.get(namespace) {
            Some(found) => selector.matches(&found.meta.labels),
            None => selector.matches(&Namespace::known_labels(namespace)),
        }
    }
}
