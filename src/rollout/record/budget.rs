//! The failure budget, and what the brakes let through.

use super::brake::BrakeKind;
use super::entry::Entry;
use super::failure::FailureOf;
use super::rollout::Record;
use crate::rollout::spec::StoreId;

/// The release has one. Restarts and new details have another, for the failures that are not the release's.
pub struct Budget {
    pub failed: Vec<StoreId>,
    pub allowed: usize,
}

impl Budget {
    fn is_broken(&self) -> bool {
        self.failed.len() > self.allowed
    }
}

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

    /// It is the release's budget, unless the other one is broken.
    pub fn failures_allowed(&self) -> usize {
        let budget = self
            .broken_budget()
            .unwrap_or_else(|| self.release_budget());
        budget.allowed
    }

    /// The budget that calls for a halt, if either does. A release that is rolled back has none left to break.
    pub fn broken_budget(&self) -> Option<Budget> {
        let of_the_release = self.release_budget();
        if of_the_release.is_broken() && !self.release.is_rolled_back() {
            return Some(of_the_release);
        }
        Some(self.amendment_budget()).filter(Budget::is_broken)
    }

    fn release_budget(&self) -> Budget {
        self.budget(Entry::was_tried, |entry| {
            entry.has_failure_of(FailureOf::Release)
        })
    }

    /// It is apart, or a restart of the whole fleet would let a canary fail within the fleet's 2%.
    fn amendment_budget(&self) -> Budget {
        self.budget(Entry::was_amended, |entry| {
            !entry.has_failure_of(FailureOf::Release)
        })
    }

    fn budget(&self, was_tried: fn(&Entry) -> bool, is_its_failure: fn(&Entry) -> bool) -> Budget {
        let tried = self.stores.count(was_tried);
        Budget {
            failed: self
                .stores
                .names(|entry| entry.counts_as_failed() && is_its_failure(entry)),
            allowed: self.settings().max_failed.rounded_down(tried),
        }
    }
}
