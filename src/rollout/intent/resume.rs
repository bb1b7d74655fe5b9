//! `resume`: lifts a pause or a halt.

use super::edit::Edit;
use super::effect::{Effect, NAMES_SHOWN, naming};
use super::rejection::Rejection;
use crate::fleet::text;
use crate::rollout::adoption;
use crate::rollout::engine::{Selection, Work};
use crate::rollout::record::{Brake, Budget, Course, Goal};
use crate::rollout::spec::Stage;

/// `force` waives the failures so far, and accepts a change to the adopted workload.
pub fn resume(edit: &mut Edit, force: bool) -> Result<Effect, Rejection> {
    let Some(brake) = &edit.before.brake else {
        return Ok(Effect::titled(format!(
            "{} is neither paused nor halted",
            edit.before.name
        )));
    };
    edit.next.brake = None;
    if !force {
        check_cause_is_gone(edit, brake)?;
        return Ok(describe(edit, &Selection::default(), NAMES_SHOWN));
    }

    let accepted = adoption::accept_tampering(&mut edit.next, edit.fleet)?;
    let failed = edit.survey.select(|entry, _| entry.counts_as_failed());
    edit.change(&failed, |entry| {
        if let Some(failure) = &mut entry.failure {
            failure.waived = true;
        }
    });
    // Whoever forces a release on answers for each of these stores, so none hides behind "and 40 more".
    let mut effect = describe(edit, &failed, usize::MAX);
    effect.warnings.extend(accepted);
    Ok(effect)
}

fn check_cause_is_gone(edit: &Edit, brake: &Brake) -> Result<(), Rejection> {
    let record = edit.before;
    if edit.survey.is_tampered_with {
        let name = &record.name;
        return Err(Rejection::Stopped(format!(
            "{name} is {brake}: roll back, or go on with --force --reason"
        )));
    }
    if let Some(Budget { failed, allowed }) = record.broken_budget() {
        let failed = text::count(failed.len(), "store");
        return Err(Rejection::Stopped(format!(
            "{failed} failed, {allowed} allowed: retry or roll back, or waive them with --force --reason"
        )));
    }
    Ok(())
}

fn describe(edit: &Edit, waived: &Selection, most_names: usize) -> Effect {
    let record = edit.before;
    let goal = record.goal.as_ref().map_or(Stage::NONE, |goal| goal.stage);
    let queued = edit
        .survey
        .select(|_, store| store.work == Work::Queued && !store.returning);
    let on_the_way = edit.survey.select(|entry, store| {
        let awaits_its_wave =
            entry.course == Course::WithWave && !store.released && !entry.is_held();
        awaits_its_wave && store.wave <= goal
    });

    let mut title = format!("Resume release {}", record.release.number);
    if !waived.is_empty() {
        title += &format!(", waiving {}", text::count(waived.len(), "failure"));
    }
    let mut effect = Effect::new(title, waived.and(&queued).and(&on_the_way).names());
    let line = |stores: &Selection, what: &str| naming(&stores.names(), what, most_names);
    effect
        .notes
        .extend(line(&queued, "queued, to be updated now"));
    effect.notes.extend(line(
        &on_the_way,
        &format!("to be updated on the way to stage {goal}"),
    ));
    effect
        .warnings
        .extend(line(waived, "failed, and no longer counted"));
    effect
        .warnings
        .extend(record.goal.as_ref().map(Goal::warning));
    effect
}
