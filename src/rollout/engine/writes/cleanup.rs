//! Deleting what a rollout made and no longer needs.

use std::collections::HashSet;

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, Pod, Write, labels};
use crate::rollout::engine::survey::{Counted, Survey};
use crate::rollout::record::Record;
use crate::rollout::render::config_map;
use std::iter;

/// Among the pods of the stores that are `judged`, those that the stored record has no more use for.
pub fn spent_pull_pods<'a>(stored: &Record, judged: &Record, fleet: &'a Fleet) -> Vec<&'a Pod> {
    let pull_pods = pull_pods(stored, fleet);
    if pull_pods.is_empty() {
        return pull_pods;
    }
    let sites = stored.sites(fleet);
    let mut needed = HashSet::new();
    for entry in judged
        .stores
        .iter()
        .filter_map(|entry| stored.stores.find(&entry.name))
    {
        if let Some(pull) = entry.pull.as_ref().filter(|pull| pull.failure().is_none()) {
            let pods = sites
                .of(&entry.name)
                .map(|site| stored.pull_pods(pull, &site));
            needed.extend(pods.into_iter().flatten().map(|(name, _)| name));
        }
    }
    let pods = pull_pods.into_iter();
    pods.filter(|pod| !needed.contains(&pod.meta.name))
        .collect()
}

fn pull_pods<'a>(record: &Record, fleet: &'a Fleet) -> Vec<&'a Pod> {
    let is_a_pull_pod = |meta: &Meta| {
        meta.owner.is_none() && meta.labels.get(labels::PULL).is_some() && belongs_to(record, meta)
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
        .filter(|pod| is_a_pull_pod(&pod.meta) && !pod.meta.deleting)
        .collect()
}

/// The copies of ConfigMaps that no Deployment names and no pod mounts. A rollback makes them again from the record.
pub fn unused_copies(survey: &Survey, fleet: &Fleet) -> Vec<Write> {
    let record = &survey.record;
    // A copy is made a moment before its Deployment, and a DaemonSet that is ejected to names it unseen.
    if survey.totals.has(Counted::BeingWritten) || record.is_ejecting() {
        return Vec::new();
    }
    let is_a_copy = |meta: &&Meta| config_map::is_a_copy(meta) && belongs_to(record, meta);
    let mut copies: Vec<&Meta> = fleet
        .records
        .iter()
        .map(|blob| &blob.meta)
        .filter(is_a_copy)
        .collect();
    if copies.is_empty() {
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
