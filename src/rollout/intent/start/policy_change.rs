//! Changing the current release's policy, which makes no release and restarts no store.

use super::validate;
use crate::fleet::Fleet;
use crate::rollout::engine::{self, Evidence, Store, Survey, Work};
use crate::rollout::intent::effect::{Applied, Effect};
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::Request;
use crate::rollout::record::{Action, Cause, Record, Soak};
use crate::rollout::spec::{Change, Moment, OFF, Policy, Site, Spec, Stage, later};

/// It is `None` if the policy is already that of `new`.
pub fn apply(
    before: &Survey,
    new: &Spec,
    sites: &[Site],
    fleet: &Fleet,
    request: &Request,
) -> Result<Option<Applied>, Rejection> {
    let old = &before.record;
    let mut next = old.clone();
    next.release.spec.take_policy(new);
    let mut changes = Change::between(old.settings(), next.settings());
    changes.extend(take_start_time(&mut next, new));
    if changes.is_empty() {
        return Ok(None);
    }
    request.check_release(old)?;
    validate::check_approvals(&next)?;
    validate::check_time_zones(&next.release.spec, sites)?;
    forget_what_the_old_policy_proved(&mut next, old.policy());

    let title = format!(
        "Change the policy of release {} of {}",
        old.release.number, old.name
    );
    let text = format!("{title}: {}", Change::list(&changes));
    let event = next
        .event(before.at, &request.by, Action::Policy, text)
        .because(request.reason.as_deref())
        .changing(changes.clone());
    next.log(event);
    engine::halt_if_over_budget(&mut next, before.at);

    let mut effect = Effect::titled(title);
    effect.tell_of_changes(changes);
    let after = engine::catch_up(&next, fleet, &Evidence::default(), before.at);
    tell_of_what_follows(before, &after, &mut effect);
    Ok(Some(Applied {
        next: Some(next),
        effect,
    }))
}

/// It matters only until the first stage is promoted.
fn take_start_time(record: &mut Record, new: &Spec) -> Option<Change> {
    let as_typed = |at: &Option<Moment>| at.as_ref().map_or(OFF.to_owned(), |at| at.given.clone());
    let change = Change::new("at", as_typed(&record.release.spec.at), as_typed(&new.at));
    let is_planned = record.release.is_open() && record.stage == Stage::NONE;
    if !is_planned || change.before == change.after {
        return None;
    }
    record.release.spec.at.clone_from(&new.at);
    Some(change)
}

/// A stage has not yet passed a longer soak or other checks.
fn forget_what_the_old_policy_proved(record: &mut Record, old: &Policy) {
    let new = record.policy().clone();
    if let Soak::Over(ended) = record.soak
        && new.soak > old.soak
    {
        let began = old.soak.map_or(ended, |soak| later(ended, -soak.get()));
        record.soak = Soak::Running(began);
    }
    if new.checks != old.checks || new.prometheus != old.prometheus {
        record.checked = None;
    }
    // Other checks clear these when they first run, but no checks never would.
    if new.checks.is_empty() {
        for entry in record.stores.iter_mut() {
            entry
                .failure
                .take_if(|failure| failure.cause == Cause::Check);
        }
    }
}

fn tell_of_what_follows(before: &Survey, after: &Survey, effect: &mut Effect) {
    let record = &after.record;
    let waited_for_its_window = |store: &Store| {
        before
            .store(&store.name)
            .is_some_and(|was| was.until.is_some())
    };
    effect.stores = after.names(|store| {
        store.work == Work::Queued && store.until.is_none() && waited_for_its_window(store)
    });
    let let_go = effect.stores.clone();
    effect.warn(&let_go, "no longer outside the window, to be updated NOW");

    let goes_on = |survey: &Survey| survey.is_stage_due() && survey.gate().is_none();
    if goes_on(after) && !goes_on(before) {
        let stage = record.stage.next();
        effect
            .stores
            .extend(after.names(|store| store.wave == stage));
        effect.warnings.push(format!(
            "stage {stage} is then due NOW, and the next driver promotes it"
        ));
    }
    let lost_approvals = before.record.policy().approve.iter().filter(|stage| {
        record.release.is_open()
            && **stage > record.stage
            && !record.policy().approve.contains(stage)
    });
    for stage in lost_approvals {
        effect
            .warnings
            .push(format!("stage {stage} no longer waits for a person"));
    }
    match &record.brake {
        Some(brake)
            if before
                .record
                .brake
                .as_ref()
                .is_none_or(|was| was.kind != brake.kind) =>
        {
            effect
                .warnings
                .push(format!("{} is then {brake}", record.name));
        }
        Some(_) => effect.notes.push(format!(
            "{} stays {} until a resume",
            record.name, after.phase
        )),
        None => {}
    }
    if after.must_roll_back() {
        let warning = "the release is then ROLLED BACK, as --on-failure asks of a halt";
        effect.warnings.push(warning.to_owned());
    }
}
