//! Required affinity and anti-affinity between pods. Terminating pods count.

use super::attempt::{Attempt, stays};
use super::census::Census;
use crate::fleet::spec::PodTerm;
use crate::fleet::{Needs, Node, Pod, labels};
use crate::placement::reason::{Reason, pod_name};
use crate::placement::scene::Scene;

#[derive(Clone)]
pub struct PodAffinity<'a> {
    /// For each of the new pod's affinity terms, the pods that match all of them at once.
    wanted: Vec<Census<'a>>,
    /// For each of its anti-affinity terms, the pods that match it.
    avoided: Vec<Census<'a>>,
    /// For each topology key, the pods whose own anti-affinity matches the new pod.
    objecting: Vec<Census<'a>>,
}

/// A pod that a reason names already: the topology key, and the pod's uid.
type Named<'a> = (&'a str, &'a str);

impl<'a> PodAffinity<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let census = |term: &PodTerm| Census::new(&term.topology_key);
        let mut filter = Self {
            wanted: affinity_terms(needs).iter().map(census).collect(),
            avoided: anti_affinity_terms(needs).iter().map(census).collect(),
            objecting: Vec::new(),
        };
        let has_terms = !filter.wanted.is_empty() || !filter.avoided.is_empty();
        if has_terms {
            for (pod, node) in scene.placed() {
                filter.add(scene, needs, pod, node);
            }
        } else {
            for pod in scene.with_anti_affinity.iter() {
                if let Some(node) = scene.node_of(pod) {
                    filter.add(scene, needs, pod, node);
                }
            }
        }
        filter
    }

    pub fn check(&self, attempt: &Attempt, reasons: &mut Vec<Reason>) {
        self.check_affinity(attempt, reasons);
        let named = self.check_own_anti_affinity(attempt, reasons);
        self.check_others_anti_affinity(attempt, &named, reasons);
    }

    /// Whether the new pod's own terms count pods beyond the node that it is tried on.
    pub fn looks_at_other_nodes(&self) -> bool {
        let is_wide = |census: &Census| census.key != labels::HOSTNAME;
        !self.wanted.is_empty() || self.avoided.iter().any(is_wide)
    }

    /// Whether anti-affinity, its own or another pod's, keeps the pod off the node.
    pub fn repels(&self, node: &Node) -> bool {
        let mut censuses = self.avoided.iter().chain(&self.objecting);
        censuses.any(|census| !census.near(node).is_empty())
    }

    pub fn add(&mut self, scene: &Scene, needs: &Needs, pod: &'a Pod, node: &'a Node) {
        let selects = |term| scene.selects_pod(term, needs, pod);
        if affinity_terms(needs).iter().all(selects) {
            for census in &mut self.wanted {
                census.add(pod, node);
            }
        }
        for (term, census) in anti_affinity_terms(needs).iter().zip(&mut self.avoided) {
            if selects(term) {
                census.add(pod, node);
            }
        }
        let terms = objections(scene, pod, needs);
        let mut keys: Vec<&str> = terms.map(|term| term.topology_key.as_str()).collect();
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            self.objecting_by(key).add(pod, node);
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        for censuses in [&mut self.wanted, &mut self.avoided, &mut self.objecting] {
            for census in censuses {
                census.remove(pod, node);
            }
        }
    }

    fn objecting_by(&mut self, key: &str) -> &mut Census<'a> {
        let found = self.objecting.iter().position(|census| census.key == key);
        let at = found.unwrap_or(self.objecting.len());
        if found.is_none() {
            self.objecting.push(Census::new(key));
        }
        &mut self.objecting[at]
    }

    fn check_affinity(&self, attempt: &Attempt, reasons: &mut Vec<Reason>) {
        let Attempt { node, leaving, .. } = *attempt;
        for census in &self.wanted {
            if census.domain_of(node).is_none() {
                reasons.push(Reason::NoTopologyLabel {
                    rule: "pod affinity",
                    key: census.key.clone(),
                });
                continue;
            }
            let has_company = census.staying_near(node, leaving).next().is_some();
            if !has_company && !self.is_first_of_its_kind(attempt) {
                let terms: Vec<_> = affinity_terms(attempt.needs).iter().map(describe).collect();
                reasons.push(Reason::NoPodToJoin {
                    selector: terms.join(" and "),
                    domain: census.describe_domain(node),
                });
            }
        }
    }

    /// The first pod of a kind that keeps together has nobody to join, so the scheduler lets it go anywhere.
    fn is_first_of_its_kind(&self, attempt: &Attempt) -> bool {
        let Attempt { scene, needs, .. } = *attempt;
        let terms = affinity_terms(needs);
        if !terms.iter().all(|term| scene.selects_itself(term, needs)) {
            return false;
        }
        let domains = self.wanted.iter().flat_map(|all| all.domains.values());
        !domains.flatten().any(|pod| stays(pod, attempt.leaving))
    }

    fn check_own_anti_affinity(
        &self,
        attempt: &Attempt,
        reasons: &mut Vec<Reason>,
    ) -> Vec<Named<'_>> {
        let Attempt { node, leaving, .. } = *attempt;
        let mut named = Vec::new();
        for (term, census) in anti_affinity_terms(attempt.needs).iter().zip(&self.avoided) {
            if let Some(pod) = census.staying_near(node, leaving).next() {
                reasons.push(Reason::OwnAntiAffinity {
                    selector: describe(term),
                    pod: pod_name(pod),
                    domain: census.describe_domain(node),
                });
                named.push((census.key.as_str(), pod.meta.uid.as_str()));
            }
        }
        named
    }

    /// Two replicas that avoid each other are one reason, so the pods that are `named` are passed over.
    fn check_others_anti_affinity(
        &self,
        attempt: &Attempt,
        named: &[Named],
        reasons: &mut Vec<Reason>,
    ) {
        let Attempt { node, leaving, .. } = *attempt;
        for census in &self.objecting {
            let is_named = |pod: &Pod| named.contains(&(&census.key, &pod.meta.uid));
            let Some(pod) = census
                .staying_near(node, leaving)
                .find(|pod| !is_named(pod))
            else {
                continue;
            };
            let mut terms = objections(attempt.scene, pod, attempt.needs);
            let term = terms.find(|term| term.topology_key == census.key);
            reasons.push(Reason::OthersAntiAffinity {
                selector: term.map(describe).unwrap_or_default(),
                pod: pod_name(pod),
                domain: census.describe_domain(node),
            });
        }
    }
}

