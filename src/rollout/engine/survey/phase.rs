//! What the stores' states mean for the release as a whole.

use super::store::State;
use super::totals::Counted;
use super::whole::{Phase, Survey};
use crate::fleet::text;
use crate::rollout::record::{Action, BrakeKind, ITSELF, Outcome};
use crate::rollout::spec::Stage;

impl Survey {
    /// Notes which of the stores that caused a halt have come up since.
    pub(in crate::rollout::engine) fn note_recoveries(&mut self) {
        let Some(brake) = &mut self.record.brake else {
            return;
        };
        let is_up = |name: &str| {
            self.stores
                .find(name)
                .is_some_and(|store| store.state == State::Updated)
        };
        brake.recovered = brake
            .stores
            .iter()
            .filter(|name| is_up(name))
            .cloned()
            .collect();
    }

    pub(in crate::rollout::engine) fn complete_if_done(&mut self) {
        let record = &self.record;
        let may_complete =
            record.release.is_open() && record.is_at_last_stage() && record.brake.is_none();
        if !may_complete || self.unproven().is_some() {
            return;
        }
        let updated = self.count(State::Updated);
        let text = format!(
            "Complete: {updated} of {} updated",
            text::count(self.stores.len(), "store")
        );
        self.record.release.outcome = Outcome::Complete;
        let event = self.record.event(self.at, ITSELF, Action::Complete, text);
        self.record.log(event);
    }

    pub(in crate::rollout::engine) fn find_phase(&self) -> Phase {
        let is_returning = self.totals.has(Counted::Returning);
        let brake = self.record.brake.as_ref().map(|brake| brake.kind);
        match (self.record.release.outcome, brake) {
            (Outcome::RolledBack, _) if is_returning => Phase::RollingBack,
            (_, Some(BrakeKind::Halted)) => Phase::Halted,
            (_, Some(BrakeKind::Paused)) => Phase::Paused,
            (Outcome::RolledBack, None) => Phase::RolledBack,
            (Outcome::Complete, None) => Phase::Complete,
            (Outcome::Open | Outcome::Superseded, None) => {
                self.phase_of_an_open_release(is_returning)
            }
        }
    }

    fn phase_of_an_open_release(&self, is_returning: bool) -> Phase {
        let is_advancing = self.record.goal.is_some() && self.gate().is_none();
        if self.unsettled() > 0 || is_advancing {
            return Phase::Rolling;
        }
        if self.record.stage == Stage::NONE && !self.totals.has(Counted::Released) {
            return Phase::Planned;
        }
        if is_returning {
            Phase::Rolling
        } else {
            Phase::Waiting
        }
    }
}
