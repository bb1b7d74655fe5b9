//! How a rollout stands.

use std::ops::Deref;

use jiff::Timestamp;

use crate::fleet::{Fleet, text};
use crate::rollout::engine::{Evidence, Inputs, Store, Survey, Tracker};
use crate::rollout::intent::{self, Rejection};
use crate::rollout::record::Record;
use crate::rollout::spec::StoreId;

/// It shows what a driver would find at that moment, whether or not there is one. It can only be read.
#[derive(Clone, Debug)]
pub struct Status(Survey);

impl Deref for Status {
    type Target = Survey;

    fn deref(&self) -> &Survey {
        &self.0
    }
}

impl Status {
    #[cfg(test)]
    pub fn of(stored: &Record, fleet: &Fleet, now: Timestamp) -> Self {
        Self::tracked(&mut Tracker::default(), stored, fleet, now)
    }

    /// It costs only what has changed since the tracker's last use.
    pub fn tracked(tracker: &mut Tracker, stored: &Record, fleet: &Fleet, now: Timestamp) -> Self {
        let evidence = &Evidence::default();
        Self(tracker.catch_up(Inputs {
            stored,
            fleet,
            evidence,
            now,
        }))
    }

    /// The same, for when the record is known to be the newest that the cluster has.
    pub fn without_lag(&self) -> Self {
        let mut survey = self.0.clone();
        survey.rule_out_lag();
        Self(survey)
    }

    pub fn check_not_ahead(&self) -> Result<(), Rejection> {
        intent::check_not_ahead(self)
    }

    /// What to say if the current release has reached no store, and stands in front of one that has.
    pub fn hidden_release(&self) -> Option<String> {
        intent::hidden_release(&self.record)
    }

    pub fn behind(&self) -> usize {
        self.stores.count(Store::is_behind)
    }

    pub fn not_serving(&self) -> usize {
        self.stores.count(|store| !store.serving)
    }

    /// The error suggests a name that is close.
    pub fn find_store(&self, name: &str) -> Result<StoreId, String> {
        match self.store(name) {
            Some(store) => Ok(store.name.clone()),
            None => Err(self.unknown("store", name, |store| &store.name)),
        }
    }

    pub fn find_zone(&self, zone: &str) -> Result<Vec<StoreId>, String> {
        let stores = self.names(|store| *store.zone == *zone);
        if stores.is_empty() {
            return Err(self.unknown("zone", zone, |store| &store.zone));
        }
        Ok(stores)
    }

    fn unknown(&self, kind: &str, name: &str, name_of: fn(&Store) -> &str) -> String {
        let suggestion = text::suggest(name, self.stores.iter().map(name_of));
        format!("{} has no {kind} {name}{suggestion}", self.record.name)
    }
}
