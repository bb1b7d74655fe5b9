//! `retry`: admits failing stores again.

use super::edit::Edit;
use super::effect::{Effect, NAMES_SHOWN, naming};
use super::rejection::Rejection;
use crate::rollout::engine::{Selection, State, Store};
use crate::rollout::health::Sight;
use crate::rollout::record::{BrakeKind, Course, Entry, Record, Soak, Transition};
use crate::rollout::spec::{Stage, StoreId};

pub fn retry(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    let record = edit.before;
    if let Some(brake) = &record.brake
        && brake.kind == BrakeKind::Paused
    {
        return Err(Rejection::Stopped(format!("{} is {brake}", record.name)));
    }
    let asked_for = edit.named_or_all(names)?;
    let mut stores = asked_for.only(|entry, store| {
        // An edit by hand may be deliberate, so it is overwritten only where the store is named.
        let is_in_trouble =
            store.state == State::Failing || (store.state == State::Drifted && names.is_some());
        is_in_trouble && record.has_tried_its_target(entry)
    });
    ask_for_retries(edit, &stores);
    let is_rebuilt = |store: &Store| {
        store
            .cluster
            .as_ref()
            .is_some_and(|news| news.sight == Sight::Rebuilt)
    };
    let rebuilt =
        asked_for.only(|entry, store| names.is_some() && is_rebuilt(store) && !entry.is_held());
    edit.change(&rebuilt, |entry| begin_anew(entry, record));
    stores = stores.and(&rebuilt);
    // Retries that a pause has held up go on with these.
    if !record.lets_retries_through() {
        stores = stores.and(&edit.survey.select(|entry, _| entry.awaits_retry()));
    }
    if stores.is_empty() {
        return nothing_to_retry(edit, &asked_for);
    }
    edit.next.retries_paused = false;

    let mut effect = Effect::on("Retry", &stores, "");
    if record.brake.is_some() {
        effect
            .notes
            .push("the halt stays on for all other stores, until a resume".to_owned());
    }
    effect.warn(
        &rebuilt.names(),
        "rebuilt, to get a first install, with every Job",
    );
    edit.tell_of_drift(&stores, &mut effect);
    Ok(effect)
}

/// Forgets all that was done to a cluster that is no more. The store keeps its place in the release.
fn begin_anew(entry: &mut Entry, record: &Record) {
    *entry = Entry {
        name: entry.name.clone(),
        zone: entry.zone.clone(),
        wave: entry.wave,
        moved: entry.moved,
        course: entry.course,
        fallback: entry
            .fallback
            .filter(|number| record.find_release(*number).is_some()),
        retry_due: true,
        ..Entry::default()
    };
}

/// The stage has to settle and soak again.
pub fn ask_for_retries(edit: &mut Edit, stores: &Selection) {
    let stage = edit.before.stage;
    edit.change(stores, |entry| ask_for_a_retry(entry, stage));
    if !stores.is_empty() && edit.before.release.is_open() {
        edit.next.soak = Soak::Settling;
    }
}

fn ask_for_a_retry(entry: &mut Entry, stage: Stage) {
    // In these two cases its latest admission is to another release, so there is none to repeat.
    if entry.course == Course::Reverted || entry.has_failed_to_pull() {
        entry.pull = None;
        entry.retry_due = true;
    } else if let Some(admission) = &mut entry.admission {
        admission.advance(Transition::Retry);
    }
    if entry.course == Course::Reverted {
        entry.course = if entry.wave <= stage {
            Course::WithWave
        } else {
            Course::ByName
        };
    }
    // Only a new failure counts against a store that was waived, or that is back on its earlier details.
    if entry.is_waived() || entry.has_reverted_details() {
        entry.failure = None;
    }
}

fn nothing_to_retry(edit: &Edit, asked_for: &Selection) -> Result<Effect, Rejection> {
    let held = asked_for.names_of(|store| store.state == State::Held && store.reason.is_some());
    if let Some(held) = naming(&held, "failing, but held", NAMES_SHOWN) {
        let name = &edit.before.name;
        return Err(Rejection::Stopped(format!(
            "nothing was retried: {held}; `unhold {name}` comes first"
        )));
    }
    let stuck = asked_for.names_of(|store| store.state == State::Failing && !store.is_busy());
    if let Some(stuck) = naming(
        &stuck,
        "failing, but offline or blocked on the way to another release",
        NAMES_SHOWN,
    ) {
        return Err(Rejection::NotYet(format!("nothing was retried: {stuck}")));
    }
    let barred = asked_for.only(|_, store| {
        store
            .cluster
            .as_ref()
            .is_some_and(|news| news.sight.obstacle().is_some())
    });
    if barred.len() == asked_for.len() && !barred.is_empty() {
        return Err(Rejection::NotYet(format!(
            "nothing was retried: {}",
            Store::by_state(&barred.stores())
        )));
    }
    let mut effect = Effect::titled("No store there is failing");
    let drifted = edit
        .survey
        .names(|store| store.state == State::Drifted && edit.survey.can_retry(store));
    effect.note(&drifted, "changed by hand, to retry with --nodes");
    Ok(effect)
}
