//! The failure budget, and what the brakes let through.

use super::brake::BrakeKind;
use super::entry::Entry;
use super::failure::FailureOf;
use super::rollout::Record;

impl Record {
    pub fn is_halted(&self) -> bool {
        self.brake
            .as_ref()
            .is_some_and(|brake| brake.kind == BrakeKind::Halted)
    }

    /// A retry is an operator's answer to a halt, so only a pause stops it.
    pub fn lets_retries_through(&self) -> bool {
        self.brake.is_none() || (self.is_halted() && !self.retries_paused)
    }

    /// Whether the brakes let a store be admitted.
    pub fn lets_through(&self, entry: &Entry) -> bool {
        if self.brake.is_none() || self.is_returning(entry) {
            return true;
        }
        let repeats_its_release = entry.is_admitted_to(self.next_release(entry));
        let is_retried = entry.has_admission(|admission| admission.is_retry_asked());
        // Like a retry, new details for a store that has failed are an operator's answer to the halt.
        let is_mended = entry.failure.is_some() && entry.has_old_details();
        let is_an_answer = entry.retry_due || (repeats_its_release && (is_retried || is_mended));
        is_an_answer && self.lets_retries_through()
    }

    pub fn failed(&self) -> usize {
        self.stores.count(Entry::counts_as_failed)
    }

    pub fn failures_allowed(&self) -> usize {
        let tried = self.stores.count(Entry::was_tried);
        self.settings().max_failed.rounded_down(tried)
    }

    /// A release that is rolled back has no budget left to break, but a restart or new details still have.
    pub fn counts_towards_a_halt(&self, entry: &Entry) -> bool {
        let is_settled = self.release.is_rolled_back() && entry.has_failure_of(FailureOf::Release);
        entry.counts_as_failed() && !is_settled
    }

    pub fn is_over_budget(&self) -> bool {
        let failed = self.stores.count(|entry| self.counts_towards_a_halt(entry));
        failed > self.failures_allowed()
    }
}
