//! What a store's Jobs have done. It is remembered, because a Job can be deleted and must still not run twice.

use jiff::Timestamp;

use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::Digest;

/// A run of one Job on one store. It is stored before the Job is let go.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// It stands for the Job's name.
    pub job: Fingerprint,
    /// What a success is good for: a release, or a template.
    pub of: Digest,
    pub state: RunState,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunState {
    Started {
        /// It stands for the Job's uid.
        uid: Fingerprint,
        at: Timestamp,
        /// Since when its pod has had an error that may pass.
        error_since: Option<Timestamp>,
    },
    Succeeded,
    Failed(String),
    /// The Job was deleted before anybody saw how it ended.
    Vanished,
}

impl Run {
    /// Whether it is under way in the Job that has this uid.
    pub fn is_started_in(&self, job_uid: &str) -> bool {
        matches!(self.state, RunState::Started { uid, .. } if uid == Fingerprint::of(job_uid))
    }
}
