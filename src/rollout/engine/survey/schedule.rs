//! When the next stage is due, and whether it may be promoted now.

use jiff::Timestamp;

use super::whole::Survey;
use crate::rollout::engine::check_results::CheckResults;
use crate::rollout::spec::{Stage, later};

impl Survey {
    /// Whether the next stage is due and every gate is open.
    pub fn may_promote(&self, results: Option<&CheckResults>) -> bool {
        self.is_stage_due() && self.gate().is_none() && self.has_a_fresh_pass(results)
    }

    /// Whether a goal or the schedule asks for the next stage now.
    pub fn is_stage_due(&self) -> bool {
        let is_on_schedule = self.scheduled().is_some_and(|due| due <= self.at);
        self.record.brake.is_none() && (self.record.goal.is_some() || is_on_schedule)
    }

    /// When the schedule promotes the next stage, gates permitting.
    pub fn scheduled(&self) -> Option<Timestamp> {
        let record = &self.record;
        if !record.release.is_open() || record.is_at_last_stage() {
            return None;
        }
        let every = record.policy().every;
        match (record.promoted.last(), &record.release.spec.at) {
            (Some(last), _) => Some(later(*last, every?.get())),
            (None, Some(at)) => Some(at.time),
            (None, None) => every.map(|_| record.release.started),
        }
    }

    /// A stored pass may be old, so a promotion also takes checks that have only just run, if the release has any.
    pub fn has_a_fresh_pass(&self, results: Option<&CheckResults>) -> bool {
        let record = &self.record;
        if record.stage == Stage::NONE || record.policy().checks.is_empty() {
            return true;
        }
        results.is_some_and(|results| {
            results.are_current(record, self.at)
                && results.checked.failure.is_none()
                && record.soak.was_over_at(results.checked.at)
        })
    }

    /// The earliest time at which a store or a gate changes by itself. `others` are known already.
    pub(in crate::rollout::engine) fn find_due(
        &self,
        others: impl Iterator<Item = Timestamp>,
    ) -> Option<Timestamp> {
        let mut of_stores = self.totals.dues().map(|(due, _)| due);
        let of_a_store = of_stores.find(|due| *due > self.at);
        let of_gates = [self.soak_ends(), self.uptime_ends(), self.scheduled()];
        let all = of_gates
            .into_iter()
            .flatten()
            .chain(of_a_store)
            .chain(others);
        // A time that has passed would wake a driver without end.
        all.filter(|due| *due > self.at).min()
    }
}
