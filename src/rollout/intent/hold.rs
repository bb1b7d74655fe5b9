//! `hold` and `unhold`: nothing is written to a store while it is held.

use std::sync::Arc;

use super::edit::Edit;
use super::effect::Effect;
use super::rejection::Rejection;
use crate::fleet::text;
use crate::rollout::engine::State;
use crate::rollout::record::{Entry, Hold};
use crate::rollout::spec::{StoreId, read_end};

/// Each held store has the reason in the head. The history has it whole.
const LONGEST_REASON: usize = 120;

/// `until` is as it was typed. A store's hold is replaced if this one ends at another time, or has a new reason.
pub fn hold(edit: &mut Edit, names: &[StoreId], until: Option<&str>) -> Result<Effect, Rejection> {
    let until = until
        .map(|given| read_end(given, edit.before.policy(), edit.now))
        .transpose()
        .map_err(|cause| Rejection::Invalid(format!("--until: {cause}")))?;
    let reason = edit.request.reason.as_deref();
    let hold = Arc::new(Hold {
        by: Some(edit.request.by.clone()),
        since: Some(edit.now),
        reason: reason.map(|reason| text::shorten(reason, LONGEST_REASON)),
        until,
    });
    let stores = edit.named(names)?.only(|entry, _| is_news(&hold, entry));
    if stores.is_empty() {
        return Ok(Effect::titled("Those stores are already held"));
    }
    edit.change(&stores, |entry| entry.hold = Some(Arc::clone(&hold)));

    let end = until.map_or(String::new(), |until| format!(" until {until:.0}"));
    let mut effect = Effect::on("Hold", &stores, &end);
    let updating = stores.names_of(|store| store.state == State::Updating);
    effect.note(&updating, "already updating, which a hold does not undo");
    if until.is_some() {
        let shortened = stores.only(|entry, _| {
            entry.is_held() && entry.held_until().is_none_or(|end| Some(end) > until)
        });
        effect.warn(&shortened.names(), "held for longer until now");
        let note = "what is due on them by then goes ahead once a driver runs";
        effect.notes.push(note.to_owned());
    }
    Ok(effect)
}

fn is_news(hold: &Hold, entry: &Entry) -> bool {
    let Some(known) = &entry.hold else {
        return true;
    };
    known.until != hold.until || (hold.reason.is_some() && known.reason != hold.reason)
}

pub fn unhold(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    let stores = edit.named_or_all(names)?.only(|entry, _| entry.is_held());
    if stores.is_empty() {
        return Ok(Effect::titled("No store there is held"));
    }
    edit.change(&stores, |entry| entry.hold = None);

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
