//! What keeps the next stage from being promoted, or the last one from completing the release.

use jiff::Timestamp;

use super::totals::Counted;
use super::whole::Survey;
use crate::fleet::text;
use crate::rollout::engine::waves;
use crate::rollout::health::MovedTag;
use crate::rollout::spec::Stage;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gate {
    #[error("stage {stage} has not settled: {} queued or updating", text::count(*busy, "store"))]
    Unsettled { stage: Stage, busy: usize },
    #[error("no store of wave {wave} is updated, so nothing is proven")]
    Unproven { wave: Stage },
    #[error("wave {wave} has {} offline, {allowed} allowed", text::count(*offline, "store"))]
    Offline {
        wave: Stage,
        offline: usize,
        allowed: usize,
    },
    /// The wave has yet to be filled, and no store that it has is updated.
    #[error("{0}")]
    ShortWave(String),
    #[error("{0}")]
    Check(String),
    #[error("stage {stage} soaks until {until:.0}")]
    Soaking { stage: Stage, until: Timestamp },
    #[error("stage {stage} must stay up until {until:.0} (--min-uptime)")]
    Uptime { stage: Stage, until: Timestamp },
    #[error("{} yet to be visited afresh", text::count(*stores, "store"))]
    Unvisited { stores: usize },
    #[error("{0}")]
    TagMoved(MovedTag),
    #[error("stage {stage} waits for a person to promote it")]
    Approval { stage: Stage },
    #[error("the checks have yet to pass")]
    Unchecked,
}

impl Gate {
    /// Whether a driver and some time are all that it takes.
    pub fn opens_by_itself(&self) -> bool {
        matches!(
            self,
            Self::Unsettled { .. }
                | Self::Soaking { .. }
                | Self::Uptime { .. }
                | Self::Unvisited { .. }
                | Self::Unchecked
        )
    }
}

impl Survey {
    /// The first gate that is closed, if any is.
    pub fn gate(&self) -> Option<Gate> {
        if self.record.release.is_complete() {
            return None;
        }
        let unproven = match self.unproven() {
            // No news stays fresh, so nobody visits for a promotion that nobody has asked for.
            Some(Gate::Unvisited { .. }) if !self.is_about_to_go_on() => self.unchecked_gate(),
            other => other,
        };
        match unproven {
            // The promotion that approves a stage runs the checks, so the person is what it waits for.
            Some(Gate::Unchecked) => self.approval_gate().or(Some(Gate::Unchecked)),
            Some(gate) => Some(gate),
            None => self.approval_gate(),
        }
    }

    /// What the stage that is promoted has yet to prove.
    pub fn unproven(&self) -> Option<Gate> {
        if let Some(moved) = self.moved_tags.first() {
            return Some(Gate::TagMoved(moved.clone()));
        }
        if let Some(unsettled) = self.unsettled_gate() {
            return Some(unsettled);
        }
        if self.record.stage == Stage::NONE {
            return self.uptime_gate();
        }
        self.no_updated_store_gate()
            .or_else(|| self.offline_gate())
            .or_else(|| self.failed_check_gate())
            .or_else(|| self.soak_gate())
            .or_else(|| self.uptime_gate())
            .or_else(|| self.unvisited_gate())
            .or_else(|| self.unchecked_gate())
    }

    fn is_about_to_go_on(&self) -> bool {
        let is_to_complete = self.record.is_at_last_stage() && self.record.brake.is_none();
        is_to_complete || (self.is_stage_due() && self.approval_gate().is_none())
    }

    fn unvisited_gate(&self) -> Option<Gate> {
        let stores = self.unvisited(self.at).len();
        (stores > 0).then_some(Gate::Unvisited { stores })
    }

    pub fn unsettled_gate(&self) -> Option<Gate> {
        let stage = self.record.stage;
        let busy = self.unsettled();
        (busy > 0).then_some(Gate::Unsettled { stage, busy })
    }

    pub fn soak_gate(&self) -> Option<Gate> {
        let stage = self.record.stage;
        self.soak_ends().map(|until| Gate::Soaking { stage, until })
    }

    pub fn uptime_gate(&self) -> Option<Gate> {
        let stage = self.record.stage;
        self.uptime_ends()
            .map(|until| Gate::Uptime { stage, until })
    }

    pub fn failed_check_gate(&self) -> Option<Gate> {
        let checked = self.record.checked_at_this_stage()?;
        checked.failure.clone().map(Gate::Check)
    }

    pub(super) fn offline_gate(&self) -> Option<Gate> {
        let most = self.record.policy().max_offline?;
        let wave = self.record.stage;
        let offline = self.totals.count(Counted::OfflineInTheWave);
        let allowed = most.rounded_down(self.totals.count(Counted::InTheWave));
        (offline > allowed).then_some(Gate::Offline {
            wave,
            offline,
            allowed,
        })
    }

    /// The last wave takes the stores that are away, so there any wave's store will do.
    fn no_updated_store_gate(&self) -> Option<Gate> {
        let wave = self.record.stage;
        let proof = if self.record.is_at_last_stage() {
            Counted::Updated
        } else {
            Counted::UpdatedInTheWave
        };
        if self.totals.has(proof) {
            return None;
        }
        Some(waves::shortfall(&self.record, wave).map_or(Gate::Unproven { wave }, Gate::ShortWave))
    }

    fn unchecked_gate(&self) -> Option<Gate> {
        let record = &self.record;
        if record.policy().checks.is_empty() {
            return None;
        }
        let checked = record.checked_at_this_stage();
        let ran_after_the_soak = checked.is_some_and(|checked| record.soak.was_over_at(checked.at));
        (!ran_after_the_soak).then_some(Gate::Unchecked)
    }

    fn approval_gate(&self) -> Option<Gate> {
        let stage = self.record.stage.next();
        let needs_approval = self.record.policy().approve.contains(&stage);
        (needs_approval && !self.record.approved.contains(&stage))
            .then_some(Gate::Approval { stage })
    }
}
