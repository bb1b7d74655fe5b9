//! What stands in the way of any promotion, and what force does about it.

use crate::rollout::engine::{Gate, State};
use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;
use crate::rollout::intent::rejection::Rejection;

/// Not even force passes a brake or a rollback.
pub fn check_may_promote(edit: &Edit) -> Result<(), Rejection> {
    let record = edit.before;
    if record.release.is_rolled_back() {
        return Err(Rejection::Stopped(format!(
            "release {} was rolled back",
            record.release.number
        )));
    }
    if let Some(brake) = &record.brake {
        return Err(Rejection::Stopped(format!("{} is {brake}", record.name)));
    }
    Ok(())
}

/// The gates that only force may pass, even where another gate stands in front of them.
pub fn evidence_against(edit: &Edit) -> Vec<Gate> {
    let survey = edit.survey;
    if !edit.before.release.is_open() {
        return Vec::new();
    }
    let mut gates: Vec<Gate> = survey
        .moved_tags
        .iter()
        .cloned()
        .map(Gate::TagMoved)
        .collect();
    let results = edit.request.check_results.as_ref();
    let checks_have_just_run =
        results.is_some_and(|results| results.are_current(edit.before, edit.now));
    if let Some(failed) = survey.failed_check_gate() {
        gates.push(failed);
    } else if survey.groups_to_check().is_some() && !checks_have_just_run {
        gates.push(Gate::Unchecked);
    }
    gates
}

pub fn warn_of_passing(gates: &[Gate], effect: &mut Effect) {
    for (index, gate) in gates.iter().enumerate() {
        if !gates[..index].contains(gate) {
            effect
                .warnings
                .push(format!("it passes a closed gate: {gate}"));
        }
    }
}

/// Lets the release go on with every digest that its tags have had so far.
pub fn accept_moved_tags(edit: &mut Edit) {
    for moved in &edit.survey.moved_tags {
        let digests = moved.digests.iter().map(|(digest, _)| digest.clone());
        edit.next.release.accepted_digests.extend(digests);
    }
}

/// For a forced promotion that releases nothing new, but lets the stores go that a moved tag has blocked.
pub fn go_on_despite_moved_tags(edit: &mut Edit) -> Effect {
    accept_moved_tags(edit);
    let blocked = edit
        .survey
        .names(|store| store.released && store.state == State::Blocked);
    let mut effect = Effect::new(
        format!(
            "Go on with release {}, by force",
            edit.before.release.number
        ),
        blocked,
    );
    let gates: Vec<Gate> = edit
        .survey
        .moved_tags
        .iter()
        .cloned()
        .map(Gate::TagMoved)
        .collect();
    warn_of_passing(&gates, &mut effect);
    effect
}

/// The end of a promotion's title.
pub fn by_force(force: bool) -> &'static str {
    if force { ", by force" } else { "" }
}
