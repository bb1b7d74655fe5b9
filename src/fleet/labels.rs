//! Labels and annotations, and the keys that rollwave reads and writes.

use std::collections::BTreeMap;
use std::sync::Arc;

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
/// On an object that was in a store's cluster before the rollout took it over.
pub const ADOPTED: &str = "rollwave.dev/adopted";
pub const COPY: &str = "rollwave.dev/copy";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const LEGACY_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub const ARCH: &str = "kubernetes.io/arch";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const REVISION_HASH: &str = "controller-revision-hash";
pub const TEMPLATE_HASH: &str = "pod-template-hash";

/// A sorted list, which for a handful of pairs is a fraction of a map's size. Its clones share it.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Labels(Option<Arc<Pairs>>);

#[derive(PartialEq, Eq, Hash)]
struct Pairs {
    /// Every key and its value, in the order of the keys. A string for each would take three times the memory.
    text: Box<str>,
    /// Where each key ends, and where its value does.
    ends: Box<[(u32, u32)]>,
}

impl Labels {
    fn of_sorted<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut text = String::new();
        let mut ends = Vec::new();
        for (key, value) in pairs {
            text.push_str(key);
            let key_end = text.len() as u32;
            text.push_str(value);
            ends.push((key_end, text.len() as u32));
        }
        let pairs = Pairs {
            text: text.as_str().into(),
            ends: ends.as_slice().into(),
        };
        Self((!ends.is_empty()).then(|| Arc::new(pairs)))
    }

    fn parts(&self) -> (&str, &[(u32, u32)]) {
        self.0
            .as_ref()
            .map_or(("", &[]), |pairs| (&pairs.text, &pairs.ends))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let (text, ends) = self.parts();
        let mut start = 0;
        for &(key_end, end) in ends {
            // Unlike a slice of text, one of bytes is not read unless its length is the key's.
            if text.as_bytes()[start..key_end as usize] == *key.as_bytes() {
                return Some(&text[key_end as usize..end as usize]);
            }
            start = end as usize;
        }
        None
    }

    pub fn set(&mut self, key: &str, value: &str) {
        let before = self.iter().filter(|(known, _)| *known < key);
        let after = self.iter().filter(|(known, _)| *known > key);
        *self = Self::of_sorted(before.chain([(key, value)]).chain(after));
    }

    pub fn set_all(&mut self, other: &Self) {
        *self = self.iter().chain(other.iter()).collect();
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        *self = Self::of_sorted(self.iter().filter(|(key, _)| keep(key)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let (text, ends) = self.parts();
        let mut start = 0;
        ends.iter().map(move |&(key_end, end)| {
            let key = &text[start..key_end as usize];
            start = end as usize;
            (key, &text[key_end as usize..start])
        })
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
        self.0.is_none()
    }

    pub fn includes(&self, other: &Self) -> bool {
        other
            .iter()
            .all(|(key, value)| self.get(key) == Some(value))
    }
}

impl From<BTreeMap<String, String>> for Labels {
    fn from(map: BTreeMap<String, String>) -> Self {
        Self::of_sorted(
            map.iter()
                .map(|(key, value)| (key.as_str(), value.as_str())),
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

impl std::fmt::Debug for Labels {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_map().entries(self.iter()).finish()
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