pub fn affinity_terms(needs: &Needs) -> &[PodTerm] {
    &needs.spec.affinity.pod_affinity.required
}

pub fn anti_affinity_terms(needs: &Needs) -> &[PodTerm] {
    &needs.spec.affinity.pod_anti_affinity.required
}

/// A running pod's anti-affinity terms that match the new pod.
fn objections<'a>(
    scene: &'a Scene,
    pod: &'a Pod,
    needs: &'a Needs,
) -> impl Iterator<Item = &'a PodTerm> {
    pod.repels
        .iter()
        .filter(|term| scene.selects(term, &pod.meta.namespace, &needs.labels, &needs.namespace))
}

fn describe(term: &PodTerm) -> String {
    let mut labels = match &term.label_selector {
        Some(selector) => selector.to_string(),
        None => "no selector".to_owned(),
    };
    if labels.is_empty() {
        labels = "any labels".to_owned();
    }
    let mut namespaces = term.namespaces.clone();
    if let Some(selector) = &term.namespace_selector {
        if selector.is_empty() {
            namespaces.push("any".to_owned());
        } else {
            namespaces.push(format!("with {selector}"));
        }
    }
    if namespaces.is_empty() {
        return labels;
    }
    format!("{labels} (namespace: {})", namespaces.join(" or "))
}
