//! Once nothing more will happen: whether a command's work was done, and which stores it left.

use super::work::{Awaited, Chosen, Picked};
use crate::fleet::text;
use crate::rollout::engine::{State, Store};
use crate::rollout::intent::Rejection;
use crate::rollout::record::Entry;
use crate::rollout::spec::Stage;
use crate::rollout::status::rollout::Status;

impl Awaited {
    pub(super) fn outcome(&self, status: &Status) -> Result<(), Rejection> {
        let goes_forward = !matches!(
            self,
            Self::Rollback(_) | Self::Retry(_) | Self::Amendment(_)
        );
        if let Some(moved) = status.moved_tags.first().filter(|_| goes_forward) {
            return Err(Rejection::NotYet(moved.to_string()));
        }
        let own = self.own_stores(status);
        match self {
            Self::Stage(stage) => of_stage(*stage, status),
            Self::Stores(chosen) => of_promotion(chosen, &own, status),
            Self::Rollback(chosen) => {
                let picked = chosen
                    .as_ref()
                    .map_or(Picked::ByZone, |chosen| chosen.picked);
                of_rollback(picked, &own, status)
            }
            Self::Retry(_) => of_retry(&own, status),
            Self::Amendment(chosen) => of_amendment(chosen.picked, &own, status),
            Self::Everything => of_all_that_is_due(status),
        }
    }

    /// For work that was done: the stores that it had to leave behind, and why.
    pub fn left_behind(&self, status: &Status) -> Option<String> {
        let mut left = self.own_stores(status);
        left.retain(|store| match self {
            Self::Rollback(_) => has_yet_to_go_back(store, status),
            Self::Retry(_) => false,
            Self::Amendment(_) => has_yet_to_be_amended(store, status),
            Self::Stage(_) | Self::Stores(_) | Self::Everything => {
                !store.is_busy() && !has_release(store, status)
            }
        });
        let count = text::count(left.len(), "store");
        (!left.is_empty()).then(|| format!("{count} left behind: {}", Store::by_state(&left)))
    }

    fn own_stores<'a>(&self, status: &'a Status) -> Vec<&'a Store> {
        status
            .stores
            .iter()
            .filter(|store| self.concerns(store))
            .collect()
    }
}

fn of_stage(stage: Stage, status: &Status) -> Result<(), Rejection> {
    let wave = status.wave(stage);
    if wave.iter().any(|store| has_release(store, status)) {
        return Ok(());
    }
    // Stores that are away are put into the last wave, where they must not fail a promotion of the whole fleet.
    let is_away =
        |store: &&Store| matches!(store.state, State::Offline | State::Held | State::Gone);
    if stage >= status.record.last_stage && wave.iter().all(is_away) {
        let first = status.first_wave_on_the_way_to(stage);
        let got_elsewhere = status
            .stores
            .iter()
            .any(|store| store.wave >= first && has_release(store, status));
        if got_elsewhere || wave.is_empty() {
            return Ok(());
        }
    }
    if wave.is_empty() {
        return Err(Rejection::NotYet(status.why_empty(stage)));
    }
    Err(not_done(
        &format!(
            "no store of wave {stage} has release {}",
            status.record.release.number
        ),
        &wave,
    ))
}

fn of_promotion(chosen: &Chosen, own: &[&Store], status: &Status) -> Result<(), Rejection> {
    let left: Vec<&Store> = own
        .iter()
        .copied()
        .filter(|store| !has_release(store, status))
        .collect();
    let is_enough = chosen.picked == Picked::ByZone && left.len() < own.len();
    if left.is_empty() || is_enough {
        return Ok(());
    }
    let count = text::count(left.len(), "store");
    Err(not_done(
        &format!(
            "{count} did not get release {}",
            status.record.release.number
        ),
        &left,
    ))
}

fn of_rollback(picked: Picked, own: &[&Store], status: &Status) -> Result<(), Rejection> {
    let (mut left, mut back): (Vec<&Store>, Vec<&Store>) = own
        .iter()
        .partition(|store| has_yet_to_go_back(store, status));
    back.retain(|store| store.state != State::Gone);
    // A fleet always has some stores that are offline or held. A blocked one, though, is serving the bad release.
    if picked == Picked::ByZone && !back.is_empty() {
        left.retain(|store| store.online && store.state != State::Held);
    }
    back.retain(|store| store.state == State::Failing);
    if !back.is_empty() {
        return Err(not_done("the rollback has not come up everywhere", &back));
    }
    if left.is_empty() {
        return Ok(());
    }
    let why = format!(
        "{} not rolled back: {}",
        text::count(left.len(), "store"),
        Store::by_state(&left)
    );
    if left
        .iter()
        .all(|store| matches!(store.state, State::Held | State::Gone))
    {
        return Err(Rejection::Stopped(why));
    }
    Err(Rejection::NotYet(format!(
        "{why}; the rollback stands, and a driver finishes it when it can"
    )))
}

