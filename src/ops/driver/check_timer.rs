//! Decides when a driver runs the metric checks.

use std::time::Duration;

use tokio::time::Instant;

use crate::rollout::engine::Gate;
use crate::rollout::status::Status;

const CHECK_EVERY: Duration = Duration::from_secs(10);
/// The pause while a gate waits for the checks.
const CHECK_SOON: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct CheckTimer {
    last_began: Option<Instant>,
}

impl CheckTimer {
    /// Whether the checks are to run now. If so, they count as begun.
    pub fn begin(&mut self, status: &Status) -> bool {
        if status.record.policy().checks.is_empty() {
            return false;
        }
        let pause = if status.gate() == Some(Gate::Unchecked) {
            CHECK_SOON
        } else {
            CHECK_EVERY
        };
        let is_due = self.last_began.is_none_or(|began| began.elapsed() >= pause);
        if is_due {
            self.last_began = Some(Instant::now());
        }
        is_due
    }
}
