//! `rollback`: returns the release, or some stores, to their baselines.

use std::collections::BTreeMap;

use super::edit::Edit;
use super::effect::{Effect, list};
use super::floors;
use super::rejection::Rejection;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::adoption;
use crate::rollout::engine::rollback::{self, destination, has_unknown_past};
use crate::rollout::engine::{Selection, State};
use crate::rollout::health::Index;
use crate::rollout::record::{Course, Entry, Record, Release};
use crate::rollout::spec::{Method, Stage, StoreId};

pub fn release(edit: &mut Edit) -> Result<Effect, Rejection> {
    let accepted = adoption::accept_tampering(&mut edit.next, edit.fleet)?;
    edit.check_not_ejecting()?;
    let admitted = edit.survey.select(|entry, _| entry.admitted);
    let mut effect = if edit.before.release.is_rolled_back() {
        finish_rollback(edit)
    } else {
        end_release(edit, &admitted)
    };
    tell_of_unknown_pasts(edit.before, &admitted, &mut effect);
    floors::tell_of_those_that_stay(&edit.next, &admitted, &mut effect);
    // The live release is never rolled back in its place: a pipeline that undoes its own failed step means its own.
    if let Some(hidden) = hidden_release(&edit.next) {
        effect.fall_short(Rejection::Stopped(format!(
            "no store is rolled back: {hidden}"
        )));
    }
    effect.warnings.extend(accepted);
    Ok(effect)
}

pub fn stores(edit: &mut Edit, names: &[StoreId]) -> Result<Effect, Rejection> {
    let accepted = adoption::accept_tampering(&mut edit.next, edit.fleet)?;
    edit.check_not_ejecting()?;
    let record = edit.before;
    let chosen = edit.named(names)?;
    if let Some(why) = why_none_can_go_back(record, &chosen) {
        return Err(Rejection::Stopped(format!(
            "nothing was rolled back: {why}"
        )));
    }
    rollback::stores(
        &mut edit.next,
        &chosen.only(|entry, _| !entry.is_held()).names(),
    );

    let mut effect = describe(edit, &chosen, "held, and so skipped");
    effect.title = format!("Roll back {}", text::count(effect.stores.len(), "store"));
    if !effect.stores.is_empty() && !record.release.is_rolled_back() {
        let number = record.release.number;
        effect.notes.push(format!(
            "they stay off release {number} until they are promoted by name"
        ));
    }
    tell_of_unknown_pasts(record, &chosen, &mut effect);
    floors::tell_of_those_that_stay(&edit.next, &chosen, &mut effect);
    effect.warnings.extend(accepted);
    Ok(effect)
}

/// With no names, it is for the whole release, even one that has been rolled back without these stores.
pub fn by_force(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    let chosen = edit
        .named_or_all(names)?
        .only(|entry, _| names.is_some() || entry.admitted);
    let skips_held = names.is_some();
    let lifted = floors::lift(
        edit,
        &chosen.only(|entry, _| !(skips_held && entry.is_held())),
    );
    let mut effect = match names {
        Some(names) => stores(edit, names)?,
        None if edit.before.release.is_rolled_back() && !lifted.is_empty() => {
            stores(edit, &lifted)?
        }
        None => release(edit)?,
    };
    if !lifted.is_empty() {
        effect.title += ", by force";
    }
    effect.warn(
        &lifted,
        "where OLD CODE then meets what a one-way Job has changed",
    );
    Ok(effect)
}

/// It is set when the current release has reached no store, and so stands in front of one that could be rolled back.
/// It says which release the stores run, and how to take them off it.
pub fn hidden_release(record: &Record) -> Option<String> {
    let was_reached = |entry: &Entry| entry.admitted || entry.course == Course::ByName;
    if record.stage > Stage::NONE || record.stores.iter().any(was_reached) {
        return None;
    }
    let is_running = |number| {
        record
            .stores
            .iter()
            .any(|entry| entry.ran() == Some(number))
    };
    let mut earlier = record
        .earlier
        .iter()
        .rev()
        .filter(|release| !release.is_rolled_back());
    let live = earlier.find(|release| is_running(release.number))?.number;
    let before = earlier.find(|release| release.is_complete())?.number;
    let planned = record.release.number;
    let name = &record.name;
    let replace = if record.release.is_open() {
        " --replace"
    } else {
        ""
    };
    Some(format!(
        "release {planned} has reached no store, and they still run release {live}; to go back to release {before}, \
         run `start {name} --from-release {before}{replace}` and promote that"
    ))
}

fn end_release(edit: &mut Edit, admitted: &Selection) -> Effect {
    let record = edit.before;
    rollback::release(&mut edit.next, edit.fleet);
    let mut effect = describe(
        edit,
        admitted,
        "held, and so skipped until the hold is lifted",
    );
    effect.title = format!("Roll back release {}", record.release.number);
    let stranded = record.stores.names(|entry| is_stranded(record, entry));
    effect.note(
        &stranded,
        "left on a superseded release, to roll back with --nodes",
    );
    effect
}

