//! Which cluster to reach, and as whom.

/// Which cluster this is, for the operator's eyes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub context: String,
    pub namespace: String,
    pub read_only: bool,
    pub simulated: bool,
}

/// Whom to act as, by kubectl's `--as` and `--as-group`. Each replaces the kubeconfig's own field if it is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Impersonation {
    pub user: Option<String>,
    pub groups: Vec<String>,
}

pub type IsReadOnly = std::sync::Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// How to reach a cluster. What is not given comes from the kubeconfig.
pub struct Access<'a> {
    pub kubeconfig: Option<&'a std::path::Path>,
    pub context: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub impersonation: &'a Impersonation,
    /// Whether the context of this name is read-only.
    pub read_only: IsReadOnly,
    /// The folder with a kubeconfig for each store that is a cluster. With none, those are contexts of `kubeconfig`.
    pub clusters_from: Option<&'a std::path::Path>,
    /// Whether a credential helper may ask questions, which it cannot once the console has the terminal.
    pub may_prompt: bool,
}
