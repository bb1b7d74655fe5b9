//! What stops a release before anything is stored.

use std::collections::HashSet;

use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Labels, PlainWorkload, Pod, Selector, labels, text};
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::Start;
use crate::rollout::record::Record;
use crate::rollout::render;
use crate::rollout::spec::{Inventory, Site, Sites, Spec, Unfit, Workload, is_the_users};

/// It is far above any cluster that Kubernetes supports, and within what one head can hold.
const MOST_STORES: usize = 20_000;

pub fn in_manifest(workload: &Workload, error: FieldError) -> Rejection {
    Rejection::Manifest(FieldError {
        field: workload.manifest_field(&error.field),
        cause: error.cause,
    })
}

pub fn check_may_follow(old: &Record, start: &Start) -> Result<(), Rejection> {
    if !old.release.is_open() || start.replace {
        return Ok(());
    }
    Err(Rejection::Invalid(format!(
        "release {} is unfinished, at stage {} of {}: finish it, roll it back, or supersede it with --replace",
        old.release.number, old.stage, old.last_stage
    )))
}

pub fn check_approvals(record: &Record) -> Result<(), Rejection> {
    match record
        .policy()
        .approve
        .iter()
        .find(|stage| !record.has_stage(**stage))
    {
        Some(stage) => Err(Rejection::Invalid(format!(
            "--approve {stage}: it takes a stage's ordinal, from 1 to {}",
            record.last_stage
        ))),
        None => Ok(()),
    }
}

/// The nodes that `--control-plane` would add to the fleet, in natural name order.
pub fn control_plane_left_out<'a>(spec: &Spec, all_sites: &Sites<'a>) -> Vec<&'a str> {
    let left_out =
        all_sites.sorted(|site| spec.leaves_out_as_control_plane(site) && spec.selects(site));
    left_out.iter().map(Site::store).collect()
}

pub fn check_fleet(spec: &Spec, sites: &[Site], all_sites: &Sites) -> Result<(), Rejection> {
    if !sites.is_empty() {
        return check_size(sites.len());
    }
    let left_out = control_plane_left_out(spec, all_sites);
    let why = if let Some(pattern) = &spec.settings.clusters {
        format!(
            "no cluster matches both --clusters {pattern} and --fleet; `rollwave clusters` lists those that this machine knows"
        )
    } else if let Some(key) = spec
        .settings
        .store_label
        .as_ref()
        .filter(|_| left_out.is_empty())
    {
        match all_sites.iter().count() {
            0 => format!("no node has the label {key}"),
            groups => format!(
                "none of the {} by {key} has nodes that all match --fleet",
                text::count(groups, "group")
            ),
        }
    } else if left_out.is_empty() {
        let nodes = text::count(all_sites.iter().count(), "node");
        format!(
            "none of the cluster's {nodes} matches --fleet and the template's node selector and affinity"
        )
    } else {
        let nodes = text::some_of(&left_out, 6);
        format!(
            "only control-plane nodes match, and it takes --control-plane to make them stores: {nodes}"
        )
    };
    Err(Rejection::Invalid(format!("the fleet is empty: {why}")))
}

fn check_size(stores: usize) -> Result<(), Rejection> {
    if stores > MOST_STORES {
        return Err(Rejection::Invalid(format!(
            "the fleet has {stores} stores; a rollout holds up to {MOST_STORES}"
        )));
    }
    Ok(())
}

