//! A cluster that is ahead of its record, as after the record was restored from a backup.
//!
//! An admission is stored before its store is written, so a stamp that the record does not know means one of two
//! things: this view of the record lags behind another driver, or the record has gone back in time.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::adoption::{self, Lender};
use super::record::{Progress, Record};
use super::survey::{State, Survey, Work};
use super::{Name, names};
use crate::fleet::{Fleet, Stamp, text};

/// A watch that lags for longer than this has made the view stale.
const LONGEST_LAG: SignedDuration = SignedDuration::from_secs(30);
const NAMES_SHOWN: usize = 4;

/// How the record compares with the stamps on the Deployments.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Freshness {
    #[default]
    Current,
    /// The stamps are so new that the watch of the record may just lag.
    InDoubt(Ahead),
    Outdated(Ahead),
}

/// What the cluster has that the record lacks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ahead {
    /// The stores that were written after their last admission on record.
    pub stores: Vec<Name>,
    /// The highest release number in the cluster, if the record has not got that far.
    pub release: Option<u32>,
    /// When lag no longer explains it.
    #[serde(skip)]
    certain_at: Timestamp,
}

impl fmt::Display for Ahead {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the cluster is ahead of the record, as after a restore from a backup")?;
        if let Some(release) = self.release {
            write!(f, "; release {release} is not on record")?;
        }
        if !self.stores.is_empty() {
            let count = text::count(self.stores.len(), "store");
            write!(
                f,
                "; {count} changed since: {}",
                text::some_of(&self.stores, NAMES_SHOWN)
            )?;
        }
        Ok(())
    }
}

/// The stamp of this record on a store's Deployment.
pub(super) fn stamp_on<'a>(store: &str, record: &Record, fleet: &'a Fleet) -> Option<&'a Stamp> {
    let deployment = fleet
        .deployments
        .get(&names::deployment(&record.name, store))?;
    deployment
        .stamp
        .as_ref()
        .filter(|stamp| stamp.record == record.id && !deployment.meta.deleting)
}

fn find(record: &Record, fleet: &Fleet) -> Option<Ahead> {
    let mut stores = Vec::new();
    let mut unknown_stamps = Vec::new();
    for entry in &record.stores {
        let Some(stamp) = stamp_on(&entry.name, record, fleet) else {
            continue;
        };
        let is_known = match &entry.order {
            Some(order) => stamp.serial <= order.serial,
            None => is_given_up(record, stamp.release),
        };
        if !is_known {
            stores.push(entry.name.clone());
            unknown_stamps.push(stamp);
        }
    }

    let handed_back = handed_back_since(record, fleet);
    stores.extend(handed_back.iter().map(|(store, _)| store.clone()));
    stores.sort_by(|a, b| text::natural(a, b));

    // A release that was rolled back has left its number on ReplicaSets alone.
    let on_deployments = fleet
        .deployments
        .iter()
        .filter_map(|deployment| deployment.stamp.as_ref());
    let on_sets = fleet
        .replica_sets
        .iter()
        .filter_map(|set| set.stamp.as_ref());
    let highest_known = record
        .release
        .number
        .max(record.history.lost_release.unwrap_or(0));
    let is_later = |stamp: &&Stamp| stamp.release > highest_known && stamp.record == record.id;
    let of_later_releases: Vec<&Stamp> = on_deployments.chain(on_sets).filter(is_later).collect();
    let release = of_later_releases.iter().map(|stamp| stamp.release).max();

    let stamped = unknown_stamps
        .iter()
        .chain(&of_later_releases)
        .map(|stamp| stamp.at);
    let oldest = stamped.chain(handed_back.iter().map(|(_, at)| *at)).min()?;
    let certain_at = oldest.checked_add(LONGEST_LAG).unwrap_or(Timestamp::MAX);
    Some(Ahead {
        stores,
        release,
        certain_at,
    })
}

/// The stores that went back to an adopted workload after the record was written, and when. That leaves no stamp.
fn handed_back_since(record: &Record, fleet: &Fleet) -> Vec<(Name, Timestamp)> {
    let Some(lender) = Lender::new(record, fleet) else {
        return Vec::new();
    };
    let mut stores = Vec::new();
    for entry in &record.stores {
        let has_changed_hands = entry.order.as_ref().is_some_and(|order| {
            order.progress == Progress::Done
                && order.aim.is_some_and(|aim| aim != adoption::RELEASE)
        });
        if !has_changed_hands
            || fleet
                .deployments
                .get(&names::deployment(&record.name, &entry.name))
                .is_some()
        {
            continue;
        }
        let lent = lender.of(&entry.name);
        let newer_pod = lent
            .pods
            .iter()
            .find(|pod| pod.is_live() && pod.meta.created >= whole_seconds(record.written));
        if let Some(pod) = newer_pod.filter(|_| lent.allowed) {
            stores.push((entry.name.clone(), pod.meta.created));
        }
    }
    stores
}

/// The cluster's times are cut to whole seconds.
fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// Whether a recovery has already noted that this release is lost.
fn is_given_up(record: &Record, release: u32) -> bool {
    record.find_release(release).is_none() && Some(release) <= record.history.lost_release
}

impl Survey {
    /// Set once it is certain that the record is older than the cluster.
    pub fn ahead(&self) -> Option<&Ahead> {
        match &self.freshness {
            Freshness::Outdated(ahead) => Some(ahead),
            Freshness::Current | Freshness::InDoubt(_) => None,
        }
    }

    /// Nothing may be written or concluded from a record that is not.
    pub fn is_record_current(&self) -> bool {
        self.freshness == Freshness::Current
    }

    /// The stores that a recovery has left on a release that is not on record.
    pub fn on_lost_releases(&self) -> Vec<Name> {
        let lost = self
            .record
            .stores
            .iter()
            .filter(|entry| entry.inherited && entry.order.is_none());
        lost.map(|entry| entry.name.clone()).collect()
    }

    pub(super) fn compare_with_stamps(&mut self, fleet: &Fleet) {
        for name in self.on_lost_releases() {
            if self
                .store(&name)
                .is_some_and(|store| store.state == State::RolledBack)
            {
                self.show_as_drifted(&name, "it runs a release that is not on record");
            }
        }
        let Some(ahead) = find(&self.record, fleet) else {
            return;
        };
        let certain_at = ahead.certain_at;
        self.freshness = Freshness::InDoubt(ahead);
        if certain_at <= self.at {
            self.rule_out_lag();
        } else {
            self.due = Some(self.due.map_or(certain_at, |due| due.min(certain_at)));
        }
    }

    /// For when the record is known to be the newest that the cluster has.
    pub fn rule_out_lag(&mut self) {
        let Freshness::InDoubt(ahead) = self.freshness.clone() else {
            return;
        };
        for name in &ahead.stores {
            self.show_as_drifted(name, "its Deployment is ahead of the record");
        }
        self.freshness = Freshness::Outdated(ahead);
    }

    fn show_as_drifted(&mut self, name: &str, reason: &str) {
        let Some(at) = self.record.position(name) else {
            return;
        };
        let store = &mut self.stores[at];
        store.state = State::Drifted;
        store.reason = Some(reason.to_owned());
        store.work = Work::Idle;
        store.returning = false;
        store.taken_back = false;
    }
}
