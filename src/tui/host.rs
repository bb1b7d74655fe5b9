//! What the console needs from the command line that opened it.

use std::path::PathBuf;
use std::sync::Arc;

use crate::ops::{Session, Snapshot};
use crate::port::{Impersonation, Place};
use crate::rollout::status::Status;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub context: String,
    /// With `None`, the context's own namespace is used.
    pub namespace: Option<String>,
}

/// Opens a session. It may block, as a credential helper does.
pub type Connect = Arc<dyn Fn(&Destination) -> anyhow::Result<Session> + Send + Sync>;

/// Spells out the command that a rollout most likely needs next.
pub type Advise = Arc<dyn Fn(&Place, &Snapshot, &Status) -> String + Send + Sync>;

#[derive(Clone)]
pub struct Host {
    /// The kubeconfig's contexts. There are none in the demo, or in a pod.
    pub contexts: Vec<String>,
    pub connect: Connect,
    pub advise: Advise,
    /// The file that `--kubeconfig` named.
    pub kubeconfig: Option<PathBuf>,
    pub impersonation: Impersonation,
}
