//! Claims, and where their bound volumes can be reached.

use super::{Reason, node_affinity};
use crate::fleet::selector::{NodeTerms, Operator, Requirement};
use crate::fleet::surroundings::Disk;
use crate::fleet::{Fleet, Needs, Node, labels};

/// Each of a volume's own topology labels, and the current name of the node's.
const TOPOLOGY: [(&str, &str); 4] = [
    (labels::ZONE, labels::ZONE),
    (labels::LEGACY_ZONE, labels::ZONE),
    (REGION, REGION),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];
const REGION: &str = "topology.kubernetes.io/region";

fn claims(needs: &Needs) -> impl Iterator<Item = &str> {
    needs.spec.volumes.iter().filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()))
}

pub fn check(needs: &Needs, fleet: &Fleet, node: &Node, reasons: &mut Vec<Reason>) {
    for name in claims(needs).filter(|_| fleet.claims.gap().is_none()) {
        let mut unusable = |why| reasons.push(Reason::Claim { claim: name.to_owned(), why });
        match fleet.claims.get(name).map(|claim| (claim, claim.volume.as_ref().map(|disk| fleet.disks.get(disk)))) {
            None => unusable("does not exist"),
            Some((claim, _)) if claim.meta.deleting => unusable("is being deleted"),
            Some((_, Some(None))) if fleet.disks.gap().is_none() => {
                unusable("is bound to a volume that does not exist")
            }
            Some((_, Some(Some(disk)))) => {
                let unmet = reach(disk, node).filter_map(|terms| node_affinity::unmet(&terms, node));
                reasons.extend(unmet.map(|unmet| Reason::Volume { claim: name.to_owned(), unmet }));
            }
            Some(_) => {}
        }
    }
}

/// What a volume asks of this node, by its affinity and by its labels.
fn reach(disk: &Disk, node: &Node) -> impl Iterator<Item = NodeTerms> {
    // The scheduler shows a volume's affinity the node's labels and not its name, so fields always match.
    let affinity = disk
        .affinity
        .clone()
        .filter(|all| all.node_selector_terms.iter().all(|term| term.is_empty() || !term.match_expressions.is_empty()));
    let affinity = affinity.map(|mut all| {
        all.node_selector_terms.iter_mut().for_each(|term| term.match_fields.clear());
        all
    });
    let has_topology = TOPOLOGY.iter().any(|(key, _)| node.labels.get(key).is_some());
    let by_label = TOPOLOGY.into_iter().filter(move |_| has_topology).filter_map(|(key, current)| {
        let values = disk.meta.labels.get(key)?.split("__");
        let key = if node.labels.get(key).is_some() { key } else { current };
        Some(NodeTerms::from(Requirement::new(key, Operator::In, values)))
    });
    affinity.into_iter().chain(by_label)
}

/// The first claim whose volume cannot follow the pod to every one of these nodes.
pub fn tied<'a>(needs: &Needs, fleet: &Fleet, nodes: impl IntoIterator<Item = &'a Node>) -> Option<String> {
    nodes.into_iter().find_map(|node| {
        let mut reasons = Vec::new();
        check(needs, fleet, node, &mut reasons);
        reasons
            .into_iter()
            .find_map(|reason| if let Reason::Volume { claim, .. } = reason { Some(claim) } else { None })
    })
}

pub fn unchecked(needs: &Needs, fleet: &Fleet) -> Vec<String> {
    let doubt = |name: &str| {
        let why = match (fleet.claims.gap(), fleet.claims.get(name)) {
            (Some(why), _) => why,
            (_, Some(claim)) if claim.volume.is_none() => "it is not bound yet",
            (_, Some(claim)) if claim.for_one_pod => fleet.disks.gap().unwrap_or("only one pod may use it"),
            (_, found) => found.and(fleet.disks.gap())?,
        };
        Some(format!("the claim {name}: {why}"))
    };
    let ephemeral = needs.spec.volumes.iter().filter(|volume| volume.ephemeral.is_some());
    claims(needs)
        .filter_map(doubt)
        .chain(ephemeral.map(|volume| format!("the ephemeral volume {}", volume.name)))
        .collect()
}
