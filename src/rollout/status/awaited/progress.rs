//! Whether there is more to wait for.

use super::work::Awaited;
use crate::fleet::ReleaseNumber;
use crate::rollout::engine::Gate;
use crate::rollout::intent::Rejection;
use crate::rollout::spec::Stage;
use crate::rollout::status::rollout::Status;

/// Where a wait stands.
enum Progress {
    UnderWay,
    /// Nothing more will happen, which does not yet say that the work was done.
    Settled,
    Ended(Rejection),
}

impl Awaited {
    /// `None` while there is more to wait for, and `Ok` only if the work was done.
    pub fn verdict(
        &self,
        status: &Status,
        release: ReleaseNumber,
    ) -> Option<Result<(), Rejection>> {
        match self.progress(status, release) {
            Progress::UnderWay => None,
            Progress::Settled => Some(self.outcome(status)),
            Progress::Ended(why) => Some(Err(why)),
        }
    }

    fn progress(&self, status: &Status, release: ReleaseNumber) -> Progress {
        let record = &status.record;
        if let Err(ahead) = status.check_not_ahead() {
            return Progress::Ended(ahead);
        }
        if !status.is_record_current() {
            return Progress::UnderWay;
        }
        if record.release.number != release {
            return stopped(format!(
                "release {release} was replaced by release {}",
                record.release.number
            ));
        }
        if status.is_mending() {
            return Progress::UnderWay;
        }
        let is_promotion = matches!(self, Self::Stage(_) | Self::Stores(_));
        if is_promotion && record.release.is_rolled_back() {
            return stopped(format!("release {release} was rolled back"));
        }

        let is_busy = self.headway(status).busy > 0;
        if let Some(brake) = &record.brake
            && self.is_stopped_by_the_brake(status, is_busy)
        {
            return stopped(format!("{} is {brake}", record.name));
        }
        match self {
            Self::Stage(stage) if !record.is_heading_for(*stage) => {
                stopped(format!("the goal of stage {stage} was withdrawn"))
            }
            Self::Stage(stage) => towards_stage(*stage, status, is_busy),
            Self::Everything if record.brake.is_some() => Progress::UnderWay,
            Self::Everything => towards_stage(due_stage(status, is_busy), status, is_busy),
            Self::Stores(_) | Self::Rollback(_) | Self::Retry(_) | Self::Amendment(_) => {
                if is_busy {
                    Progress::UnderWay
                } else {
                    Progress::Settled
                }
            }
        }
    }

    fn is_stopped_by_the_brake(&self, status: &Status, is_busy: bool) -> bool {
        if status.is_stuck_on_tampering() && is_busy {
            return true;
        }
        match self {
            Self::Stage(_) | Self::Stores(_) => true,
            Self::Rollback(_) | Self::Amendment(_) => false,
            Self::Retry(_) => is_busy && !status.record.lets_retries_through(),
            Self::Everything => !status.stores.iter().any(|store| store.returning),
        }
    }
}

fn stopped(why: String) -> Progress {
    Progress::Ended(Rejection::Stopped(why))
}

/// The stage that a goal or the schedule asks for, unless a soak or a window puts that off.
fn due_stage(status: &Status, is_busy: bool) -> Stage {
    let record = &status.record;
    let is_settled = status.unsettled() == 0;
    if is_settled && status.is_stage_due() && status.wants_driver() {
        return record.stage.next();
    }
    match &record.goal {
        Some(goal) if status.soak_ends().is_none() && (is_busy || is_settled) => goal.stage,
        _ => record.stage,
    }
}

fn towards_stage(goal: Stage, status: &Status, is_busy: bool) -> Progress {
    let record = &status.record;
    if record.stage < goal {
        return match status.gate() {
            Some(gate) if !gate.opens_by_itself() => {
                Progress::Ended(Rejection::NotYet(status.explain(&gate)))
            }
            _ => Progress::UnderWay,
        };
    }
    if is_busy {
        return Progress::UnderWay;
    }
    if goal < record.last_stage {
        return Progress::Settled;
    }
    // After the last stage, the gate stands before the release's completion.
    match status.gate() {
        Some(Gate::Unchecked | Gate::Uptime { .. } | Gate::Unvisited { .. }) => Progress::UnderWay,
        Some(Gate::Soaking { until, .. }) if until <= status.at && record.has_clusters() => {
            Progress::UnderWay
        }
        // A soak is left to a driver, unless it is so short that it ends within the minimum uptime.
        Some(Gate::Soaking { until, .. }) if status.uptime_ends() >= Some(until) => {
            Progress::UnderWay
        }
        Some(gate) if !gate.opens_by_itself() => {
            Progress::Ended(Rejection::NotYet(status.explain(&gate)))
        }
        _ => Progress::Settled,
    }
}
