//! Naming and reading a live Deployment or DaemonSet that is no rollout's.

use super::error::Error;
use super::session::Session;
use crate::fleet::write::Kind;
use crate::fleet::{PlainWorkload, labels};
use crate::rollout::intent::Start;
use std::str::FromStr;

/// `deployment/NAME` or `daemonset/NAME`, in any of kubectl's spellings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub kind: Kind,
    pub name: String,
}

impl From<&PlainWorkload> for Reference {
    fn from(workload: &PlainWorkload) -> Self {
        Self {
            kind: workload.kind,
            name: workload.meta.name.clone(),
        }
    }
}

impl std::str::FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage = || format!("`{text}` is neither deployment/NAME nor daemonset/NAME");
        let (kind, name) = text.split_once('/').unwrap_or_default();
        let kind = match kind.to_lowercase().trim_end_matches(".apps") {
            "deployment" | "deployments" | "deploy" => Kind::Deployment,
            "daemonset" | "daemonsets" | "ds" => Kind::DaemonSet,
            _ => return Err(usage()),
        };
        if !name.split('.').all(labels::is_dns_word) {
            return Err(usage());
        }
        Ok(Self {
            kind,
            name: name.to_owned(),
        })
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{}/{}",
            format!("{:?}", self.kind).to_lowercase(),
            self.name
        )
    }
}

pub async fn fetch(session: &Session, reference: &Reference) -> Result<PlainWorkload, Error> {
    let Reference { kind, name } = reference;
    let namespace = &session.place().namespace;
    let found = session.ports.workloads.fetch(*kind, name).await?;
    found.ok_or_else(|| {
        Error::invalid(format!(
            "there is no {kind:?} {name} in the namespace {namespace}"
        ))
    })
}

/// Loads the namespace's workloads, and says why if this one is not among them.
pub async fn check_watchable(session: &Session, reference: &Reference) -> Result<(), Error> {
    let fleet = &session.view.ready_with_workloads().await?.fleet;
    let table = if reference.kind == Kind::DaemonSet {
        &fleet.daemon_sets
    } else {
        &fleet.plain_deployments
    };
    if let Some(why) = table.gap().or(fleet.plain_pods.gap()) {
        return Err(Error::invalid(why));
    }
    if table.get(&reference.name).is_some() {
        return Ok(());
    }
    let workload = fetch(session, reference).await?;
    match workload.meta.labels.get(labels::ROLLOUT) {
        Some(rollout) => Err(Error::invalid(format!(
            "{reference} is one store of the rollout {rollout}: open that"
        ))),
        None => Ok(()),
    }
}

/// What `--adopt` takes over.
#[derive(Clone, Debug)]
pub enum Adopt {
    Workload(Reference),
    /// Whatever of the stack a store's cluster has already.
    Existing,
}

impl FromStr for Adopt {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "existing" => Ok(Self::Existing),
            _ => text.parse().map(Self::Workload),
        }
    }
}

impl Adopt {
    pub fn put_into(self, start: &mut Start) {
        match self {
            Self::Workload(Reference { kind, name }) => start.adopt = Some((kind, name)),
            Self::Existing => start.settings.adopt_existing = Some(true),
        }
    }
}
