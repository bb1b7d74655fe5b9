//! Why an operation failed.

use crate::input::InputError;
use crate::port::PortError;
use crate::rollout::intent::Rejection;
use crate::rollout::record::format::Unreadable;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Port(#[from] PortError),
    #[error("the view of the cluster is not live: {0}")]
    Stale(String),
    #[error("the record has changed since this was planned")]
    Outdated,
    #[error("there is no rollout {name} in the namespace {namespace}")]
    NoRollout { name: String, namespace: String },
}

impl Error {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::Rejected(Rejection::Invalid(cause.into()))
    }
}

impl From<Unreadable> for Error {
    fn from(error: Unreadable) -> Self {
        Self::Rejected(error.into())
    }
}
