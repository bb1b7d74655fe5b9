//! One pod, ready to be tried against any node of a scene.

use std::collections::HashMap;
use std::rc::Rc;

use super::census::{forget, stays};
use super::pod_affinity::Between;
use super::preemption::Rank;
use super::spread::{self, Skew};
use super::{Reason, Scene, admission, node_affinity, ports, resources, taints, volumes};
use crate::fleet::{Meta, Needs, Node, Pod};

#[derive(Clone)]
pub struct Probe<'a> {
    pub(super) scene: Scene<'a>,
    pub(super) needs: Rc<Needs>,
    pub(super) rank: Rank,
    between: Between<'a>,
    skews: Vec<Skew<'a>>,
    holders: volumes::Holders<'a>,
    /// Pods that the scene lacks, by node.
    added: HashMap<&'a str, Vec<&'a Pod>>,
    pinned: bool,
    negative_scope: bool,
}

impl<'a> Probe<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let affinity = &needs.spec.affinity;
        let mut terms = affinity
            .pod_affinity
            .required
            .iter()
            .chain(&affinity.pod_anti_affinity.required);
        let negative_scope = terms.any(admission::has_negative_scope);
        let needs = Rc::new(admission::admit(needs, scene.fleet));
        let skews = spread::hard(&needs)
            .map(|rule| Skew::new(scene, &needs, rule))
            .collect();
        let between = Between::new(scene, &needs);
        let holders = volumes::Holders::new(scene, &needs);
        Self {
            scene: scene.clone(),
            rank: Rank::of(&needs.spec.priority_class_name, scene.fleet),
            needs,
            between,
            skews,
            holders,
            added: HashMap::new(),
            pinned: false,
            negative_scope,
        }
    }

    /// For a pod that is pinned to whichever node it is tried against.
    pub fn pinned(self) -> Self {
        Self {
            pinned: true,
            ..self
        }
    }

    /// Every reason why the pod does not fit the node once the `leaving` pods, which are on it, are gone.
    pub fn check(&self, node: &Node, leaving: &[&Pod]) -> Vec<Reason> {
        let (needs, mut reasons) = (&*self.needs, Vec::new());
        let residents = self.residents(node, leaving);
        taints::check(needs, node, &mut reasons);
        node_affinity::check(needs, node, &mut reasons);
        ports::check(needs, &residents, &mut reasons);
        resources::check(needs, node, &residents, &mut reasons);
        volumes::check(needs, self.scene.fleet, node, &mut reasons);
        self.holders.check(leaving, &mut reasons);
        self.skews
            .iter()
            .for_each(|skew| skew.check(needs, node, leaving, self.pinned, &mut reasons));
        self.between
            .check(&self.scene, needs, node, leaving, &mut reasons);
        reasons.dedup();
        reasons
    }

    /// As `check`, but a node that repels the pod is turned down before any reason is put into words.
    pub(super) fn fits(&self, node: &Node) -> bool {
        !self.between.is_repelled(node) && self.check(node, &[]).is_empty()
    }

    /// Whether a spread turns a replica down here, and so on every node in the same domains.
    pub(super) fn is_skewed(&self, node: &Node) -> bool {
        self.skews
            .iter()
            .any(|skew| skew.excess(&self.needs, node, &[], false).is_some())
    }

    /// Whether its labels and taints allow the pod at all.
    pub(super) fn is_open(&self, node: &Node) -> bool {
        node_affinity::selects(&self.needs, node)
            && taints::untolerated(&self.needs, node).next().is_none()
    }

    pub(super) fn residents(&self, node: &Node, leaving: &[&Pod]) -> Vec<&'a Pod> {
        let added = self.added.get(node.name.as_str()).into_iter().flatten();
        self.scene
            .pods_on(node)
            .iter()
            .chain(added)
            .copied()
            .filter(|pod| stays(pod, leaving))
            .collect()
    }

    /// The pod as it would be once it is placed.
    pub(super) fn replica(&self) -> Pod {
        let Needs {
            namespace,
            labels,
            spec,
            mut footprint,
        } = Needs::clone(&self.needs);
        let meta = Meta {
            name: "(a replica)".to_owned(),
            namespace,
            labels,
            ..Meta::default()
        };
        let claims = spec.claims().map(str::to_owned).collect();
        // No replica preempts another.
        footprint.priority = i32::MAX;
        Pod {
            meta,
            footprint,
            claims,
            repels: spec.affinity.pod_anti_affinity.required,
            ..Pod::default()
        }
    }

    pub(super) fn add(&mut self, pod: &'a Pod, node: &'a Node) {
        self.added.entry(&node.name).or_default().push(pod);
        self.holders.add(&self.needs, pod);
        self.between.add(&self.scene, &self.needs, pod, node);
        self.skews
            .iter_mut()
            .for_each(|skew| skew.add(&self.needs, pod, node));
    }

    pub(super) fn remove(&mut self, pod: &Pod, node: &Node) {
        self.added
            .get_mut(node.name.as_str())
            .into_iter()
            .for_each(|pods| forget(pods, pod));
        self.holders.remove(pod);
        self.between.remove(pod, node);
        self.skews
            .iter_mut()
            .for_each(|skew| skew.remove(pod, node));
    }

    /// The pods of a lost node stay terminating, so affinity and anti-affinity still see them.
    pub(super) fn lose(&mut self, nodes: &[&'a Node]) {
        if !self.skews.is_empty() {
            let lost: Vec<_> = nodes
                .iter()
                .map(|node| (*node, self.residents(node, &[])))
                .collect();
            self.skews
                .iter_mut()
                .for_each(|skew| skew.lose(&self.needs, &lost));
        }
    }

    /// What bears on the pod's placement and could not be judged.
    pub fn unchecked(&self) -> Vec<String> {
        let (spec, fleet) = (&self.needs.spec, self.scene.fleet);
        let mut terms = (spec
            .affinity
            .pod_affinity
            .required
            .iter()
            .chain(&spec.affinity.pod_anti_affinity.required))
        .chain(self.scene.repellers.iter().flat_map(|pod| &pod.repels));
        let by_namespace = terms.any(|term| {
            term.namespace_selector
                .as_ref()
                .is_some_and(|selector| !selector.is_empty())
        });
        let own_scheduler = !["", "default-scheduler"].contains(&spec.scheduler_name.as_str());
        let doubts = [
            own_scheduler.then(|| format!("the rules of another scheduler, {}", spec.scheduler_name)),
            (!spec.scheduling_gates.is_empty()).then(|| "scheduling gates, which keep it Pending".to_owned()),
            (!spec.node_name.is_empty()).then(|| "nodeName, which skips the scheduler".to_owned()),
            (!spec.resource_claims.is_empty()).then(|| "resource claims".to_owned()),
            (!spec.runtime_class_name.is_empty()).then(|| "the runtime class's overhead and node selector".to_owned()),
            self.negative_scope.then(|| {
                "a namespace selector that only excludes: Kubernetes 1.34 takes it for every namespace, as shown here, \
                 but your version may not"
                    .to_owned()
            }),
            fleet.neighbours.gap().map(|why| format!("the room, ports and anti-affinity of other pods: {why}")),
            fleet.namespaces.gap().filter(|_| by_namespace).map(|why| format!("namespace selectors: {why}")),
            self.priority_doubt(),
            fleet.limit_ranges.gap().map(|why| format!("a LimitRange's default requests: {why}")),
        ];
        doubts
            .into_iter()
            .flatten()
            .chain(volumes::unchecked(&self.needs, fleet))
            .collect()
    }
}
