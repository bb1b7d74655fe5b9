//! The one narrow interface to a cluster: events in, writes out.

pub mod inspect;
mod login;

use async_trait::async_trait;
use futures::stream::BoxStream;
use jiff::Timestamp;

use self::inspect::{About, ClusterEvent, Condition};
pub use self::login::{Login, Secret};
use crate::fleet::metrics::Prometheus;
use crate::fleet::template::FieldError;
use crate::fleet::write::Kind;
use crate::fleet::{Event, Labels, PlainWorkload, Selector, Write};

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

/// How to reach a cluster. What is not given comes from the kubeconfig.
pub struct Access<'a> {
    pub kubeconfig: Option<&'a std::path::Path>,
    pub context: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub impersonation: &'a Impersonation,
    /// Whether the context of this name is read-only.
    pub read_only: &'a dyn Fn(&str) -> bool,
    /// Whether a credential helper may ask questions, which it cannot once the console has the terminal.
    pub may_prompt: bool,
}

/// One watched collection. All but nodes, neighbours, namespaces, disks and priority classes are in the place's namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feed {
    Nodes,
    Deployments(Selector),
    ReplicaSets(Selector),
    Pods(Selector),
    Records(Selector),
    Leases(Selector),
    Neighbours,
    Namespaces,
    LimitRanges,
    Claims,
    Disks,
    PriorityClasses,
    PlainDeployments,
    DaemonSets,
    PlainSets,
    PlainPods,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PortError {
    #[error("this context is read-only, so nothing was written")]
    ReadOnly,
    /// The object is not as the write expected: changed, gone, or there already.
    #[error("{0}")]
    Conflict(String),
    #[error("you lack the right to {verb} {resource} {scope}")]
    Forbidden {
        verb: &'static str,
        resource: &'static str,
        scope: String,
    },
    /// Validation, a quota or a webhook said no.
    #[error("{message}")]
    Refused {
        message: String,
        fields: Vec<FieldError>,
    },
    #[error("the API server did not accept your credentials: {0}")]
    Unauthorized(String),
    /// The server answered that it could not do it just now.
    #[error("the API server failed: {0}")]
    Failed(String),
    /// No answer came, so a write may or may not have landed.
    #[error("{0}")]
    Unreachable(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogRequest {
    pub pod: String,
    pub container: String,
    /// The run before this one.
    pub previous: bool,
    pub follow: bool,
    pub tail: Option<usize>,
}

/// As a role would name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Right<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    /// In the place's namespace, or else across the cluster.
    pub namespaced: bool,
}

#[async_trait]
pub trait Port: Send + Sync {
    fn place(&self) -> &Place;

    /// The cluster's time, so that machines whose clocks differ still agree on deadlines.
    fn now(&self) -> Timestamp;

    /// The user, as the cluster knows them.
    async fn user(&self) -> String;

    /// The API server's, such as `v1.34.1`.
    async fn version(&self) -> Result<String, PortError>;

    async fn may(&self, right: &Right<'_>) -> Result<bool, PortError>;

    /// A list, and then every change. An error means that changes may be missed; a fresh list follows by itself.
    fn watch(&self, feed: Feed) -> BoxStream<'static, Result<Event, PortError>>;

    async fn write(&self, write: &Write) -> Result<(), PortError>;

    /// Has the cluster judge a write without keeping it. Returns its warnings.
    async fn rehearse(&self, write: &Write) -> Result<Vec<String>, PortError>;

    /// The lines are as the container wrote them, escapes and all.
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>>;

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError>;

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError>;

    async fn namespaces(&self) -> Result<Vec<String>, PortError>;

    /// The labels of each series that a PromQL query returns. A bad query is `Refused`.
    async fn query(
        &self,
        _source: &Prometheus,
        _login: &Login,
        _query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        Err(PortError::Unreachable(
            "this fleet has no Prometheus".to_owned(),
        ))
    }

    /// Sends JSON to a webhook.
    async fn post(&self, url: &str, body: String) -> Result<(), PortError>;

    /// The namespace's objects of a kind that is not watched.
    async fn list(&self, kind: Kind) -> Result<Vec<PlainWorkload>, PortError>;

    /// A live workload, if there is one of that name.
    async fn fetch(&self, kind: Kind, name: &str) -> Result<Option<PlainWorkload>, PortError>;
}
