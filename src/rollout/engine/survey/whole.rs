//! The record with all that the cluster has to add, and each store's state.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::assess::assess;
use super::news::ClusterNews;
use super::queue::{self, Queue};
use super::selection::Selection;
use super::store::{State, Store};
use super::totals::{Change, Counted, Totals};
use crate::rollout::engine::fit::Fit;
use crate::rollout::health::ahead::Ahead;
use crate::rollout::health::{FleetHealth, MovedTag};
use crate::rollout::record::{ByStore, Entry, Record};
use crate::rollout::spec::{Stage, StoreId};

/// Only `catch_up` and a `Tracker` make one.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// A driver may not have stored this yet.
    pub record: Record,
    pub at: Timestamp,
    pub stores: ByStore<Store>,
    pub phase: Phase,
    pub moved_tags: Vec<MovedTag>,
    /// Whether somebody else has changed the adopted workload.
    pub is_tampered_with: bool,
    pub freshness: Freshness,
    /// When time alone will change something.
    pub due: Option<Timestamp>,
    pub(in crate::rollout::engine) totals: Totals,
    /// Whether a store needs upkeep, something spent is yet to be deleted, or an adopted workload brought into line.
    pub(in crate::rollout::engine) has_chores: bool,
    /// Whether a wait has begun that runs only from when a driver stores it.
    pub(in crate::rollout::engine) has_unstored_wait: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Planned,
    Rolling,
    Waiting,
    Paused,
    Halted,
    RollingBack,
    RolledBack,
    Complete,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How the record compares with the stamps on the Deployments.
#[derive(Clone, Debug, PartialEq)]
pub enum Freshness {
    Current,
    /// The stamps are so new that the watch of the record may just lag.
    InDoubt(Ahead),
    Outdated(Ahead),
}

impl Survey {
    /// Works out each store's state. What follows from those is for `catch_up` to fill in.
    pub(in crate::rollout::engine) fn new(
        record: Record,
        health: &FleetHealth,
        fits: &[Option<Fit>],
        now: Timestamp,
    ) -> Self {
        let mut queue = Queue::new(&record, &health.tags.moved, now);
        let findings = record.stores.iter().zip(&health.stores).zip(fits);
        let mut stores = ByStore::in_order(findings.map(|((entry, judged), fit)| {
            let news = ClusterNews::of(&judged.observed, health.index.fleet, now);
            let mut store = assess(&record, entry, judged, fit.as_ref(), news);
            queue.hold_back(&mut store, entry, &judged.observed, fit.as_ref());
            if entry.is_on_a_lost_release() && store.state == State::RolledBack {
                store.show_as_drifted("it runs a release that is not on record");
            }
            store
        }));
        queue::send_one_store_ahead(&record, &mut stores);
        let mut totals = Totals::default();
        for (position, store) in stores.iter().enumerate() {
            totals.note(Change::Add, &record, position, store);
        }
        Self {
            totals,
            record,
            at: now,
            stores,
            phase: Phase::Planned,
            moved_tags: health.tags.moved.clone(),
            is_tampered_with: false,
            freshness: Freshness::Current,
            due: None,
            has_chores: false,
            has_unstored_wait: false,
        }
    }

    /// Puts a later judgement of the store at this position in place of the one that it has.
    pub(in crate::rollout::engine) fn replace(
        &mut self,
        position: usize,
        entry: &Entry,
        store: &Store,
    ) {
        let earlier = &self.stores[position];
        let has_the_entry = self.record.stores[position] == *entry;
        if has_the_entry && earlier == store {
            return;
        }
        self.totals
            .note(Change::Remove, &self.record, position, earlier);
        if !has_the_entry {
            self.record.stores.at_mut(position).clone_from(entry);
        }
        self.stores.at_mut(position).clone_from(store);
        self.totals.note(Change::Add, &self.record, position, store);
    }

    pub fn store(&self, name: &str) -> Option<&Store> {
        self.stores.find(name)
    }

    /// Each store with its entry in the record.
    pub fn entries(&self) -> impl Iterator<Item = (&Entry, &Store)> {
        self.record.stores.iter().zip(&self.stores)
    }

    pub fn select(&self, wanted: impl Fn(&Entry, &Store) -> bool) -> Selection<'_> {
        self.entries()
            .filter(|(entry, store)| wanted(entry, store))
            .collect()
    }

    pub fn names(&self, wanted: impl Fn(&Store) -> bool) -> Vec<StoreId> {
        self.stores.names(wanted)
    }

    pub fn count(&self, state: State) -> usize {
        self.stores.count(|store| store.state == state)
    }

    pub fn wave(&self, wave: Stage) -> Vec<&Store> {
        self.stores
            .iter()
            .filter(|store| store.wave == wave)
            .collect()
    }

    /// How many released stores are queued or updating.
    pub fn unsettled(&self) -> usize {
        self.totals.count(Counted::Unsettled)
    }

    /// Whether a retry was asked for, and the store has not been admitted for it yet.
    pub fn awaits_retry(&self, store: &Store) -> bool {
        self.record
            .stores
            .find(&store.name)
            .is_some_and(Entry::awaits_retry)
    }

    /// Whether a retry would set something going on the store.
    pub fn can_retry(&self, store: &Store) -> bool {
        let entry = self.record.stores.find(&store.name);
        entry.is_some_and(|entry| self.record.has_tried_its_target(entry) && !entry.awaits_retry())
    }

    /// The stores that serve this release, and the rest to compare them with. It is `None` with nothing to check.
    pub fn groups_to_check(&self) -> Option<[Vec<&str>; 2]> {
        let release = &self.record.release;
        if self.record.policy().checks.is_empty() || !release.is_open() {
            return None;
        }
        let mut updated = Vec::new();
        let mut rest = Vec::new();
        for store in self
            .stores
            .iter()
            .filter(|store| store.online && store.state != State::Gone)
        {
            if store.running == Some(release.number) {
                updated.push(&*store.name);
            } else {
                rest.push(&*store.name);
            }
        }
        (!updated.is_empty()).then_some([updated, rest])
    }
}
