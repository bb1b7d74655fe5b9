//! Why a request is not carried out.

use crate::fleet::template::FieldError;
use crate::rollout::adoption::Obstacle;
use crate::rollout::record::format::Unreadable;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The request itself is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The manifest is wrong, and the caller can turn the field into a line.
    #[error("{0}")]
    Manifest(FieldError),
    /// It takes a person's decision.
    #[error("{0}")]
    Stopped(String),
    /// The same request may succeed later.
    #[error("{0}")]
    NotYet(String),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

impl From<Obstacle> for Rejection {
    fn from(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Lasting(why) => Self::Invalid(why),
            Obstacle::Passing(why) => Self::NotYet(why),
        }
    }
}
