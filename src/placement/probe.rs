//! One pod, ready to be tried against any node of a scene.

use std::collections::HashMap;
use std::rc::Rc;

use super::admission;
use super::filters::attempt::{Attempt, stays};
use super::filters::census::remove_one;
use super::filters::list::Filters;
use super::filters::pod_affinity::{affinity_terms, anti_affinity_terms};
use super::filters::{node_affinity, taints};
use super::priority::Priority;
use super::reason::Reason;
use super::scene::Scene;
use crate::fleet::{Meta, Needs, Node, Pod};

/// Whether the node's labels and taints allow the pod at all.
pub fn allows(needs: &Needs, node: &Node) -> bool {
    node_affinity::selects(needs, node) && taints::allow(needs, node)
}

#[derive(Clone)]
pub struct Probe<'a> {
    pub(super) scene: Scene<'a>,
    /// The pod as the API server admits it.
    pub(super) needs: Rc<Needs>,
    pub(super) priority: Priority,
    /// Whether a namespace selector that only excludes was taken for every namespace.
    pub(super) has_widened_selector: bool,
    filters: Filters<'a>,
    /// Pods that the scene lacks, by node.
    added: HashMap<&'a str, Vec<&'a Pod>>,
    is_pinned: bool,
}

impl<'a> Probe<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let mut terms = affinity_terms(needs)
            .iter()
            .chain(anti_affinity_terms(needs));
        let admitted = admission::admit(needs, scene.fleet);
        Self {
            scene: scene.clone(),
            priority: Priority::of(&admitted.spec.priority_class_name, scene.fleet),
            has_widened_selector: terms.any(admission::only_excludes_namespaces),
            filters: Filters::new(scene, &admitted),
            needs: Rc::new(admitted),
            added: HashMap::new(),
            is_pinned: false,
        }
    }

    /// Takes the pod to be pinned to whichever node it is tried against.
    pub fn pinned(self) -> Self {
        Self {
            is_pinned: true,
            ..self
        }
    }

    /// Every reason why the pod does not fit the node once the `leaving` pods, which are on it, are gone.
    pub fn check(&self, node: &Node, leaving: &[&Pod]) -> Vec<Reason> {
        self.filters.check(&Attempt {
            scene: &self.scene,
            needs: &self.needs,
            node,
            residents: &self.residents(node, leaving),
            leaving,
            is_pinned: self.is_pinned,
        })
    }

    /// Whether a rule of the pod's own makes its fit on one node depend on what runs on others.
    pub fn looks_at_other_nodes(&self) -> bool {
        self.filters.look_at_other_nodes()
    }

    /// Anti-affinity is asked first, because putting its reasons into words is slow.
    pub(super) fn fits(&self, node: &Node) -> bool {
        !self.filters.pod_affinity.repels(node) && self.check(node, &[]).is_empty()
    }

    /// Whether a spread turns a replica down here, and so on every node in the same domains.
    pub(super) fn is_skewed(&self, node: &Node) -> bool {
        self.filters.topology_spread.is_skewed(&self.needs, node)
    }

    pub(super) fn is_allowed_on(&self, node: &Node) -> bool {
        allows(&self.needs, node)
    }

    pub(super) fn allowed_nodes(&self) -> Vec<&'a Node> {
        let nodes = self.scene.fleet.nodes.iter();
        nodes.filter(|node| self.is_allowed_on(node)).collect()
    }

    pub(super) fn residents(&self, node: &Node, leaving: &[&Pod]) -> Vec<&'a Pod> {
        let added = self.added.get(node.name.as_str()).into_iter().flatten();
        let all = self.scene.pods_on(node).iter().chain(added).copied();
        all.filter(|pod| stays(pod, leaving)).collect()
    }

    /// The pod as it would be once it is placed.
    pub(super) fn replica(&self) -> Pod {
        let needs = &self.needs;
        let mut footprint = needs.footprint.clone();
        // No replica preempts another.
        footprint.priority = i32::MAX;
        Pod {
            meta: Meta {
                name: "(a replica)".to_owned(),
                namespace: needs.namespace.clone(),
                labels: needs.labels.clone(),
                ..Meta::default()
            },
            footprint: footprint.into(),
            claims: needs.spec.claims().map(str::to_owned).collect(),
            repels: anti_affinity_terms(needs).into(),
            ..Pod::default()
        }
    }

    pub(super) fn add(&mut self, pod: &'a Pod, node: &'a Node) {
        self.added.entry(&node.name).or_default().push(pod);
        self.filters.add(&self.scene, &self.needs, pod, node);
    }

    pub(super) fn remove(&mut self, pod: &Pod, node: &Node) {
        if let Some(pods) = self.added.get_mut(node.name.as_str()) {
            remove_one(pods, pod);
        }
        self.filters.remove(pod, node);
    }

    /// The pods of a lost node stay terminating, so only a spread stops counting them.
    pub(super) fn lose(&mut self, nodes: &[&'a Node]) {
        if self.filters.topology_spread.is_empty() {
            return;
        }
        let lost: Vec<_> = nodes
            .iter()
            .map(|node| (*node, self.residents(node, &[])))
            .collect();
        self.filters.topology_spread.lose(&self.needs, &lost);
    }
}
