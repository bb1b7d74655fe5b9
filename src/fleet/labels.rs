//! Labels and annotations, and the keys that rollwave reads and writes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

pub const ROLLOUT: &str = "rollwave.dev/rollout";
pub const STORE: &str = "rollwave.dev/store";
pub const RECORD: &str = "rollwave.dev/record";
pub const PULL: &str = "rollwave.dev/pull";
pub const FENCE: &str = "rollwave.dev/fence";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const LEGACY_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub const ARCH: &str = "kubernetes.io/arch";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const REVISION_HASH: &str = "controller-revision-hash";
pub const TEMPLATE_HASH: &str = "pod-template-hash";

/// A sorted list, which for a handful of pairs is a fraction of a map's size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Labels(Vec<(Box<str>, Box<str>)>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(k, _)| **k == *key)
            .map(|(_, value)| &**value)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        match self.0.binary_search_by(|(k, _)| (**k).cmp(key)) {
            Ok(at) => self.0[at].1 = value.into(),
            Err(at) => self.0.insert(at, (key.into(), value.into())),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    /// Without the deprecated labels that Kubernetes keeps beside their successors, such as `beta.kubernetes.io/arch`.
    pub fn current(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_twin = |key: &str, value: &str| {
            let Some((_, name)) = key.split_once("beta.kubernetes.io/") else {
                return false;
            };
            let successors =
                ["", "node.", "topology."].map(|group| format!("{group}kubernetes.io/{name}"));
            successors
                .iter()
                .any(|successor| self.get(successor) == Some(value))
        };
        self.iter().filter(move |(key, value)| !is_twin(key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn includes(&self, other: &Self) -> bool {
        other
            .iter()
            .all(|(key, value)| self.get(key) == Some(value))
    }
}

impl From<BTreeMap<String, String>> for Labels {
    fn from(map: BTreeMap<String, String>) -> Self {
        Self(
            map.into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        pairs
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect::<BTreeMap<_, _>>()
            .into()
    }
}

impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

pub fn is_valid_value(value: &str) -> bool {
    let edge = |c: char| c.is_ascii_alphanumeric();
    value.is_empty()
        || (value.len() <= 63
            && value.starts_with(edge)
            && value.ends_with(edge)
            && value.chars().all(|c| edge(c) || "-_.".contains(c)))
}

pub fn is_valid_key(key: &str) -> bool {
    let (prefix, name) = key
        .split_once('/')
        .map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let subdomain = |text: &str| text.len() <= 253 && text.split('.').all(is_dns_word);
    !name.is_empty() && is_valid_value(name) && prefix.is_none_or(subdomain)
}

/// Lower-case letters, digits and inner dashes.
pub fn is_dns_word(word: &str) -> bool {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    word.starts_with(edge) && word.ends_with(edge) && word.chars().all(|c| edge(c) || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deprecated_label_is_left_out_only_beside_its_successor() {
        let pairs = [
            ("beta.kubernetes.io/arch", "arm64"),
            (ARCH, "arm64"),
            (LEGACY_ZONE, "east"),
        ];
        assert_eq!(
            pairs
                .into_iter()
                .collect::<Labels>()
                .current()
                .collect::<Vec<_>>(),
            [pairs[2], pairs[1]]
        );
    }
}
