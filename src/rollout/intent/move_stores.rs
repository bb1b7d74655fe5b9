//! `move`: puts stores into another wave.

use super::approval::check_second_person;
use super::edit::Edit;
use super::effect::{Effect, NAMES_SHOWN, naming};
use super::rejection::Rejection;
use crate::rollout::record::Record;
use crate::rollout::spec::{Stage, StoreId};

pub fn move_stores(edit: &mut Edit, names: &[StoreId], wave: Stage) -> Result<Effect, Rejection> {
    let record = edit.before;
    if !record.has_stage(wave) {
        return Err(Rejection::Invalid(format!(
            "there is no wave {wave}, only 1 to {}",
            record.last_stage
        )));
    }
    let stores = edit.named(names)?.only(|entry, _| entry.wave != wave);
    if wave <= record.stage {
        return Err(Rejection::Invalid(format!(
            "wave {wave} is already released; promote the stores by name instead"
        )));
    }
    if stores.is_empty() {
        return Ok(Effect::titled(format!(
            "Those stores are already in wave {wave}"
        )));
    }
    let released = stores.names_of(|store| store.released || store.wave <= record.stage);
    if let Some(released) = naming(&released, "already released", NAMES_SHOWN) {
        return Err(Rejection::Invalid(released));
    }
    check_second_person(edit, |stage| {
        wave < stage && stores.iter().any(|(entry, _)| entry.wave >= stage)
    })?;

    edit.change(&stores, |entry| {
        entry.wave = wave;
        entry.moved = true;
    });
    let mut waves_left = stores.iter().map(|(entry, _)| entry.wave);
    if let Some(emptied) = waves_left.find(|left| edit.next.stores_in(*left) == 0) {
        return Err(Rejection::Invalid(format!(
            "that would leave wave {emptied} empty; move another store into it first"
        )));
    }
    let mut effect = Effect::on("Move", &stores, &format!(" to wave {wave}"));
    effect.notes.push(format!(
        "the stages will have {} stores; now they have {}",
        stage_sizes(&edit.next),
        stage_sizes(record)
    ));
    Ok(effect)
}

/// Such as `1, 10, 100, 1000`.
fn stage_sizes(record: &Record) -> String {
    let size = |stage| record.stores_up_to(stage).to_string();
    let sizes: Vec<String> = record.stages().map(size).collect();
    sizes.join(", ")
}
