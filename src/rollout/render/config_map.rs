//! The copies of a release's ConfigMaps. Each is named by its content, so a change to one changes the pod's template,
//! and is staged and rolled back like any other.

use std::collections::HashSet;

use crate::fleet::objects::CONFIGS;
use crate::fleet::template::Referent;
use crate::fleet::write::{BodyMeta, ConfigBody};
use crate::fleet::{Labels, Meta, Template, labels};
use crate::rollout::spec::{ConfigMap, names};

/// The role, among a rollout's ConfigMaps, of one that pods mount.
pub const ROLE: &str = "config";

pub fn is_a_copy(meta: &Meta) -> bool {
    meta.labels.get(labels::RECORD) == Some(ROLE)
}

const LONGEST_STEM: usize = 200;
const DIGEST_DIGITS: usize = 10;

/// The names of the ConfigMaps that a template refers to.
pub fn referenced(template: &Template) -> HashSet<String> {
    let mut names = HashSet::new();
    template
        .clone()
        .edit_references(Referent::ConfigMap, &mut |name| {
            names.insert(name.clone());
        });
    names
}

/// Points the template at the copies, and returns them. Stores whose copies read alike share one.
pub fn attach(
    config_maps: &[ConfigMap],
    rollout: &str,
    namespace: &str,
    template: &mut Template,
) -> Vec<ConfigBody> {
    let mut copies = Vec::new();
    for config_map in config_maps {
        let copy = copy_of(config_map, rollout, namespace);
        template.edit_references(Referent::ConfigMap, &mut |reference| {
            if *reference == config_map.name {
                reference.clone_from(&copy.metadata.name);
            }
        });
        copies.push(copy);
    }
    copies
}

/// Names the copies on the Deployment, so that a view without its template can tell which are in use.
pub(super) fn list_on(deployment: &mut BodyMeta, copies: &[ConfigBody]) {
    let names: Vec<&str> = copies
        .iter()
        .map(|copy| copy.metadata.name.as_str())
        .collect();
    if !names.is_empty() {
        deployment.annotations.set(CONFIGS, &names.join(","));
    }
}

fn copy_of(config_map: &ConfigMap, rollout: &str, namespace: &str) -> ConfigBody {
    // These bytes name the copy, so a change to how a `ConfigMap` is serialised would restart every store.
    let content = serde_json::to_vec(&(rollout, config_map)).unwrap_or_default();

    let mut labels = names::owned(rollout);
    labels.set(labels::RECORD, ROLE);
    ConfigBody {
        api_version: "v1",
        kind: "ConfigMap",
        metadata: BodyMeta {
            name: copy_name(&config_map.name, &names::digest(&content, DIGEST_DIGITS)),
            namespace: namespace.to_owned(),
            labels,
            annotations: Labels::default(),
            finalizers: Vec::new(),
        },
        immutable: true,
        data: config_map.data.clone(),
        binary_data: config_map.binary_data.clone(),
    }
}

pub(super) fn copy_name(name: &str, digest: &str) -> String {
    let stem = name.get(..LONGEST_STEM).unwrap_or(name);
    format!("{}-{digest}", stem.trim_end_matches(['.', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_copy_never_changes() {
        let prices = ConfigMap {
            name: "prices".to_owned(),
            data: [("tea".to_owned(), "2".to_owned())].into(),
            ..ConfigMap::default()
        };
        let content = br#"["pos",{"name":"prices","data":{"tea":"2"},"binaryData":{}}]"#;
        let expected = format!("prices-{}", names::digest(content, 10));
        assert_eq!(copy_of(&prices, "pos", "retail").metadata.name, expected);
    }
}
