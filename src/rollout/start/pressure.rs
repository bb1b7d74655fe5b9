//! Keeping a new template from tolerating a node's pressure, under which its pods would be evicted and replaced
//! without end.

use crate::fleet::node::{Effect, Taint};
use crate::fleet::{Node, text};
use crate::rollout::release::Release;
use crate::rollout::workload::PRESSURE_TAINTS;
use crate::rollout::{Record, adoption, preview};

/// Takes a DaemonSet's tolerations of pressure out of the current release, for each store whose template changes
/// anyway. Version 0.1.0 wrote them, and no store may restart only to lose them. Returns a note.
pub fn drop_tolerations(record: &mut Record, nodes: &[&Node]) -> Option<String> {
    if record.release.workload.without_pressure_tolerations() == *record.release.workload {
        return None;
    }
    let unchanged: Vec<&Node> = nodes
        .iter()
        .copied()
        .filter(|node| has_this_template(record, node))
        .collect();
    // A release that changes no store is stored whole, as 0.1.0 reads it.
    if unchanged.len() < nodes.len() {
        record.release.tolerate_pressure_only_on(&unchanged);
    }
    if unchanged.is_empty() {
        return Some(
            "unlike a DaemonSet's, its pods wait for a node's disk, memory or PID pressure to end"
                .to_owned(),
        );
    }
    let stores = text::count(unchanged.len(), "store");
    Some(format!(
        "the tolerations of disk, memory and PID pressure stay on {stores}, until the template changes there"
    ))
}

/// Whether a store has, or is on its way to, the very template that the current release gives it.
fn has_this_template(record: &Record, node: &Node) -> bool {
    let Some(entry) = record.position(&node.name).map(|at| &record.stores[at]) else {
        return false;
    };
    let admitted_to = entry
        .order
        .as_ref()
        .filter(|_| !entry.recalled)
        .and_then(|order| order.aim);
    let mut releases: Vec<u32> = admitted_to.into_iter().chain(entry.standing).collect();
    releases.dedup();
    // A store that changes hands gets a new pod, however alike the templates are.
    releases.retain(|number| *number != adoption::RELEASE || record.adoption.is_none());
    releases.into_iter().any(|number| {
        let [old, new] = preview::templates(record, node, Some(number));
        old == new
    })
}

/// For the tolerations that stay because their author meant them: those of a Deployment, and one of every taint.
pub fn warning(release: &Release) -> Option<String> {
    if release.workload.is_critical() {
        return None;
    }
    let needs = release
        .workload
        .without_pressure_tolerations()
        .sketch("0")
        .needs("")
        .ok()?;
    let taints = PRESSURE_TAINTS.map(|key| Taint {
        key: key.to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    });
    let toleration = needs
        .spec
        .tolerations
        .iter()
        .find(|it| taints.iter().any(|taint| it.tolerates(taint)))?;
    let (what, cure) = match toleration.key.as_str() {
        "" => ("every taint", "name the taints that it needs instead"),
        key => (key, "take that toleration out"),
    };
    Some(format!(
        "it tolerates {what}, so on a store under disk, memory or PID pressure its pod can be evicted and replaced \
         again and again, until a driver stops that: {cure}"
    ))
}

#[cfg(test)]
mod tests;
