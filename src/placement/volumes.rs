//! Claims, and where their bound volumes can be reached.

use super::census::{forget, stays};
use super::reason::pod_name;
use super::{Reason, Scene, node_affinity};
use crate::fleet::selector::{NodeTerms, Operator, Requirement};
use crate::fleet::surroundings::Disk;
use crate::fleet::{Fleet, Needs, Node, Pod, labels};

/// Each of a volume's own topology labels, and the current name of the node's.
const TOPOLOGY: [(&str, &str); 4] = [
    (labels::ZONE, labels::ZONE),
    (labels::LEGACY_ZONE, labels::ZONE),
    (REGION, REGION),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];
const REGION: &str = "topology.kubernetes.io/region";

/// Its ReadWriteOncePod claims.
pub fn exclusive<'a>(needs: &'a Needs, fleet: &'a Fleet) -> impl Iterator<Item = &'a str> {
    needs.spec.claims().filter(|name| {
        fleet
            .claims
            .get(name)
            .is_some_and(|claim| claim.for_one_pod)
    })
}

/// The pods that hold one of those claims, and so keep the new pod off every node. Terminating pods count.
#[derive(Clone)]
pub struct Holders<'a> {
    claims: Vec<String>,
    pods: Vec<&'a Pod>,
}

impl<'a> Holders<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let mut holders = Self {
            claims: exclusive(needs, scene.fleet).map(str::to_owned).collect(),
            pods: Vec::new(),
        };
        if !holders.claims.is_empty() {
            scene.placed().for_each(|(pod, _)| holders.add(needs, pod));
        }
        holders
    }

    pub fn add(&mut self, needs: &Needs, pod: &'a Pod) {
        if self.claims.iter().any(|claim| pod.claims.contains(claim))
            && pod.meta.namespace == needs.namespace
        {
            self.pods.push(pod);
        }
    }

    pub fn remove(&mut self, pod: &Pod) {
        forget(&mut self.pods, pod);
    }

    pub fn check(&self, leaving: &[&Pod], reasons: &mut Vec<Reason>) {
        for claim in &self.claims {
            let holder = self
                .pods
                .iter()
                .find(|pod| pod.claims.contains(claim) && stays(pod, leaving));
            reasons.extend(holder.map(|pod| Reason::ClaimHeld {
                claim: claim.clone(),
                pod: pod_name(pod),
            }));
        }
    }
}

pub fn check(needs: &Needs, fleet: &Fleet, node: &Node, reasons: &mut Vec<Reason>) {
    for name in needs.spec.claims().filter(|_| fleet.claims.gap().is_none()) {
        let mut unusable = |why| {
            reasons.push(Reason::Claim {
                claim: name.to_owned(),
                why,
            })
        };
        match fleet.claims.get(name).map(|claim| {
            (
                claim,
                claim.volume.as_ref().map(|disk| fleet.disks.get(disk)),
            )
        }) {
            None => unusable("does not exist"),
            Some((claim, _)) if claim.meta.deleting => unusable("is being deleted"),
            Some((_, Some(None))) if fleet.disks.gap().is_none() => {
                unusable("is bound to a volume that does not exist")
            }
            Some((_, Some(Some(disk)))) => {
                let unmet =
                    reach(disk, node).filter_map(|terms| node_affinity::unmet(&terms, node));
                reasons.extend(unmet.map(|unmet| Reason::Volume {
                    claim: name.to_owned(),
                    unmet,
                }));
            }
            Some(_) => {}
        }
    }
}

/// What a volume asks of this node, by its affinity and by its labels.
fn reach(disk: &Disk, node: &Node) -> impl Iterator<Item = NodeTerms> {
    // The scheduler shows a volume's affinity the node's labels and not its name, so fields always match.
    let affinity = disk.affinity.clone().filter(|all| {
        all.node_selector_terms
            .iter()
            .all(|term| term.is_empty() || !term.match_expressions.is_empty())
    });
    let affinity = affinity.map(|mut all| {
        all.node_selector_terms
            .iter_mut()
            .for_each(|term| term.match_fields.clear());
        all
    });
    let has_topology = TOPOLOGY
        .iter()
        .any(|(key, _)| node.labels.get(key).is_some());
    let by_label = TOPOLOGY
        .into_iter()
        .filter(move |_| has_topology)
        .filter_map(|(key, current)| {
            let values = disk.meta.labels.get(key)?.split("__");
            let key = if node.labels.get(key).is_some() {
                key
            } else {
                current
            };
            Some(NodeTerms::from(Requirement::new(key, Operator::In, values)))
        });
    affinity.into_iter().chain(by_label)
}

/// The first claim whose volume cannot follow the pod to every one of these nodes.
pub fn tied<'a>(
    needs: &Needs,
    fleet: &Fleet,
    nodes: impl IntoIterator<Item = &'a Node>,
) -> Option<String> {
    nodes.into_iter().find_map(|node| {
        let mut reasons = Vec::new();
        check(needs, fleet, node, &mut reasons);
        reasons.into_iter().find_map(|reason| {
            if let Reason::Volume { claim, .. } = reason {
                Some(claim)
            } else {
                None
            }
        })
    })
}

pub fn unchecked(needs: &Needs, fleet: &Fleet) -> Vec<String> {
    let doubt = |name: &str| {
        let why = match (fleet.claims.gap(), fleet.claims.get(name)) {
            (Some(why), _) => why,
            (_, Some(claim)) if claim.volume.is_none() => "it is not bound yet",
            (_, found) => found.and(fleet.disks.gap())?,
        };
        Some(format!("the claim {name}: {why}"))
    };
    let ephemeral = needs
        .spec
        .volumes
        .iter()
        .filter(|volume| volume.ephemeral.is_some());
    needs
        .spec
        .claims()
        .filter_map(doubt)
        .chain(ephemeral.map(|volume| format!("the ephemeral volume {}", volume.name)))
        .collect()
}
