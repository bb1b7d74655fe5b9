//! Whether anything waits for a driver.

use super::gate::Gate;
use super::store::Store;
use super::totals::Counted;
use super::whole::{Phase, Survey};
use crate::rollout::spec::OnFailure;

impl Survey {
    /// Whether anything would happen if there were a driver.
    pub fn wants_driver(&self) -> bool {
        self.has_work() || (self.has_unstored_wait && self.ahead().is_none())
    }

    /// Whether rollwave has something of its own to put right, which no waiting command may leave undone.
    pub fn is_mending(&self) -> bool {
        self.has_chores
            || self.must_roll_back()
            || self.totals.has(Counted::SentBackUnasked)
            || self.has_an_update_to_see_through()
    }

    /// Whether a change to the adopted workload has stopped all the work that is left.
    pub fn is_stuck_on_tampering(&self) -> bool {
        let can_go_on = |store: &Store| store.returning && !store.cannot_be_handed_back;
        self.is_tampered_with && !self.stores.iter().any(can_go_on)
    }

    pub(in crate::rollout) fn must_roll_back(&self) -> bool {
        self.phase == Phase::Halted
            && !self.is_tampered_with
            && self.record.policy().on_failure == OnFailure::Rollback
            && self.record.release.is_open()
    }

    pub(in crate::rollout::engine) fn has_work(&self) -> bool {
        if self.ahead().is_some() {
            return false;
        }
        self.totals.has(Counted::WithWork) || self.has_work_on_the_stage() || self.is_mending()
    }

    fn has_work_on_the_stage(&self) -> bool {
        match self.gate() {
            None => self.is_stage_due(),
            Some(Gate::Unchecked | Gate::Check(_)) => {
                self.is_stage_due() || self.record.is_at_last_stage()
            }
            Some(Gate::Unvisited { .. }) => true,
            Some(Gate::Soaking { until, .. }) => until <= self.at && self.record.has_clusters(),
            Some(_) => false,
        }
    }

    fn has_an_update_to_see_through(&self) -> bool {
        let is_braked = self.record.brake.is_some() && !self.is_tampered_with;
        is_braked && self.totals.has(Counted::ToSeeThrough)
    }
}
