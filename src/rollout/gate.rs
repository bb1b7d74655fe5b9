//! What keeps the next stage from being promoted, and when it is due.

use jiff::Timestamp;

use super::checks::Findings;
use super::digests::MovedTag;
use super::health::later;
use super::history::Action;
use super::record::{ITSELF, Record};
use super::release::Outcome;
use super::{State, Survey, waves};
use crate::fleet::text;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gate {
    #[error("stage {stage} has not settled: {} queued or updating", text::count(*busy, "store"))]
    Unsettled { stage: usize, busy: usize },
    #[error("no store of wave {wave} is updated, so nothing is proven")]
    Unproven { wave: usize },
    #[error("wave {wave} has {} offline, {allowed} allowed", text::count(*offline, "store"))]
    Offline {
        wave: usize,
        offline: usize,
        allowed: usize,
    },
    /// The wave has yet to be filled, and no store that it has is updated.
    #[error("{0}")]
    ShortWave(String),
    #[error("{0}")]
    Check(String),
    #[error("stage {stage} soaks until {until:.0}")]
    Soaking { stage: usize, until: Timestamp },
    #[error("stage {stage} must stay up until {until:.0} (--min-uptime)")]
    Uptime { stage: usize, until: Timestamp },
    #[error("{0}")]
    TagMoved(MovedTag),
    #[error("stage {stage} waits for a person to promote it")]
    Approval { stage: usize },
    #[error("the checks have yet to pass")]
    Unchecked,
}

impl Gate {
    /// Whether a driver and some time are all that it takes.
    pub fn opens_by_itself(&self) -> bool {
        matches!(
            self,
            Self::Unsettled { .. } | Self::Soaking { .. } | Self::Uptime { .. } | Self::Unchecked
        )
    }
}

impl Survey {
    /// What the stage that is promoted has yet to prove.
    pub fn unproven(&self) -> Option<Gate> {
        let (record, stage, busy) = (&self.record, self.record.stage, self.unsettled());
        if let Some(moved) = self.moved_tags.first() {
            return Some(Gate::TagMoved(moved.clone()));
        }
        if busy > 0 {
            return Some(Gate::Unsettled { stage, busy });
        }
        let uptime = self
            .uptime_ends()
            .map(|until| Gate::Uptime { stage, until });
        if stage == 0 {
            return uptime;
        }
        let is_last = stage >= record.waves;
        if !self
            .stores
            .iter()
            .any(|store| (is_last || store.wave == stage) && store.state == State::Updated)
        {
            return Some(
                waves::shortfall(record, stage)
                    .map_or(Gate::Unproven { wave: stage }, Gate::ShortWave),
            );
        }
        let checked = record
            .checked
            .as_ref()
            .filter(|checked| checked.stage == stage);
        let failed_check = checked
            .and_then(|checked| checked.failure.clone())
            .map(Gate::Check);
        let soak = self.soak_ends().map(|until| Gate::Soaking { stage, until });
        let has_passed = checked
            .zip(record.proving.soaked())
            .is_some_and(|(checked, since)| checked.at >= since);
        let unchecked =
            (!record.policy().checks.is_empty() && !has_passed).then_some(Gate::Unchecked);
        self.too_dark()
            .or(failed_check)
            .or(soak)
            .or(uptime)
            .or(unchecked)
    }

    /// Lets the release go on with every digest that its tags have had so far.
    pub fn accept_moved_tag(&self, next: &mut Record) {
        let digests = self.moved_tags.iter().flat_map(|moved| &moved.digests);
        next.release
            .accepted_digests
            .extend(digests.map(|(digest, _)| digest.clone()));
    }

    pub(super) fn too_dark(&self) -> Option<Gate> {
        let (most, stage) = (self.record.policy().max_offline?, self.record.stage);
        let wave = || {
            self.stores
                .iter()
                .filter(|store| store.wave == stage && store.state != State::Gone)
        };
        let (offline, allowed) = (
            wave().filter(|store| !store.online).count(),
            most.rounded_down(wave().count()),
        );
        (offline > allowed).then_some(Gate::Offline {
            wave: stage,
            offline,
            allowed,
        })
    }

