//! Which stores are admitted, or begin to pull their images, in this step.

use super::admit::{admit, begin_pull};
use super::survey::{Counted, State, Store, Survey, Work, holds_slot};
use crate::fleet::Fleet;
use crate::rollout::health::FleetHealth;
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::StoreId;

/// A batch is worth a write at once when it fills this part of the slots.
const BATCHES_PER_ROUND: usize = 5;
const PULLS_IN_A_BATCH: usize = 10;

#[derive(Default)]
pub struct Batch {
    admissions: Vec<StoreId>,
    pulls: Vec<StoreId>,
}

impl Batch {
    pub fn choose(survey: &Survey, fleet: &Fleet) -> Self {
        Self {
            admissions: choose_admissions(survey, fleet),
            pulls: choose_pulls(survey, fleet),
        }
    }

    pub fn stores(&self) -> &[StoreId] {
        &self.admissions
    }

    /// Those that are admitted, and those that begin to pull.
    pub fn all(&self) -> impl Iterator<Item = &StoreId> {
        self.admissions.iter().chain(&self.pulls)
    }

    pub fn admit(&self, next: &mut Record, survey: &Survey, health: &FleetHealth) {
        for store in self.pulls.iter().filter_map(|name| survey.store(name)) {
            if let Some(judged) = health.stores.find(&store.name) {
                begin_pull(next, store, &judged.observed, survey.at);
            }
        }
        for store in self.admissions.iter().filter_map(|name| survey.store(name)) {
            if let Some(judged) = health.stores.find(&store.name) {
                admit(next, store, &judged.observed, survey.at);
            }
        }
    }

    /// Whether to store it now, and not wait for more slots to come free.
    pub fn is_pressing(&self, survey: &Survey) -> bool {
        let slots = survey.record.settings().max_in_flight.get();
        let queued = survey.totals.count(Counted::Admissible);
        let enough_admissions = queued.clamp(1, slots.div_ceil(BATCHES_PER_ROUND));
        let to_pull = survey.totals.count(Counted::ToPull);
        let enough_pulls = to_pull.clamp(1, PULLS_IN_A_BATCH);
        let is_rollback = |name: &StoreId| survey.store(name).is_some_and(|store| store.returning);

        self.admissions.len() >= enough_admissions
            || self.pulls.len() >= enough_pulls
            || self.admissions.iter().any(is_rollback)
            || !survey.has_work()
    }
}

fn choose_admissions(survey: &Survey, fleet: &Fleet) -> Vec<StoreId> {
    let record = &survey.record;
    let mut free = free_slots(survey);
    let relapsed = survey.totals.count(Counted::Relapsed);

    let mut chosen = Vec::new();
    for position in survey.totals.to_admit() {
        let entry = &record.stores[position];
        let store = &survey.stores[position];
        // Stores that have lost readiness slow the release down, but never a rollback, and those have come first.
        if !store.returning && free <= relapsed {
            break;
        }
        if needs_no_slot(entry, store) {
            chosen.push(store.name.clone());
        } else if free > 0 && is_known_to_fit(record, entry, fleet) {
            chosen.push(store.name.clone());
            free -= 1;
        }
    }
    chosen
}

fn free_slots(survey: &Survey) -> usize {
    // An eject has no failure budget, so its first failure stops it.
    let has_failed = |store: &Store| store.state == State::Failing && store.work != Work::Queued;
    if survey.record.is_ejecting() && survey.stores.iter().any(has_failed) {
        return 0;
    }
    let slots = survey.record.settings().max_in_flight.get();
    slots.saturating_sub(survey.totals.count(Counted::HoldingASlot))
}

/// These rollbacks stop no pod that serves.
fn needs_no_slot(entry: &Entry, store: &Store) -> bool {
    store.returning && (holds_slot(entry, store) || !store.online || store.reverted)
}

/// Until other teams' pods are loaded, only what a store ran last is known to fit it.
fn is_known_to_fit(record: &Record, entry: &Entry, fleet: &Fleet) -> bool {
    let goes_back_to_what_it_ran =
        entry.rollback_due && entry.ran() == entry.detour().or(entry.fallback);
    record.knows_surroundings(fleet) || goes_back_to_what_it_ran
}

/// No more stores pull at once than may update at once, so that a registry is not flooded.
fn choose_pulls(survey: &Survey, fleet: &Fleet) -> Vec<StoreId> {
    if !survey.record.knows_surroundings(fleet) {
        return Vec::new();
    }
    let slots = survey.record.settings().max_in_flight.get();
    let free = slots.saturating_sub(survey.totals.count(Counted::Pulling));
    let chosen = survey.totals.to_pull().take(free);
    chosen
        .map(|position| survey.stores[position].name.clone())
        .collect()
}
