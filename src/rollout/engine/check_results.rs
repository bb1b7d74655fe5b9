//! What a run of the metric checks found. A driver or a command runs them.

use jiff::{SignedDuration, Timestamp};

use crate::fleet::ReleaseNumber;
use crate::rollout::record::{Checked, Record};
use crate::rollout::spec::StoreId;

/// A pass that is older than this promotes nothing.
const FRESH: SignedDuration = SignedDuration::from_secs(45);

#[derive(Clone, Debug, PartialEq)]
pub struct CheckResults {
    pub release: ReleaseNumber,
    /// The policy can change while they run, and they then say nothing.
    pub queries: Vec<String>,
    pub checked: Checked,
    /// The stores that a failing series named, and why. It is `None` when a query gave no answer.
    pub stores: Option<Vec<(StoreId, String)>>,
}

impl CheckResults {
    pub fn are_current(&self, record: &Record, now: Timestamp) -> bool {
        self.release == record.release.number
            && self.queries == record.policy().checks
            && self.checked.stage == record.stage
            && now.duration_since(self.checked.at) < FRESH
    }
}