    pub fn gate(&self) -> Option<Gate> {
        let (record, stage) = (&self.record, self.record.stage + 1);
        let unapproved =
            record.policy().approve.contains(&stage) && !record.approved.contains(&stage);
        let gate = self
            .unproven()
            .filter(|gate| !unapproved || *gate != Gate::Unchecked);
        gate.or(unapproved.then_some(Gate::Approval { stage }))
            .filter(|_| record.release.outcome != Outcome::Complete)
    }

    /// The stage that a promotion with no target means. It does not queue behind a closed gate.
    pub fn next_stage(&self, force: bool) -> Result<usize, Gate> {
        let record = &self.record;
        // The promotion itself runs the checks afresh, and is the approval. An uptime is short enough to wait for.
        let closed = self
            .unproven()
            .filter(|gate| !matches!(gate, Gate::Unchecked | Gate::Check(_) | Gate::Uptime { .. }));
        let closed =
            closed.filter(|_| !force && record.stage < record.waves && record.brake.is_none());
        closed.map_or(Ok(record.waves.min(record.stage + 1)), Err)
    }

    /// When the schedule promotes the next stage, gates permitting.
    pub fn scheduled(&self) -> Option<Timestamp> {
        let (record, every) = (&self.record, self.record.policy().every);
        let due = match record.promoted.last() {
            Some(last) => Some(later(*last, every?.get())),
            None => record
                .release
                .at
                .as_ref()
                .map(|at| at.time)
                .or(every.map(|_| record.release.started)),
        };
        due.filter(|_| record.release.outcome == Outcome::Open && record.stage < record.waves)
    }

    /// When a stage was promoted, or will be at the earliest.
    pub fn time_of(&self, stage: usize) -> Option<Timestamp> {
        let planned = || {
            let next = self.scheduled()?.max(self.soak_ends().unwrap_or(self.at));
            (self.record.stage + 1..stage).try_fold(next, |at, _| {
                Some(later(at, self.record.policy().every?.get()))
            })
        };
        self.record
            .promoted
            .get(stage.checked_sub(1)?)
            .copied()
            .or_else(planned)
    }

    /// Whether a goal or the schedule asks for the next stage now.
    pub fn is_stage_due(&self) -> bool {
        self.record.brake.is_none()
            && (self.record.goal.is_some() || self.scheduled().is_some_and(|due| due <= self.at))
    }

    /// Whether checks that have only just run, if the release has any, agree with the stored pass.
    pub(super) fn is_vouched_for(&self, findings: Option<&Findings>) -> bool {
        let record = &self.record;
        let passes = |findings: &Findings| {
            let after_the_soak = record
                .proving
                .soaked()
                .is_some_and(|since| findings.checked.at >= since);
            findings.are_current(record, self.at)
                && findings.checked.failure.is_none()
                && after_the_soak
        };
        record.stage == 0 || record.policy().checks.is_empty() || findings.is_some_and(passes)
    }

    /// Promotes one stage, if it is due and the gates are open. The next is then timed from now.
    pub(super) fn advance(&mut self, findings: Option<&Findings>) -> bool {
        if !self.is_stage_due() || self.gate().is_some() || !self.is_vouched_for(findings) {
            return false;
        }
        let (goal, record) = (self.record.goal.clone(), &mut self.record);
        record.reach_stage(record.stage + 1, self.at);
        let (by, why) = match &goal {
            Some(goal) => (
                goal.by.as_str(),
                format!("on the way to stage {}", goal.stage),
            ),
            None => (ITSELF, "on schedule".to_owned()),
        };
        record.log(
            self.at,
            by,
            Action::Promote,
            format!("Promote stage {}, {why}", record.stage),
            None,
        );
        true
    }
}