/// Renders the release for every store. The error names the first fault, and the stores that share it.
pub fn check_details(rollout: &str, spec: &Spec, sites: &[Site]) -> Result<(), Rejection> {
    let fault_on = |site: &Site| match render::check(rollout, spec, site).err()? {
        // Its nodes may well have the detail. If they do not, the store is blocked once it is seen.
        Unfit::Missing { detail, .. } if site.is_unseen() && !detail.starts_with("data.") => None,
        fault => Some(fault),
    };
    let Some(fault) = sites.iter().find_map(fault_on) else {
        return Ok(());
    };
    let affected = sites
        .iter()
        .filter(|site| fault_on(site).as_ref() == Some(&fault));
    let stores: Vec<&str> = affected.map(Site::store).collect();
    let on = format!(
        "on {}: {}",
        text::count(stores.len(), "store"),
        text::some_of(&stores, 10)
    );
    let (field, cause) = match &fault {
        Unfit::Invalid(error) => (Some(error.field.clone()), format!("{}, {on}", error.cause)),
        Unfit::TimeZone(_) => (None, format!("--time-zone: {fault}, {on}")),
        Unfit::Namespace(_) => (None, format!("--store-namespace: {fault}, {on}")),
        Unfit::Stack => (None, fault.to_string()),
        Unfit::Missing { detail, field } => (
            field.clone(),
            format!("{fault} {on}{}", hint(detail, &spec.inventory)),
        ),
    };
    Err(match (field, spec.workload()) {
        (Some(field), Some(workload)) => in_manifest(workload, FieldError { field, cause }),
        (Some(field), None) => Rejection::Manifest(FieldError { field, cause }),
        (None, _) => Rejection::Invalid(cause),
    })
}

pub fn check_time_zones(spec: &Spec, sites: &[Site]) -> Result<(), Rejection> {
    for site in sites {
        if let Err(fault) = spec.time_zone(site) {
            let store = site.store();
            return Err(Rejection::Invalid(format!(
                "--time-zone: {fault}, on {store}"
            )));
        }
    }
    Ok(())
}

/// What may be why a detail is missing.
fn hint(detail: &str, inventory: &Inventory) -> String {
    let Some(column) = detail.strip_prefix("data.") else {
        return String::new();
    };
    if inventory.columns.is_empty() {
        return "; it needs an --inventory".to_owned();
    }
    if inventory.columns.iter().any(|known| known == column) {
        return String::new();
    }
    format!(
        "; the inventory's columns are {}",
        inventory.columns.join(", ")
    )
}

/// Two workloads with the same labels would both be behind the app's Service.
pub fn check_alone(
    spec: &Spec,
    sites: &[Site],
    fleet: &Fleet,
    adopted: Option<&PlainWorkload>,
) -> Result<(), Rejection> {
    // A stack's Services select only within its own namespace.
    let Some(workload) = spec.workload() else {
        return Ok(());
    };
    let pod_labels = workload.template.labels();
    let own = selectable(&pod_labels);
    if own.is_empty() || spec.settings.alongside {
        return Ok(());
    }
    let places: HashSet<(&str, &str)> = sites
        .iter()
        .map(|site| (site.namespace(), site.store()))
        .collect();
    let is_a_twin = |pod: &&Pod| {
        let is_on_a_store = Sites::store_of(pod)
            .is_some_and(|store| places.contains(&(&*pod.meta.namespace, store)));
        let is_the_rollouts = pod.meta.labels.get(labels::ROLLOUT)
            == pod_labels.get(labels::ROLLOUT)
            || adopted.is_some_and(|adopted| adopted.owns(pod));
        pod.is_live()
            && is_on_a_store
            && !is_the_rollouts
            && are_alike(&own, &selectable(&pod.meta.labels))
    };
    let Some(twin) = fleet
        .neighbours
        .table()
        .and_then(|pods| pods.iter().find(is_a_twin))
    else {
        return Ok(());
    };
    let of_owner = match &twin.meta.owner {
        Some(owner) => format!(" of {} {}", owner.kind, owner.name),
        None => String::new(),
    };
    Err(Rejection::Invalid(format!(
        "pod {}{of_owner} already runs on the fleet with the labels {}. Take its workload over with --adopt, or run \
         beside it with --alongside",
        twin.meta.name,
        Selector::from(own)
    )))
}

/// The labels that a Service of the user's could select the whole fleet by.
fn selectable(labels: &Labels) -> Labels {
    let pairs = labels.iter();
    pairs
        .filter(|(key, value)| is_the_users(key) && !value.contains("${store."))
        .collect()
}

fn are_alike(own: &Labels, theirs: &Labels) -> bool {
    !theirs.is_empty() && (theirs.includes(own) || own.includes(theirs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fleet_beyond_the_limit_is_refused() {
        assert!(check_size(20_000).is_ok());
        assert!(
            check_size(20_001)
                .unwrap_err()
                .to_string()
                .contains("up to 20000")
        );
    }
}
