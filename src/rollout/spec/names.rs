//! The names of a rollout's objects. They are part of the stored format: changing one orphans what exists.

use sha2::{Digest, Sha256};

use crate::fleet::Pod;
use crate::fleet::labels::{self, Labels};
use crate::fleet::stack::Live;

/// It begins the name of each ConfigMap of a record.
pub const RECORD_PREFIX: &str = "rollwave.";
/// Leaves room for a store's name within the 63 characters that keep a pod's name readable.
const LONGEST_ROLLOUT: usize = 40;
const LONGEST_LABEL: usize = 63;
const SUFFIX: usize = 10;

pub fn check_rollout(name: &str) -> Result<String, String> {
    if labels::is_dns_word(name) && name.len() <= LONGEST_ROLLOUT {
        return Ok(name.to_owned());
    }
    Err(format!(
        "a rollout's name is up to {LONGEST_ROLLOUT} lower-case letters, digits and dashes"
    ))
}

pub fn digest(bytes: &[u8], digits: usize) -> String {
    let mut hex = format!("{:x}", Sha256::digest(bytes));
    hex.truncate(digits);
    hex
}

/// The text itself if it is a DNS label, else its beginning and a digest of the whole.
fn squeeze(text: &str) -> String {
    if text.len() <= LONGEST_LABEL && labels::is_dns_word(text) {
        return text.to_owned();
    }
    let start: String = text
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .take(LONGEST_LABEL - SUFFIX - 1)
        .collect();
    format!(
        "{}-{}",
        start.trim_matches('-'),
        digest(text.as_bytes(), SUFFIX)
    )
}

pub fn deployment(rollout: &str, store: &str) -> String {
    squeeze(&format!("{rollout}-{store}"))
}

pub fn store_label(store: &str) -> String {
    if labels::is_valid_value(store) {
        store.to_owned()
    } else {
        squeeze(store)
    }
}

/// What `store_label` gave an object. A pod that pulls images has it under another key, so that no selector takes it.
pub fn store_in(own: &Labels) -> Option<&str> {
    own.get(labels::STORE).or(own.get(labels::PULL))
}

/// A label's value for the pods of one object of a stack.
pub fn component_label(kind: &str, name: &str) -> String {
    store_label(&format!("{kind}.{name}"))
}

/// Whether a pod has the label of this workload or Job.
pub fn is_labelled_for(pod: &Pod, live: &Live) -> bool {
    let label = component_label(&live.resource.kind, &live.meta.name);
    pod.meta.namespace == live.meta.namespace
        && pod.meta.labels.get(labels::COMPONENT) == Some(&label)
}

/// The name of the record's head, and of the Lease.
pub fn head(rollout: &str) -> String {
    format!("{RECORD_PREFIX}{rollout}")
}

/// The labels that everything of one store's stack carries. `home` is the namespace of the record.
pub fn of_stack(rollout: &str, home: &str, store: &str) -> Labels {
    let mut labels = owned(rollout);
    labels.set(labels::HOME, home);
    labels.set(labels::STORE, &store_label(store));
    labels
}

/// The label that everything of a rollout carries.
pub fn owned(rollout: &str) -> Labels {
    [(labels::ROLLOUT, rollout)].into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_node_names_that_differ_at_the_end_get_different_valid_names() {
        let [a, b] = ["a", "b"].map(|end| format!("{}.example.{end}", "x".repeat(240)));
        assert_ne!(deployment("pos", &a), deployment("pos", &b));
        assert_ne!(store_label(&a), store_label(&b));
        assert!(
            labels::is_valid_value(&store_label(&a))
                && labels::is_valid_value(&deployment("pos", &a))
        );
    }

    #[test]
    fn stored_names_never_change() {
        assert_eq!(deployment("pos", "store-0421"), "pos-store-0421");
        assert_eq!(
            deployment("pos", "a.b"),
            format!("pos-a-b-{}", digest(b"pos-a.b", 10))
        );
        assert_eq!(digest(b"", 10), "e3b0c44298");
    }
}
