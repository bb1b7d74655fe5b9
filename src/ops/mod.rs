//! What the console and the command line both do: watch, commit an intent, drive.

mod adopt;
mod announce;
mod checks;
mod commit;
pub mod doctor;
mod driver;
pub mod follow;
pub mod guard;
pub mod inspect;
mod lease;
pub mod logs;
mod place;
pub mod preview;
mod recover;
pub mod remove;
mod session;
mod snapshot;
pub mod start;

pub use commit::{Committed, Proposal};
pub use driver::{Driver, Role};
pub use session::{Remark, Session, Subject};
pub use snapshot::{Link, Rollout, Snapshot};

use crate::input::InputError;
use crate::port::PortError;
use crate::rollout::Rejection;
use crate::rollout::codec::Unreadable;

/// Above this many stores, `y` is too easy: the operator types their number.
pub const MOST_FOR_A_YES: usize = 100;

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
