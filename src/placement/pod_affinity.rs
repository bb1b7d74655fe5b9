//! Required affinity and anti-affinity between pods. Terminating pods count.

use super::census::{Census, stays};
use super::reason::{Reason, pod_name};
use super::scene::Scene;
use crate::fleet::spec::PodTerm;
use crate::fleet::{Needs, Node, Pod};

#[derive(Clone)]
pub struct Between<'a> {
    /// For each affinity term, the pods that match all of them at once.
    attracted: Vec<Census<'a>>,
    /// For each anti-affinity term.
    repelled: Vec<Census<'a>>,
    /// For each topology key, the pods whose own anti-affinity matches the new pod.
    repelling: Vec<Census<'a>>,
}

impl<'a> Between<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let censuses = |terms: &[PodTerm]| {
            terms
                .iter()
                .map(|term| Census::new(&term.topology_key))
                .collect::<Vec<_>>()
        };
        let affinity = &needs.spec.affinity;
        let mut between = Self {
            attracted: censuses(&affinity.pod_affinity.required),
            repelled: censuses(&affinity.pod_anti_affinity.required),
            repelling: Vec::new(),
        };
        if between.attracted.is_empty() && between.repelled.is_empty() {
            let placed = scene
                .repellers
                .iter()
                .filter_map(|pod| Some((*pod, scene.fleet.nodes.get(pod.node.as_ref()?)?)));
            placed.for_each(|(pod, node)| between.add(scene, needs, pod, node));
        } else {
            scene
                .placed()
                .for_each(|(pod, node)| between.add(scene, needs, pod, node));
        }
        between
    }

    pub fn add(&mut self, scene: &Scene, needs: &Needs, pod: &'a Pod, node: &'a Node) {
        let affinity = &needs.spec.affinity;
        let selected = |term| {
            scene.selects(
                term,
                &needs.namespace,
                &pod.meta.labels,
                &pod.meta.namespace,
            )
        };
        if affinity.pod_affinity.required.iter().all(selected) {
            self.attracted
                .iter_mut()
                .for_each(|census| census.add(pod, node));
        }
        for (term, census) in affinity
            .pod_anti_affinity
            .required
            .iter()
            .zip(&mut self.repelled)
        {
            if selected(term) {
                census.add(pod, node);
            }
        }
        let mut keys: Vec<&str> = repelling(scene, pod, needs)
            .map(|term| term.topology_key.as_str())
            .collect();
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            if self.repelling.iter().all(|census| census.key != key) {
                self.repelling.push(Census::new(key));
            }
            self.repelling
                .iter_mut()
                .filter(|census| census.key == key)
                .for_each(|census| census.add(pod, node));
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        let all = self
            .attracted
            .iter_mut()
            .chain(&mut self.repelled)
            .chain(&mut self.repelling);
        all.for_each(|census| census.remove(pod, node));
    }

    pub fn is_repelled(&self, node: &Node) -> bool {
        self.repelled
            .iter()
            .chain(&self.repelling)
            .any(|census| census.size(node) > 0)
    }

    pub fn check(
        &self,
        scene: &Scene,
        needs: &Needs,
        node: &Node,
        leaving: &[&Pod],
        reasons: &mut Vec<Reason>,
    ) {
        let (wanted, shunned) = (
            &needs.spec.affinity.pod_affinity.required,
            &needs.spec.affinity.pod_anti_affinity.required,
        );
        // The first pod of a kind that keeps together has nobody to join.
        let is_first = || {
            wanted
                .iter()
                .all(|term| scene.selects(term, &needs.namespace, &needs.labels, &needs.namespace))
                && !self
                    .attracted
                    .iter()
                    .flat_map(|census| census.domains.values())
                    .flatten()
                    .any(|pod| stays(pod, leaving))
        };
        for (term, census) in wanted.iter().zip(&self.attracted) {
            if node.labels.get(&census.key).is_none() {
                reasons.push(Reason::NoDomain {
                    rule: "pod affinity",
                    key: census.key.clone(),
                });
            } else if census.near(node, leaving).next().is_none() && !is_first() {
                let selector = wanted
                    .iter()
                    .map(describe)
                    .collect::<Vec<_>>()
                    .join(" and ");
                let selector = if wanted.len() > 1 {
                    selector
                } else {
                    describe(term)
                };
                reasons.push(Reason::Alone {
                    selector,
                    domain: census.domain(node),
                });
            }
        }
        let mut named = Vec::new();
        for (term, census) in shunned.iter().zip(&self.repelled) {
            if let Some(pod) = census.near(node, leaving).next() {
                reasons.push(Reason::Shuns {
                    selector: describe(term),
                    pod: pod_name(pod),
                    domain: census.domain(node),
                });
                named.push((&census.key, &pod.meta.uid));
            }
        }
        for census in &self.repelling {
            // Two replicas that shun each other are one reason.
            if let Some(pod) = census
                .near(node, leaving)
                .find(|pod| !named.contains(&(&census.key, &pod.meta.uid)))
            {
                let term =
                    repelling(scene, pod, needs).find(|term| term.topology_key == census.key);
                let selector = term.map(describe).unwrap_or_default();
                reasons.push(Reason::Shunned {
                    selector,
                    pod: pod_name(pod),
                    domain: census.domain(node),
                });
            }
        }
    }
}

fn repelling<'a>(
    scene: &'a Scene,
    pod: &'a Pod,
    needs: &'a Needs,
) -> impl Iterator<Item = &'a PodTerm> {
    pod.repels
        .iter()
        .filter(|term| scene.selects(term, &pod.meta.namespace, &needs.labels, &needs.namespace))
}

fn describe(term: &PodTerm) -> String {
    let labels = term
        .label_selector
        .as_ref()
        .map_or_else(|| "no selector".to_owned(), ToString::to_string);
    let mut words = if labels.is_empty() {
        "any labels".to_owned()
    } else {
        labels
    };
    let by_labels = term.namespace_selector.iter().map(ToString::to_string);
    let by_labels = by_labels.map(|labels| {
        if labels.is_empty() {
            "any".to_owned()
        } else {
            format!("with {labels}")
        }
    });
    let scope: Vec<_> = term.namespaces.iter().cloned().chain(by_labels).collect();
    if !scope.is_empty() {
        words += &format!(" (namespace: {})", scope.join(" or "));
    }
    words
}
