//! `promote --ignore-window`: one exception to the windows and freezes, for stores by name.

use jiff::SignedDuration;

use super::{by_name, gates};
use crate::fleet::text;
use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::spec::{StoreId, later};

/// A store that is offline tonight must not use its exception at noon next week.
const VALID_FOR: SignedDuration = SignedDuration::from_hours(1);

pub fn outside_the_window(
    edit: &mut Edit,
    names: &[StoreId],
    force: bool,
) -> Result<Effect, Rejection> {
    let end = later(edit.now, VALID_FOR);
    let mut effect = by_name::promote(edit, names, force)?;
    let next = &edit.next;
    let waiting = edit.named(names)?.only(|entry, _| {
        let promoted = next.stores.find(&entry.name);
        promoted.is_some_and(|entry| next.needs_an_admission(entry))
    });
    if waiting.is_empty() || !edit.before.policy().has_calendar() {
        return Ok(effect);
    }
    edit.change(&waiting, |entry| entry.ignores_window_until = Some(end));

    effect.title = format!(
        "Promote {} to release {}, ignoring the window{}",
        text::count(waiting.len(), "store"),
        edit.before.release.number,
        gates::by_force(force)
    );
    effect.stores = waiting.names();
    effect.notes.push(format!(
        "the exception is for one update of each, and lapses at {end:.0}"
    ));
    effect.warn(
        &edit.outside_their_window(&waiting).names(),
        "outside the window or under a freeze, to be updated NOW",
    );
    Ok(effect)
}
