//! The notes that are taken while a rehearsal runs.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::rollout::engine::{State, Store, Survey};
use crate::rollout::record::{ByStore, Record};
use crate::rollout::spec::{Stage, StoreId};

/// A time in which a store that had served did not.
#[derive(Clone, Copy)]
pub struct Outage {
    pub from: Timestamp,
    /// It is `None` while it lasts.
    pub until: Option<Timestamp>,
    /// Otherwise it is the gap of an update that stops the old pod first.
    pub is_a_failure: bool,
}

#[derive(Default)]
pub struct StageLog {
    /// When its first store was admitted.
    pub begins: Option<Timestamp>,
    pub settles: Option<Timestamp>,
    pub admitted: Vec<StoreId>,
}

pub struct Log {
    pub stages: BTreeMap<Stage, StageLog>,
    pub outages: BTreeMap<StoreId, Vec<Outage>>,
    /// When each store failed, for the first time in the rehearsal.
    pub failures: BTreeMap<StoreId, Timestamp>,
    /// When it halted, at which stage and why. A rollback may have followed.
    pub halt: Option<(Timestamp, Stage, String)>,
    /// When a store or the record last changed.
    pub last_change: Option<Timestamp>,
    stores: ByStore<Store>,
}

impl Log {
    /// What has happened before the rehearsal is taken from the record.
    pub fn new(survey: &Survey) -> Self {
        let record = &survey.record;
        let mut stages: BTreeMap<Stage, StageLog> = BTreeMap::new();
        for (entry, store) in survey.entries().filter(|(entry, _)| entry.admitted) {
            let stage = entry
                .admission
                .as_ref()
                .map_or(entry.wave, |it| it.stage.min(entry.wave));
            let log = stages.entry(stage.max(Stage::FIRST)).or_default();
            log.admitted.push(entry.name.clone());
            log.settles = log.settles.max(store.up_since());
        }
        for (stage, log) in &mut stages {
            log.begins = record.promoted.get(stage.previous().0).copied();
            if *stage >= record.stage && survey.unsettled() > 0 {
                log.settles = None;
            }
        }
        Self {
            stages,
            outages: BTreeMap::new(),
            failures: BTreeMap::new(),
            halt: None,
            last_change: None,
            stores: survey.stores.clone(),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.last_change.is_some()
    }

    pub fn note(&mut self, survey: &Survey) {
        let now = survey.at;
        let before = std::mem::replace(&mut self.stores, survey.stores.clone());
        for position in survey.stores.differences(&before) {
            let store = &survey.stores[position];
            if let Some(was) = before.find(&store.name) {
                self.note_store(was, store, now);
            }
        }
        self.last_change.get_or_insert(now);

        let record = &survey.record;
        if let Some(brake) = record.brake.as_ref().filter(|_| record.is_halted()) {
            let why = brake.reason.clone().unwrap_or_default();
            self.halt.get_or_insert((brake.at, record.stage, why));
        } else if record.stage > Stage::NONE
            && !record.release.is_rolled_back()
            && survey.unsettled() == 0
        {
            let stage = self.stages.entry(record.stage).or_default();
            stage.settles.get_or_insert(now);
        }
    }

    fn note_store(&mut self, was: &Store, store: &Store, now: Timestamp) {
        if (was.state, was.serving) != (store.state, store.serving) {
            self.last_change = Some(now);
        }
        let is_failing = store.state == State::Failing;
        if is_failing && was.state != State::Failing {
            self.failures.entry(store.name.clone()).or_insert(now);
        }
        if was.serving && !store.serving {
            let outage = Outage {
                from: now,
                until: None,
                is_a_failure: false,
            };
            self.outages
                .entry(store.name.clone())
                .or_default()
                .push(outage);
        }
        let last = self
            .outages
            .get_mut(&store.name)
            .and_then(|all| all.last_mut());
        if let Some(outage) = last.filter(|outage| outage.until.is_none()) {
            outage.is_a_failure |= is_failing;
            outage.until = store.serving.then_some(now);
        }
    }

    pub fn note_record(&mut self, stored: &Record, next: &Record, now: Timestamp) {
        if next.history.total != stored.history.total {
            self.last_change = Some(now);
        }
        for (was, entry) in next.changed_entries(stored) {
            let was_admitted = was.is_some_and(|was| was.admitted);
            if entry.admitted && !was_admitted {
                let stage = self.stages.entry(next.stage.max(Stage::FIRST)).or_default();
                stage.begins.get_or_insert(now);
                stage.admitted.push(entry.name.clone());
            }
        }
    }
}
