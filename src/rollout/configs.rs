//! ConfigMaps that travel with a release. Each copy is named by its content, so a change to one changes the pod's
//! template, and is staged and rolled back like any other.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::names;
use super::record::Record;
use super::survey::is_open;
use crate::fleet::write::{BodyMeta, ConfigBody, Kind};
use crate::fleet::{Fleet, Labels, Template, Write, labels};

/// The role, among a rollout's ConfigMaps, of one that pods mount.
pub const ROLE: &str = "config";
const REFERENCES: [&str; 3] = [
    ".configMap.name",
    ".configMapRef.name",
    ".configMapKeyRef.name",
];
const LONGEST_STEM: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub name: String,
    pub data: BTreeMap<String, String>,
    /// In base64, as the API has it.
    pub binary_data: BTreeMap<String, String>,
}

fn edit_references(template: &mut Template, edit: &mut dyn FnMut(&mut String)) {
    template.edit_strings(&mut |spot, text| {
        if spot.field.starts_with("spec.") && REFERENCES.iter().any(|end| spot.field.ends_with(end))
        {
            edit(text);
        }
    });
}

pub fn referenced(template: &Template) -> HashSet<String> {
    let mut names = HashSet::new();
    edit_references(&mut template.clone(), &mut |name| {
        _ = names.insert(name.clone())
    });
    names
}

/// Points the template at the copies, and returns them. Stores whose copies read alike share one.
pub fn attach(
    configs: &[Config],
    rollout: &str,
    namespace: &str,
    template: &mut Template,
) -> Vec<ConfigBody> {
    let copy = |config: &Config| {
        let content = serde_json::to_vec(&(rollout, config)).unwrap_or_default();
        let stem = config
            .name
            .get(..LONGEST_STEM)
            .unwrap_or(&config.name)
            .trim_end_matches(['.', '-']);
        let mut labels = names::owned(rollout);
        labels.set(labels::RECORD, ROLE);
        let name = format!("{stem}-{}", names::digest(&content, 10));
        edit_references(template, &mut |reference| {
            if *reference == config.name {
                reference.clone_from(&name);
            }
        });
        let metadata = BodyMeta {
            name,
            namespace: namespace.to_owned(),
            labels,
            annotations: Labels::default(),
            finalizers: Vec::new(),
        };
        let Config {
            data, binary_data, ..
        } = config.clone();
        ConfigBody {
            api_version: "v1",
            kind: "ConfigMap",
            metadata,
            immutable: true,
            data,
            binary_data,
        }
    };
    configs.iter().map(copy).collect()
}

/// Deletes the copies that no Deployment names and no pod mounts. A rollback makes them again from the record.
pub fn litter(record: &Record, fleet: &Fleet) -> Vec<Write> {
    let is_copy = |labels: &Labels| {
        labels.get(labels::RECORD) == Some(ROLE)
            && labels.get(labels::ROLLOUT) == Some(&record.name)
    };
    let mut copies = fleet
        .records
        .iter()
        .map(|blob| &blob.meta)
        .filter(|meta| is_copy(&meta.labels))
        .peekable();
    // A copy is made a moment before its Deployment, and a DaemonSet that is ejected to names it unseen.
    let under_way =
        |entry| is_open(entry) && fleet.nodes.get(&entry.name).is_some_and(|node| node.ready);
    if copies.peek().is_none() || record.is_ejecting() || record.stores.iter().any(under_way) {
        return Vec::new();
    }
    let owners: HashSet<&str> = fleet
        .pods
        .iter()
        .filter(|pod| pod.is_live())
        .filter_map(|pod| Some(pod.meta.owner.as_ref()?.uid.as_str()))
        .collect();
    let sets = fleet
        .replica_sets
        .iter()
        .filter(|set| set.replicas > 0 || owners.contains(set.meta.uid.as_str()));
    let used: HashSet<&String> = fleet
        .deployments
        .iter()
        .flat_map(|own| &own.configs)
        .chain(sets.flat_map(|set| &set.configs))
        .collect();
    let mut unused: Vec<_> = copies.filter(|meta| !used.contains(&meta.name)).collect();
    if !unused.is_empty() {
        // A workload that was ejected and then adopted again names copies that this record cannot make again.
        let inherited: HashSet<_> = record
            .releases()
            .flat_map(|release| referenced(&release.workload.template))
            .collect();
        unused.retain(|meta| !inherited.contains(&meta.name));
    }
    unused
        .into_iter()
        .map(|meta| Write::delete(Kind::ConfigMap, meta))
        .collect()
}

/// The ConfigMaps that the namespace's other workloads name, such as a DaemonSet that a rollout was ejected to.
pub fn used_by_others(fleet: &Fleet) -> HashSet<String> {
    let others = fleet
        .daemon_sets
        .iter()
        .chain(fleet.plain_deployments.iter());
    others
        .flat_map(|workload| referenced(&workload.template()))
        .collect()
}
