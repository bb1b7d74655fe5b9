//! The ways in which a request can fail.

use crate::fleet::template::FieldError;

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
        resource: String,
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
