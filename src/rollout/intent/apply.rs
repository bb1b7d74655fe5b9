//! From a request to the next record.

use jiff::Timestamp;

use super::edit::Edit;
use super::effect::{self, Applied, Effect};
use super::rejection::Rejection;
use super::request::{Intent, Request, Target};
use super::{
    eject, enroll, hold, move_stores, older_driver, pause, promote, prune, recover, restart,
    resume, retry, rollback, set, start,
};
use crate::fleet::Fleet;
use crate::rollout::engine::{self, Evidence, Survey};
use crate::rollout::record::{Action, Record, format};

/// It only records the intent. A driver carries it out.
pub fn apply(
    stored: Option<&Record>,
    fleet: &Fleet,
    request: &Request,
    now: Timestamp,
) -> Result<Applied, Rejection> {
    let survey = stored
        .map(|stored| survey_for(request, stored, fleet, now))
        .transpose()?;
    let mut applied = match (&request.intent, &survey) {
        (Intent::Start(start), _) => start::apply(survey.as_ref(), fleet, start, request, now)?,
        (_, Some(survey)) => change(survey, fleet, request)?,
        (_, None) => {
            return Err(Rejection::Stopped(format!(
                "the rollout {} is gone",
                request.rollout
            )));
        }
    };
    if let Some(next) = &applied.next {
        applied
            .effect
            .warnings
            .extend(older_driver::warning(next, fleet, now));
    }
    Ok(applied)
}

/// How things stand, if the record may be changed.
fn survey_for(
    request: &Request,
    stored: &Record,
    fleet: &Fleet,
    now: Timestamp,
) -> Result<Survey, Rejection> {
    format::check_writable(stored)?;
    let evidence = Evidence::of_checks(request.check_results.clone());
    let survey = engine::catch_up(stored, fleet, &evidence, now);
    if request.intent != Intent::Recover {
        recover::check_not_ahead(&survey)?;
    }
    Ok(survey)
}

/// Applies any intent but a start.
fn change(survey: &Survey, fleet: &Fleet, request: &Request) -> Result<Applied, Rejection> {
    request.check_release(&survey.record)?;
    request.check_reason()?;
    let mut edit = Edit::new(survey, fleet, request);
    let (action, effect) = carry_out(&mut edit)?;
    let Edit { mut next, now, .. } = edit;
    if next == survey.record {
        return Ok(Applied { next: None, effect });
    }
    let mut text = effect.title.clone();
    if !effect.stores.is_empty() {
        text += &format!(": {}", effect::list(&effect.stores));
    }
    let event = next
        .event(now, &request.by, action, text)
        .because(request.reason.as_deref())
        .on(&effect.stores)
        .changing(effect.changes.clone());
    next.log(event);
    // A retry or a prune can change the budget.
    engine::halt_if_over_budget(&mut next, now);
    Ok(Applied {
        next: Some(next),
        effect,
    })
}

fn carry_out(edit: &mut Edit) -> Result<(Action, Effect), Rejection> {
    Ok(match &edit.request.intent {
        Intent::Start(_) => (Action::Start, Effect::default()),
        Intent::Promote { target, force } => match target {
            Target::Stage(stage) => (Action::Promote, promote::stage(edit, *stage, *force)?),
            Target::Stores(names) => (Action::Promote, promote::stores(edit, names, *force)?),
        },
        Intent::IgnoreWindow { stores, force } => (
            Action::Promote,
            promote::outside_the_window(edit, stores, *force)?,
        ),
        Intent::CancelGoal => (Action::Cancel, promote::cancel(edit)),
        Intent::RollBackRelease => (Action::Rollback, rollback::release(edit)?),
        Intent::RollBack(names) => (Action::Rollback, rollback::stores(edit, names)?),
        Intent::ForceRollBack(names) => (
            Action::Rollback,
            rollback::by_force(edit, names.as_deref())?,
        ),
        Intent::Retry(names) => (Action::Retry, retry::retry(edit, names.as_deref())?),
        Intent::Hold(names) => (Action::Hold, hold::hold(edit, names, None)?),
        Intent::HoldUntil { stores, until } => {
            (Action::Hold, hold::hold(edit, stores, Some(until))?)
        }
        Intent::Unhold(names) => (Action::Unhold, hold::unhold(edit, names.as_deref())?),
        Intent::Set { stores, details } => (Action::Set, set::set(edit, stores, details)?),
        Intent::Restart(names) => (Action::Restart, restart::restart(edit, names.as_deref())?),
        Intent::CancelRestart(names) => (Action::Cancel, restart::cancel(edit, names.as_deref())?),
        Intent::Pause => (Action::Pause, pause::pause(edit)),
        Intent::Resume { force } => (Action::Resume, resume::resume(edit, *force)?),
        Intent::Move { stores, wave } => {
            (Action::Move, move_stores::move_stores(edit, stores, *wave)?)
        }
        Intent::Enroll(inventory) => (Action::Enroll, enroll::enroll(edit, inventory)?),
        Intent::Eject(name) => (Action::Eject, eject::eject(edit, name)?),
        Intent::Prune(names) => (Action::Prune, prune::prune(edit, names)),
        Intent::Recover => (Action::Recover, recover::recover(edit)),
    })
}
