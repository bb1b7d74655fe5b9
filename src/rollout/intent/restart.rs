//! `restart`: replaces stores' pods, through the slots, the windows and the budget.

use super::edit::Edit;
use super::effect::{Effect, NAMES_SHOWN, naming};
use super::rejection::Rejection;
use crate::fleet::ReleaseNumber;
use crate::rollout::engine::{State, Store};
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::StoreId;

/// With no names, it is for every store that can be restarted.
pub fn restart(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    edit.check_not_ejecting()?;
    let record = edit.before;
    if let Some(brake) = &record.brake {
        return Err(Rejection::Stopped(format!("{} is {brake}", record.name)));
    }
    let asked_for = edit.named_or_all(names)?;
    let obstacle =
        |entry: &Entry, store: &Store| Obstacle::on(record, entry, store, names.is_some());
    let stores = asked_for.only(|entry, store| obstacle(entry, store).is_none());
    let mut skipped = Vec::new();
    for kind in Obstacle::ALL {
        let kept_back = asked_for.only(|entry, store| obstacle(entry, store) == Some(kind));
        skipped.extend(naming(&kept_back.names(), kind.words(), NAMES_SHOWN));
    }
    if stores.is_empty() {
        let why = skipped.join("; ");
        return Err(Rejection::Stopped(format!("nothing was restarted: {why}")));
    }
    edit.change(&stores, |entry| entry.restart_due = true);

    let mut effect = Effect::on("Restart", &stores, "");
    if names.is_some() && !skipped.is_empty() {
        effect.fall_short(Rejection::Stopped(skipped.join("; ")));
    } else {
        effect.notes.extend(skipped);
    }
    let closed = edit.outside_their_window(&stores).names();
    effect.note(&closed, "to wait for the window");
    edit.tell_of_new_pods(&stores, &mut effect);
    Ok(effect)
}

/// A store that has been admitted for its restart goes through with it.
pub fn cancel(edit: &mut Edit, names: Option<&[StoreId]>) -> Result<Effect, Rejection> {
    let stores = edit.named_or_all(names)?.only(|entry, _| entry.restart_due);
    if stores.is_empty() {
        return Ok(Effect::titled("No store there waits for a restart"));
    }
    edit.change(&stores, |entry| entry.restart_due = false);
    Ok(Effect::on("Call off the restart of", &stores, ""))
}

/// Why a store is not restarted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacle {
    Gone,
    Held,
    NoWorkload,
    NotUp,
    Edited,
}

impl Obstacle {
    const ALL: [Self; 5] = [
        Self::Gone,
        Self::Held,
        Self::NoWorkload,
        Self::NotUp,
        Self::Edited,
    ];

    fn on(record: &Record, entry: &Entry, store: &Store, is_named: bool) -> Option<Self> {
        match store.state {
            State::Gone => return Some(Self::Gone),
            State::Held => return Some(Self::Held),
            // An edit by hand may be deliberate, so it is overwritten only where the store is named.
            State::Drifted if !is_named => return Some(Self::Edited),
            _ => {}
        }
        let release = entry
            .admission
            .as_ref()
            .and_then(|admission| admission.release);
        let is_adopted = release == Some(ReleaseNumber::ADOPTED) && record.adoption.is_some();
        if release.is_none() || is_adopted {
            return Some(Self::NoWorkload);
        }
        let is_up = entry.has_admission(|admission| admission.is_done()) && !entry.rollback_due;
        (!is_up).then_some(Self::NotUp)
    }

    fn words(self) -> &'static str {
        match self {
            Self::Gone => "gone, and so skipped",
            Self::Held => "held, and so skipped",
            Self::NoWorkload => "with no pod of this rollout's, and so skipped",
            Self::NotUp => "in mid-update, and so skipped; `retry` replaces a pod that failed",
            Self::Edited => "edited by hand, and so skipped unless named",
        }
    }
}
