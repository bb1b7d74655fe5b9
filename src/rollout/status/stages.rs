//! How far each stage has got, and when.

use jiff::Timestamp;
use serde::Serialize;

use super::rollout::Status;
use crate::rollout::engine::{Gate, State};
use crate::rollout::intent;
use crate::rollout::spec::{Stage, later};

/// One stage, counted with all the waves before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub stage: Stage,
    pub stores: usize,
    pub updated: usize,
    pub busy: usize,
    pub failing: usize,
}

impl Status {
    pub fn tallies(&self) -> Vec<Tally> {
        self.record
            .stages()
            .map(|stage| self.tally(stage))
            .collect()
    }

    pub fn tally(&self, stage: Stage) -> Tally {
        let mut tally = Tally {
            stage,
            ..Tally::default()
        };
        for store in self.stores.iter().filter(|store| store.wave <= stage) {
            tally.stores += 1;
            tally.updated += usize::from(store.state == State::Updated);
            tally.busy += usize::from(store.is_busy());
            tally.failing += usize::from(store.counted);
        }
        tally
    }

    /// The stage that a promotion with no target means. It does not queue behind a closed gate.
    pub fn next_stage(&self, force: bool) -> Result<Stage, Gate> {
        let record = &self.record;
        if record.is_at_last_stage() {
            return Ok(record.last_stage);
        }
        // Under a brake, the promotion has a better reason to give.
        if force || record.brake.is_some() {
            return Ok(record.stage.next());
        }
        match self.unproven() {
            // The promotion itself runs the checks afresh, and is the approval. An uptime is short enough to wait for.
            None
            | Some(
                Gate::Unchecked | Gate::Check(_) | Gate::Uptime { .. } | Gate::Unvisited { .. },
            ) => Ok(record.stage.next()),
            Some(gate) => Err(gate),
        }
    }

    /// When a stage was promoted, or will be at the earliest.
    pub fn time_of(&self, stage: Stage) -> Option<Timestamp> {
        let record = &self.record;
        if stage == Stage::NONE {
            return None;
        }
        if let Some(promoted) = record.promoted.get(stage.previous().0) {
            return Some(*promoted);
        }
        let mut time = self.scheduled()?.max(self.soak_ends().unwrap_or(self.at));
        for _ in record.stage.next().through(stage.previous()) {
            time = later(time, record.policy().every?.get());
        }
        Some(time)
    }

    /// The first wave that was released by the request for this stage. It is read from the history, so that a step
    /// which is run again is judged like the first.
    pub(super) fn first_wave_on_the_way_to(&self, stage: Stage) -> Stage {
        let record = &self.record;
        let title = intent::stage_title(record, stage);
        let Some(request) = record
            .history
            .iter()
            .find(|event| event.text.starts_with(&title))
        else {
            return stage;
        };
        let earlier = record
            .promoted
            .iter()
            .filter(|promoted| **promoted < request.at);
        Stage(earlier.count()).next()
    }
}
