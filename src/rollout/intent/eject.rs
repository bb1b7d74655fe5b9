//! `eject --to`: hands every store to one plain DaemonSet.

use super::edit::Edit;
use super::effect::{Effect, NAMES_SHOWN, list};
use super::rejection::Rejection;
use crate::fleet::write::Kind;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::adoption::Ejection;
use crate::rollout::engine::State;

pub fn eject(edit: &mut Edit, name: &str) -> Result<Effect, Rejection> {
    let record = edit.before;
    if record.is_stack() {
        return Err(Rejection::Invalid("a stack is more than one DaemonSet: without --to, `eject` leaves every object as it runs".to_owned()));
    }
    check_name(edit, name).map_err(Rejection::Invalid)?;
    if record.is_ejecting() {
        return Ok(Effect::titled(format!(
            "{} is already on its way to daemonset/{name}",
            record.name
        )));
    }
    check_release(edit).map_err(Rejection::Invalid)?;
    check_stores(edit)?;
    let ejection = Ejection::plan(record, name, edit.fleet)?;
    ejection.record_in(&mut edit.next);

    let title = format!(
        "Hand release {} of {} to daemonset/{name}",
        record.release.number, record.name
    );
    let mut effect = Effect::new(title, edit.survey.names(|_| true));
    effect.diff = ejection.diff();
    let slots = record.settings().max_in_flight;
    effect.notes.push(format!(
        "each store's pod is replaced, {slots} at a time; then the records are dropped"
    ));
    effect.note(
        &edit.survey.names(|store| !store.online),
        "offline, which it waits for",
    );
    if !ejection.outsiders.is_empty() {
        effect.warnings.push(format!(
            "in the end the DaemonSet's own strategy replaces its pods on nodes that are no stores: {}",
            text::some_of(&ejection.outsiders, NAMES_SHOWN)
        ));
    }
    Ok(effect)
}

/// The DaemonSet is the one that was adopted, or else a new one.
fn check_name(edit: &Edit, name: &str) -> Result<(), String> {
    match &edit.before.adoption {
        Some(adopted) if adopted.name != name || adopted.kind() != Kind::DaemonSet => Err(format!(
            "{} still has {}: eject to that if it is a DaemonSet, or delete it first",
            edit.before.name,
            adopted.title()
        )),
        None if edit.fleet.daemon_sets.get(name).is_some() => Err(format!(
            "daemonset/{name} exists, and is not this rollout's"
        )),
        _ => Ok(()),
    }
}

fn check_release(edit: &Edit) -> Result<(), String> {
    if let Some(why) = edit.fleet.daemon_sets.gap() {
        return Err(why.to_owned());
    }
    let release = &edit.before.release;
    let number = release.number;
    if !release.is_complete() || edit.before.brake.is_some() {
        let phase = edit.survey.phase;
        return Err(format!(
            "release {number} is {phase}, and only a complete one is handed over"
        ));
    }
    if let Some(detail) = release.spec.components().holes().used.first() {
        return Err(format!(
            "release {number} uses ${{store.{detail}}}, and a DaemonSet gives every store the same pod"
        ));
    }
    Ok(())
}

fn check_stores(edit: &Edit) -> Result<(), Rejection> {
    let record = edit.before;
    let in_trouble = edit.survey.names(|store| {
        matches!(
            store.state,
            State::Gone | State::Held | State::Drifted | State::Failing
        )
    });
    if !in_trouble.is_empty() {
        return Err(Rejection::Invalid(format!(
            "first `prune` the stores that are gone, `unhold` the held, and `retry --nodes` the drifted or failing: {}",
            list(&in_trouble)
        )));
    }
    let behind = record
        .stores
        .names(|entry| entry.ran() == Some(ReleaseNumber::ADOPTED));
    if record.adoption.is_some() && !behind.is_empty() {
        return Err(Rejection::NotYet(format!(
            "first `run --once`, to bring release {} to the stores that never got it: {}",
            record.release.number,
            list(&behind)
        )));
    }
    Ok(())
}
