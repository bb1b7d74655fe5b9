//! A store's failure since the current release was started.

use jiff::Timestamp;

/// It stands until the store is updated after all.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub reason: String,
    pub since: Timestamp,
    /// An operator has said that it no longer counts against the budget.
    pub waived: bool,
    pub cause: Cause,
    pub of: FailureOf,
    /// The last lines of the pod that a revert removed.
    pub log: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// Its pod did not come up.
    #[default]
    Pod,
    /// Its images could not be pulled ahead.
    Pull,
    /// Its pod crashed. Being ready again does not clear this.
    Crash,
    /// A metric check named it. Being ready does not clear this either.
    Check,
}

/// What it was that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureOf {
    #[default]
    Release,
    /// A restart or new details, on a store that runs another release than the current one.
    Amendment,
    /// New details, which rollwave has since taken back. Being ready on the old ones does not clear this.
    RevertedDetails,
}

impl Failure {
    /// It leads a line that is an Event, and is kept because there is no log.
    pub const EVENT: &str = "(no log) ";

    pub fn kept_event(&self) -> Option<&str> {
        self.log.first()?.strip_prefix(Self::EVENT)
    }

    pub fn new(cause: Cause, reason: &str, since: Timestamp) -> Self {
        Self {
            reason: reason.to_owned(),
            since,
            waived: false,
            cause,
            of: FailureOf::Release,
            log: Vec::new(),
        }
    }
}
