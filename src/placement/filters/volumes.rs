//! Claims, and where their bound volumes can be reached.

use super::attempt::Attempt;
use super::node_affinity;
use crate::fleet::selector::{NodeTerms, Operator, Requirement};
use crate::fleet::surroundings::Disk;
use crate::fleet::{Fleet, Needs, Node, labels};
use crate::placement::reason::{Reason, Unmet};

/// Each topology label that a volume may have, with that label's current name.
const TOPOLOGY: [(&str, &str); 4] = [
    (labels::ZONE, labels::ZONE),
    (labels::LEGACY_ZONE, labels::ZONE),
    (REGION, REGION),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];
const REGION: &str = "topology.kubernetes.io/region";

enum Binding<'a> {
    Bound(&'a Disk),
    /// No node will do, for this reason.
    Unusable(&'static str),
    /// The claim is not bound yet, or it or its volume could not be read.
    Unknown,
}

pub fn check(attempt: &Attempt, reasons: &mut Vec<Reason>) {
    for claim in attempt.needs.spec.claims() {
        match binding(claim, attempt.scene.fleet) {
            Binding::Bound(disk) => {
                for unmet in unmet(disk, attempt.node) {
                    reasons.push(Reason::VolumeOutOfReach {
                        claim: claim.to_owned(),
                        unmet,
                    });
                }
            }
            Binding::Unusable(why) => reasons.push(Reason::ClaimUnusable {
                claim: claim.to_owned(),
                why: why.into(),
            }),
            Binding::Unknown => {}
        }
    }
}

fn binding<'a>(claim: &str, fleet: &'a Fleet) -> Binding<'a> {
    if fleet.claims.gap().is_some() {
        return Binding::Unknown;
    }
    let Some(claim) = fleet.claims.get(claim) else {
        return Binding::Unusable("does not exist");
    };
    if claim.meta.deleting {
        return Binding::Unusable("is being deleted");
    }
    let Some(volume) = &claim.volume else {
        return Binding::Unknown;
    };
    if let Some(disk) = fleet.disks.get(volume) {
        return Binding::Bound(disk);
    }
    if fleet.disks.gap().is_some() {
        return Binding::Unknown;
    }
    Binding::Unusable("is bound to a volume that does not exist")
}

/// What the node lacks, for each demand of the volume that it does not meet.
pub fn unmet(disk: &Disk, node: &Node) -> impl Iterator<Item = Vec<Vec<Unmet>>> {
    let demands = affinity(disk).into_iter().chain(topology(disk, node));
    demands.filter_map(|terms| node_affinity::unmet(&terms, node))
}

/// The scheduler shows a volume's affinity the node's labels and not its name, so fields always match.
fn affinity(disk: &Disk) -> Option<NodeTerms> {
    let mut affinity = disk.affinity.clone()?;
    for term in &mut affinity.node_selector_terms {
        let has_only_fields = !term.is_empty() && term.match_expressions.is_empty();
        if has_only_fields {
            return None;
        }
        term.match_fields.clear();
    }
    Some(affinity)
}

/// What a volume's zone and region labels ask of a node. They ask nothing of a node that has no such label at all.
fn topology(disk: &Disk, node: &Node) -> Vec<NodeTerms> {
    let node_has = |key: &str| node.labels.get(key).is_some();
    if !TOPOLOGY.iter().any(|(key, _)| node_has(key)) {
        return Vec::new();
    }
    let mut demands = Vec::new();
    for (key, current_key) in TOPOLOGY {
        if let Some(values) = disk.meta.labels.get(key) {
            let key = if node_has(key) { key } else { current_key };
            demands.push(Requirement::new(key, Operator::In, values.split("__")).into());
        }
    }
    demands
}

/// The first of the pod's claims whose volume the node cannot reach.
pub fn out_of_reach<'a>(needs: &'a Needs, fleet: &Fleet, node: &Node) -> Option<&'a str> {
    let mut claims = needs.spec.claims();
    claims.find(|claim| match binding(claim, fleet) {
        Binding::Bound(disk) => unmet(disk, node).next().is_some(),
        Binding::Unusable(_) | Binding::Unknown => false,
    })
}

/// The pod's volumes that could not be judged.
pub fn unchecked(needs: &Needs, fleet: &Fleet) -> Vec<String> {
    let mut doubts = Vec::new();
    for claim in needs.spec.claims() {
        if let Some(why) = why_unchecked(claim, fleet) {
            doubts.push(format!("the claim {claim}: {why}"));
        }
    }
    for volume in &needs.spec.volumes {
        if volume.ephemeral.is_some() {
            doubts.push(format!("the ephemeral volume {}", volume.name));
        }
    }
    doubts
}

fn why_unchecked<'a>(claim: &str, fleet: &'a Fleet) -> Option<&'a str> {
    if let Some(why) = fleet.claims.gap() {
        return Some(why);
    }
    let claim = fleet.claims.get(claim)?;
    if claim.volume.is_none() {
        return Some("it is not bound yet");
    }
    fleet.disks.gap()
}
