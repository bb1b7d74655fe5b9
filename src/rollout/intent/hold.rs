//! `hold` and `unhold`: nothing is written to a store while it is held.

use super::edit::Edit;
use super::effect::Effect;
use super::rejection::Rejection;
use crate::rollout::engine::State;
use crate::rollout::spec::StoreId;

pub fn hold(edit: &mut Edit, names: &[StoreId]) -> Result<Effect, Rejection> {
    let stores = edit.named(names)?.only(|entry, _| !entry.held);
    if stores.is_empty() {
        return Ok(Effect::titled("Those stores are already held"));
    }
    edit.change(&stores, |entry| entry.held = true);
    let mut effect = Effect::on("Hold", &stores, "");
    let updating = stores.names_of(|store| store.state == State::Updating);
    effect.note(&updating, "already updating, which a hold does not undo");
    Ok(effect)
}

pub fn unhold(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    let stores = edit.named_or_all(names)?.only(|entry, _| entry.held);
    if stores.is_empty() {
        return Ok(Effect::titled("No store there is held"));
    }
    edit.change(&stores, |entry| entry.held = false);

    let mut effect = Effect::on("Lift the hold on", &stores, "");
    let moving = stores.only(|entry, store| edit.before.target(entry) != store.target);
    let forward = moving.only(|entry, _| !entry.rollback_due);
    effect.note(&forward.names(), "behind, to be updated by the next driver");
    let back = moving.only(|entry, _| entry.rollback_due && entry.fallback.is_some());
    effect.note(&back.names(), "to be rolled back by the next driver");
    let emptied = moving.only(|entry, _| entry.rollback_due && entry.fallback.is_none());
    effect.warn(
        &emptied.names(),
        "with no baseline, where this REMOVES the workload",
    );
    Ok(effect)
}
