//! What awaits the stores that a promotion adds.

use std::collections::HashSet;

use crate::rollout::engine::{Selection, State, Store, preview};
use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;

/// Says what will keep stores from the release, and which will go without a pod for a moment.
pub fn describe(edit: &Edit, added: &Selection, effect: &mut Effect) {
    let in_state = |state: State| added.names_of(|store| store.state == state);
    effect.note(&in_state(State::Offline), "offline, to catch up on return");
    effect.note(&in_state(State::Blocked), "blocked");
    effect.note(&in_state(State::Held), "held, to be left alone");
    edit.tell_of_drift(added, effect);

    let preview = preview::of(edit.before, edit.fleet);
    let names: HashSet<_> = added.names().into_iter().collect();
    effect
        .warnings
        .extend(preview.preemption_warnings(|store| names.contains(store)));
    let has_a_gap = |store: &Store| {
        preview
            .verdict(&store.name)
            .is_some_and(|verdict| verdict.gap.is_some())
    };
    effect.warn(
        &added.names_of(has_a_gap),
        "with a gap, as the old pod must stop first",
    );
}

pub fn tell_of_windows(edit: &Edit, effect: &mut Effect) {
    if edit.before.policy().has_calendar() && !effect.stores.is_empty() {
        let note = "each store waits for its window";
        effect.notes.push(note.to_owned());
    }
}
