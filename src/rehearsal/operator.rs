//! The person in a rehearsal, who never keeps a rollout waiting and never steps in.

use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::rollout::engine::{CheckResults, Gate, Survey};
use crate::rollout::intent::{self, Intent, Request, Target};
use crate::rollout::record::{BrakeKind, Checked, Record};

const NAME: &str = "a person";

/// The record once the person has done what the rollout waits for, if there is anything.
pub fn act(survey: &Survey, stored: &Record, fleet: &Fleet) -> Option<Record> {
    let request = Request {
        rollout: stored.name.clone(),
        release: Some(stored.release.number),
        intent: what_is_awaited(survey)?,
        reason: None,
        by: NAME.to_owned(),
        check_results: passed_checks(stored, survey.at),
        vault: None,
    };
    intent::apply(Some(stored), fleet, &request, survey.at)
        .ok()?
        .next
}

fn what_is_awaited(survey: &Survey) -> Option<Intent> {
    let record = &survey.record;
    if let Some(brake) = &record.brake {
        return (brake.kind == BrakeKind::Paused).then_some(Intent::Resume { force: false });
    }
    let is_early = survey.scheduled().is_some_and(|due| survey.at < due) && record.goal.is_none();
    if !record.release.is_open() || record.is_at_last_stage() || is_early {
        return None;
    }
    let is_needed = match survey.gate() {
        Some(Gate::Approval { .. }) => true,
        None => !survey.is_stage_due(),
        Some(_) => false,
    };
    is_needed.then(|| Intent::Promote {
        target: Target::Stage(record.stage.next()),
        force: false,
    })
}

pub fn passed_checks(record: &Record, now: Timestamp) -> Option<CheckResults> {
    let queries = &record.policy().checks;
    (!queries.is_empty()).then(|| CheckResults {
        release: record.release.number,
        queries: queries.clone(),
        checked: Checked {
            stage: record.stage,
            at: now,
            failure: None,
        },
        stores: Some(Vec::new()),
    })
}
