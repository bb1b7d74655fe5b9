//! What a rollback does about the stores that a one-way Job keeps from going back.

use super::edit::Edit;
use super::effect::{Effect, list};
use super::rejection::Rejection;
use crate::fleet::text;
use crate::rollout::engine::Selection;
use crate::rollout::engine::rollback::is_kept_by_its_floor;
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::StoreId;

pub fn stays(record: &Record, store: &str) -> bool {
    record
        .stores
        .find(store)
        .is_some_and(|entry| is_kept_by_its_floor(record, entry))
}

/// Returns the stores that had a floor in their way.
pub fn lift(edit: &mut Edit, chosen: &Selection) -> Vec<StoreId> {
    let record = edit.before;
    let kept = chosen.only(|entry, _| is_kept_by_its_floor(record, entry));
    edit.change(&kept, |entry| entry.floor = None);
    kept.names()
}

pub fn tell_of_those_that_stay(record: &Record, chosen: &Selection, effect: &mut Effect) {
    let skipped = chosen.only(|entry, _| stays(record, &entry.name));
    let Some(why) = skipped
        .iter()
        .find_map(|(entry, _)| Entry::why_floor(entry))
    else {
        return;
    };
    effect.fall_short(Rejection::Stopped(format!(
        "{} skipped, as {why}: {}; go forward with `start {}` and a fix, or pass --force --reason",
        text::count(skipped.len(), "store"),
        list(&skipped.names()),
        record.name
    )));
}