/// Whether the store stays on a superseded release, though it has an earlier one to go back to.
fn is_stranded(record: &Record, entry: &Entry) -> bool {
    let fallback = entry
        .fallback
        .and_then(|number| record.find_release(number));
    let way_back = destination(record, entry);
    let has_a_way_back = way_back.is_some() && way_back != entry.fallback;
    !entry.admitted && fallback.is_some_and(Release::is_superseded) && has_a_way_back
}

/// Gives refused rollbacks another try, and a workload to a store that was emptied though it has a baseline.
fn finish_rollback(edit: &mut Edit) -> Effect {
    let rolled_back = edit
        .survey
        .select(|entry, _| entry.course == Course::RolledBack);
    edit.change(&rolled_back, |entry| {
        let baseline = if entry.admitted { entry.baseline } else { None };
        entry.send_back_to(entry.fallback.or(baseline));
    });
    let mut effect = Effect::titled(format!(
        "Release {} is already rolled back",
        edit.before.release.number
    ));
    effect.note(
        &edit.next.stores.names(|entry| entry.rollback_due),
        "yet to go back",
    );
    effect
}

fn why_none_can_go_back(record: &Record, chosen: &Selection) -> Option<String> {
    let names = list(&chosen.names());
    if chosen.iter().all(|(entry, _)| entry.is_held()) {
        return Some(format!(
            "{names} must first be let go with `unhold {}`",
            record.name
        ));
    }
    if chosen
        .iter()
        .all(|(entry, store)| entry.is_held() || store.state == State::Gone)
    {
        return Some(format!("each of {names} is gone or held"));
    }
    if chosen
        .iter()
        .any(|(entry, _)| has_something_to_undo(record, entry))
    {
        return None;
    }
    let number = record.release.number;
    let untouched =
        format!("release {number} has not reached {names}; `hold` keeps a store off it");
    Some(hidden_release(record).unwrap_or(untouched))
}

/// Whether the current release has reached the store or is about to, or a rollback would move it all the same.
fn has_something_to_undo(record: &Record, entry: &Entry) -> bool {
    let is_concerned = entry.admitted || record.is_released(entry) || !entry.course.is_onward();
    let would_move =
        entry.has_admission(|admission| admission.release != destination(record, entry));
    is_concerned || entry.rollback_due || would_move
}

/// A store that ran something from before the record stays as it is, so the rollback is not whole.
fn tell_of_unknown_pasts(record: &Record, chosen: &Selection, effect: &mut Effect) {
    let skipped = chosen.only(|entry, _| has_unknown_past(record, entry));
    if skipped.is_empty() {
        return;
    }
    effect.fall_short(Rejection::Stopped(format!(
        "{} skipped, as what ran there before is not on record: {}; `start {} -f FILE` stages that version",
        text::count(skipped.len(), "store"),
        list(&skipped.names()),
        record.name
    )));
}

/// Says where the chosen stores go, once `edit.next` has them sent there. The title is left to the caller.
fn describe(edit: &Edit, chosen: &Selection, of_held_stores: &str) -> Effect {
    let record = edit.before;
    let stays =
        |entry: &Entry| has_unknown_past(record, entry) || floors::stays(&edit.next, &entry.name);
    let known = chosen.only(|entry, _| !stays(entry));
    let sent = known.only(|entry, _| !entry.is_held());
    let mut going_to: BTreeMap<ReleaseNumber, usize> = BTreeMap::new();
    let mut emptied = Vec::new();
    let mut with_a_gap = Vec::new();
    for store in sent.stores() {
        let Some(entry) = edit
            .next
            .stores
            .find(&store.name)
            .filter(|entry| entry.rollback_due)
        else {
            continue;
        };
        let Some(number) = entry.fallback else {
            emptied.push(store.name.clone());
            continue;
        };
        *going_to.entry(number).or_default() += 1;
        if store.running.is_some()
            && entry.has_admission(|admission| admission.method == Method::KillFirst)
        {
            with_a_gap.push(store.name.clone());
        }
    }

    let mut effect = Effect::new(String::new(), sent.names());
    for (number, count) in going_to {
        if let Some(release) = record.find_release(number) {
            let image = release.image_against(Some(&record.release));
            effect.notes.push(format!(
                "{} back to release {number}, {image}",
                text::count(count, "store")
            ));
        }
    }
    effect.note(
        &known.only(|entry, _| entry.is_held()).names(),
        of_held_stores,
    );
    effect.note(
        &sent.names_of(|store| !store.online),
        "offline, to finish on return",
    );
    effect.warn(
        &emptied,
        "with no baseline, where this REMOVES the workload",
    );
    effect.warn(&with_a_gap, "with a gap, as the new pod must stop first");
    let index = Index::new(record, edit.fleet);
    let claims = emptied
        .iter()
        .flat_map(|store| index.observe(store).claims());
    effect.note_claims(&claims.collect::<Vec<_>>());
    effect
}
