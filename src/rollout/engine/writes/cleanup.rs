//! Deleting what a rollout made and no longer needs.

use std::collections::HashSet;

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, Write, labels};
use crate::rollout::health::Index;
use crate::rollout::record::{Entry, Record};
use crate::rollout::render::config_map;
use std::iter;

pub fn spent_pull_pods(record: &Record, fleet: &Fleet) -> Vec<Write> {
    let sites = record.sites(fleet);
    let mut needed = HashSet::new();
    for entry in &record.stores {
        if let Some(pull) = entry.pull.as_ref().filter(|pull| pull.failure().is_none()) {
            let pods = sites
                .of(&entry.name)
                .map(|site| record.pull_pods(pull, &site));
            needed.extend(pods.into_iter().flatten().map(|(name, _)| name));
        }
    }
    let is_spent = |meta: &Meta| {
        let is_a_pull_pod = meta.owner.is_none()
            && meta.labels.get(labels::PULL).is_some()
            && belongs_to(record, meta);
        is_a_pull_pod && !meta.deleting && !needed.contains(&meta.name)
    };
    let in_reach = fleet
        .clusters_of(&record.name)
        .filter(|cluster| cluster.trouble().is_none());
    let clusters = in_reach
        .flat_map(|cluster| &cluster.look)
        .map(|look| &*look.fleet);
    iter::once(fleet)
        .chain(clusters)
        .flat_map(Fleet::own_pods)
        .filter(|pod| is_spent(&pod.meta))
        .map(Write::delete_pod)
        .collect()
}

/// The copies of ConfigMaps that no Deployment names and no pod mounts. A rollback makes them again from the record.
pub fn unused_copies(record: &Record, index: &Index) -> Vec<Write> {
    let fleet = index.fleet;
    let is_a_copy = |meta: &&Meta| {
        meta.labels.get(labels::RECORD) == Some(config_map::ROLE) && belongs_to(record, meta)
    };
    let mut copies: Vec<&Meta> = fleet
        .records
        .iter()
        .map(|blob| &blob.meta)
        .filter(is_a_copy)
        .collect();
    // A copy is made a moment before its Deployment, and a DaemonSet that is ejected to names it unseen.
    let is_being_written = |entry: &Entry| {
        entry.is_in_flight()
            && index
                .sites
                .of(&entry.name)
                .is_some_and(|site| site.is_online())
    };
    if copies.is_empty() || record.is_ejecting() || record.stores.iter().any(is_being_written) {
        return Vec::new();
    }
    let in_use = copies_in_use(fleet);
    copies.retain(|meta| !in_use.contains(&meta.name));
    if copies.is_empty() {
        return Vec::new();
    }
    // A workload that was ejected and then adopted again names copies that this record cannot make again.
    for workload in record
        .releases()
        .filter_map(|release| release.spec.workload())
    {
        let inherited = config_map::referenced(&workload.template);
        copies.retain(|meta| !inherited.contains(&meta.name));
    }
    copies
        .into_iter()
        .map(|meta| Write::delete(Kind::ConfigMap, meta))
        .collect()
}

fn copies_in_use(fleet: &Fleet) -> HashSet<&String> {
    let live_pods = fleet.pods.iter().filter(|pod| pod.is_live());
    let owners: HashSet<&String> = live_pods
        .filter_map(|pod| Some(&pod.meta.owner.as_ref()?.uid))
        .collect();
    let mut in_use = HashSet::new();
    for deployment in fleet.deployments.iter() {
        in_use.extend(&deployment.configs);
    }
    for set in fleet.replica_sets.iter() {
        if set.replicas > 0 || owners.contains(&set.meta.uid) {
            in_use.extend(&set.configs);
        }
    }
    in_use
}

fn belongs_to(record: &Record, meta: &Meta) -> bool {
    meta.labels.get(labels::ROLLOUT) == Some(&record.name)
}
