//! `prune`: forgets stores that are gone.

use std::collections::HashSet;

use super::edit::Edit;
use super::effect::Effect;
use crate::rollout::engine::State;
use crate::rollout::spec::StoreId;

/// A store that has come back stays, and one that is forgotten already is no error.
pub fn prune(edit: &mut Edit, names: &[StoreId]) -> Effect {
    let named: HashSet<&StoreId> = names.iter().collect();
    let gone = edit
        .survey
        .select(|_, store| store.state == State::Gone && named.contains(&store.name));
    let forgotten: HashSet<StoreId> = gone.names().into_iter().collect();
    edit.next
        .stores
        .retain(|entry| !forgotten.contains(&entry.name));
    Effect::on("Prune", &gone, "")
}
