//! Keeping a new template from tolerating a node's pressure, under which its pods would be evicted and replaced
//! without end.

use crate::fleet::node::{Effect, Taint};
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::engine::preview;
use crate::rollout::record::Record;
use crate::rollout::spec::{PRESSURE_TAINTS, Site, Workload};

/// Takes a DaemonSet's tolerations of pressure out of the current release, for each store whose template changes
/// anyway. Version 0.1.0 wrote them, and no store may restart only to lose them. Returns a note.
pub fn drop_tolerations(record: &mut Record, sites: &[Site]) -> Option<String> {
    let workload = record.release.spec.workload()?;
    if workload.without_pressure_tolerations() == *workload {
        return None;
    }
    let unchanged: Vec<&Site> = sites
        .iter()
        .filter(|site| has_this_template(record, site))
        .collect();
    // A release that changes no store is stored whole, as 0.1.0 reads it.
    if unchanged.len() < sites.len() {
        record.release.spec.tolerate_pressure_only_on(&unchanged);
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
fn has_this_template(record: &Record, site: &Site) -> bool {
    let Some(entry) = record.stores.find(site.store()) else {
        return false;
    };
    let mut releases = Vec::from_iter(entry.fallback);
    if let Some(admission) = &entry.admission
        && !entry.rollback_due
    {
        releases.extend(admission.release);
    }
    releases.dedup();
    // A store that changes hands gets a new pod, however alike the templates are.
    if record.adoption.is_some() {
        releases.retain(|number| *number != ReleaseNumber::ADOPTED);
    }
    releases
        .into_iter()
        .any(|number| !preview::changes_the_template(record, site, Some(number)))
}

/// For the tolerations that stay because their author meant them: those of a Deployment, and one of every taint.
pub fn warning(workload: &Workload) -> Option<String> {
    if workload.is_critical() {
        return None;
    }
    let needs = workload
        .without_pressure_tolerations()
        .sketch("0")
        .needs("")
        .ok()?;
    let taints = PRESSURE_TAINTS.map(|key| Taint {
        key: key.to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    });
    let mut tolerations = needs.spec.tolerations.iter();
    let toleration =
        tolerations.find(|toleration| taints.iter().any(|taint| toleration.tolerates(taint)))?;
    let (what, cure) = match toleration.key.as_str() {
        "" => ("every taint", "name the taints that it needs instead"),
        key => (key, "take that toleration out"),
    };
    Some(format!(
        "it tolerates {what}, so on a store under disk, memory or PID pressure its pod can be evicted and replaced \
         again and again, until a driver stops that: {cure}"
    ))
}
