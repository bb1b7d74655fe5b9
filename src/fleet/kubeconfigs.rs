//! The kubeconfigs that this machine has for stores that are clusters.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Each is under its store's name.
pub type Kubeconfigs = BTreeMap<String, Kubeconfig>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kubeconfig {
    /// A context of the kubeconfig that rollwave itself was given.
    Context(String),
    File(PathBuf),
    /// Several differ only in case, or in their ending.
    Ambiguous,
}
