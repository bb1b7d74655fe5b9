//! Promoting stores ahead of their waves.

use super::{gates, outlook};
use crate::rollout::engine::{Gate, Selection, State};
use crate::rollout::intent::approval::check_second_person;
use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::retry;
use crate::rollout::record::Course;
use crate::rollout::spec::StoreId;

pub fn stores(edit: &mut Edit, names: &[StoreId], force: bool) -> Result<Effect, Rejection> {
    let mut effect = promote(edit, names, force)?;
    outlook::tell_of_windows(edit, &mut effect);
    Ok(effect)
}

/// It says nothing of the windows.
pub(super) fn promote(
    edit: &mut Edit,
    names: &[StoreId],
    force: bool,
) -> Result<Effect, Rejection> {
    edit.check_not_ejecting()?;
    let named = edit.named(names)?;
    gates::check_may_promote(edit)?;
    let added = named.only(|_, store| !store.released);
    check_second_person(edit, |stage| {
        added.iter().any(|(entry, _)| entry.wave >= stage)
    })?;
    if added.is_empty() && force && !edit.survey.moved_tags.is_empty() {
        return Ok(gates::go_on_despite_moved_tags(edit));
    }
    let drifted = named.only(|_, store| store.released && store.state == State::Drifted);
    let emptied =
        drifted.only(|_, store| !edit.has_a_deployment(store) && edit.survey.can_retry(store));
    let chosen = added.and(&emptied);

    let mut effect = title(edit, &named, &chosen, force);
    if !added.is_empty() {
        pass_gates(edit, force, &mut effect)?;
        gates::accept_moved_tags(edit);
    }
    let release = edit.before.release.number;
    edit.change(&added, |entry| {
        entry.course = Course::ByName;
        // A rollback that has not begun is simply called off.
        if entry.is_admitted_to(Some(release)) {
            entry.rollback_due = false;
        }
    });
    retry::ask_for_retries(edit, &emptied);

    // An edit may be a deliberate hotfix, which a step that is merely run again must not undo.
    let edited = drifted.names_of(|store| edit.has_a_deployment(store));
    effect.note(
        &edited,
        "edited by hand, which only `retry --nodes` overwrites",
    );
    outlook::describe(edit, &chosen, &mut effect);
    Ok(effect)
}

fn title(edit: &Edit, named: &Selection, chosen: &Selection, force: bool) -> Effect {
    let release = edit.before.release.number;
    if !chosen.is_empty() {
        return Effect::on(
            "Promote",
            chosen,
            &format!(" to release {release}{}", gates::by_force(force)),
        );
    }
    if named.iter().all(|(_, store)| store.state == State::Updated) {
        return Effect::titled(format!("Those stores already have release {release}"));
    }
    Effect::titled(format!(
        "Those stores are already promoted to release {release}"
    ))
}

/// Named stores skip the gates that ask for patience, and say so. What speaks against the release stops them too.
fn pass_gates(edit: &Edit, force: bool, effect: &mut Effect) -> Result<(), Rejection> {
    let survey = edit.survey;
    let mut passed = gates::evidence_against(edit);
    if edit.before.release.is_open() {
        passed.extend(survey.unsettled_gate());
    }
    if let Some(gate) = passed.first()
        && !force
    {
        return Err(Rejection::NotYet(gate.to_string()));
    }
    // The checks are judged by this request's own run of them.
    passed.extend(
        survey
            .gate()
            .filter(|gate| !matches!(gate, Gate::Unchecked | Gate::Unvisited { .. })),
    );
    passed.extend(survey.soak_gate());
    passed.extend(survey.uptime_gate());
    gates::warn_of_passing(&passed, effect);
    Ok(())
}
