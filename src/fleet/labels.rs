//! Labels and annotations, and the keys that rollwave reads and writes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

pub const ROLLOUT: &str = "rollwave.dev/rollout";
pub const STORE: &str = "rollwave.dev/store";
pub const RECORD: &str = "rollwave.dev/record";
pub const PULL: &str = "rollwave.dev/pull";
pub const FENCE: &str = "rollwave.dev/fence";
/// On an object of a stack: the namespace of its rollout's record.
pub const HOME: &str = "rollwave.dev/home";
/// On a pod of a stack: the workload or Job that it belongs to, and which of that one's templates it has.
pub const COMPONENT: &str = "rollwave.dev/component";
pub const TEMPLATE: &str = "rollwave.dev/template";
pub const COPY: &str = "rollwave.dev/copy";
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

    pub fn set_all(&mut self, other: &Self) {
        for (key, value) in other.iter() {
            self.set(key, value);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    /// Leaves out the deprecated labels that stand beside their successors, such as `beta.kubernetes.io/arch`.
    pub fn current(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter()
            .filter(|(key, value)| !self.has_successor(key, value))
    }

    fn has_successor(&self, key: &str, value: &str) -> bool {
        let Some((_, name)) = key.split_once("beta.kubernetes.io/") else {
            return false;
        };
        ["", "node.", "topology."]
            .iter()
            .any(|group| self.get(&format!("{group}kubernetes.io/{name}")) == Some(value))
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
    let is_name = |name: &str| !name.is_empty() && is_valid_value(name);
    let Some((prefix, name)) = key.split_once('/') else {
        return is_name(key);
    };
    let is_subdomain = prefix.len() <= 253 && prefix.split('.').all(is_dns_word);
    is_subdomain && is_name(name)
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