fn of_retry(own: &[&Store], status: &Status) -> Result<(), Rejection> {
    let (untried, tried): (Vec<&Store>, Vec<&Store>) =
        own.iter().partition(|store| status.awaits_retry(store));
    let failed: Vec<&Store> = tried
        .iter()
        .copied()
        .filter(|store| store.state == State::Failing)
        .collect();
    if !failed.is_empty() {
        return Err(not_done("the retry failed", &failed));
    }
    if !untried.is_empty() {
        let stores = Store::by_state(&untried);
        return Err(Rejection::NotYet(format!(
            "the retry has to wait for stores that are offline or blocked: {stores}"
        )));
    }
    let is_unwell = |store: &&Store| match store.state {
        State::Drifted | State::Gone => true,
        State::Held => store.reason.is_some() || store.running != store.target,
        State::Offline | State::Blocked => store.running != store.target,
        _ => false,
    };
    let unwell: Vec<&Store> = tried.into_iter().filter(is_unwell).collect();
    if unwell.is_empty() {
        Ok(())
    } else {
        Err(not_done("the retry did not reach every store", &unwell))
    }
}

fn of_amendment(picked: Picked, own: &[&Store], status: &Status) -> Result<(), Rejection> {
    let record = &status.record;
    let (mut left, reached): (Vec<&Store>, Vec<&Store>) = own
        .iter()
        .partition(|store| has_yet_to_be_amended(store, status));
    let has_failed = |store: &&Store| {
        let entry = record.stores.find(&store.name);
        entry.is_some_and(Entry::was_amended) && store.state == State::Failing
    };
    let failed: Vec<&Store> = own.iter().copied().filter(has_failed).collect();
    let halted = record
        .brake
        .as_ref()
        .map(|brake| format!("{} is {brake}", record.name));
    if !failed.is_empty() && (left.len() == failed.len() || halted.is_none()) {
        return Err(not_done("it failed", &failed));
    }
    // A fleet always has some stores that are offline or held.
    if picked == Picked::ByZone && !reached.is_empty() {
        left.retain(|store| store.online && store.state != State::Held);
    }
    if left.is_empty() && failed.is_empty() {
        return Ok(());
    }
    let what = format!("{} yet to get it", text::count(left.len(), "store"));
    match halted {
        Some(halted) => Err(Rejection::Stopped(format!("{halted}; {what}"))),
        None => Err(not_done(&what, &left)),
    }
}

fn has_yet_to_be_amended(store: &Store, status: &Status) -> bool {
    let entry = status.record.stores.find(&store.name);
    entry.is_some_and(Entry::has_yet_to_be_amended)
}

/// A driver's visit has fallen short if a rollback is stuck, or if the promoted wave cannot be reached at all.
fn of_all_that_is_due(status: &Status) -> Result<(), Rejection> {
    let is_stuck = |store: &&Store| {
        has_yet_to_go_back(store, status) && store.online && store.state != State::Held
    };
    let stuck: Vec<&Store> = status
        .stores
        .iter()
        .filter(|store| store.taken_back)
        .filter(is_stuck)
        .collect();
    of_rollback(Picked::ByName, &stuck, status)?;

    let record = &status.record;
    let wave = status.wave(record.stage);
    let is_out_of_reach = |store: &&Store| matches!(store.state, State::Offline | State::Blocked);
    let is_unreached =
        record.stage < record.last_stage && !wave.is_empty() && wave.iter().all(is_out_of_reach);
    if record.release.is_open() && is_unreached {
        return of_stage(record.stage, status);
    }
    Ok(())
}

fn has_release(store: &Store, status: &Status) -> bool {
    match store.state {
        State::Updated => true,
        State::Offline | State::Held | State::Blocked => {
            store.running == Some(status.record.release.number)
        }
        _ => false,
    }
}

fn has_yet_to_go_back(store: &Store, status: &Status) -> bool {
    let Some(entry) = status.record.stores.find(&store.name) else {
        return false;
    };
    if entry.rollback_due {
        return store.state != State::Gone;
    }
    match store.state {
        // A rollback by name skips a held store, and leaves no trace on it.
        State::Held => entry.admitted && store.target == Some(status.record.release.number),
        State::Blocked => store.running != store.target,
        _ => false,
    }
}

/// "Not yet" while a store may still get there by itself, and "stopped" when each of them needs a person's decision.
fn not_done(what: &str, stores: &[&Store]) -> Rejection {
    let why = format!("{what}: {}", Store::by_state(stores));
    if stores
        .iter()
        .any(|store| matches!(store.state, State::Offline | State::Blocked))
    {
        Rejection::NotYet(why)
    } else {
        Rejection::Stopped(why)
    }
}
