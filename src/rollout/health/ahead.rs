//! A cluster that is ahead of its record, as after the record was restored from a backup.
//!
//! An admission is stored before its store is written, so a stamp that the record does not know means one of two
//! things: this view of the record lags behind another driver, or the record has gone back in time.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::judge::Judged;
use super::observed::{LONGEST_LAG, Observed};
use super::tampering;
use crate::fleet::{Fleet, Pod, ReleaseNumber, Stamp, text};
use crate::rollout::record::{ByStore, Entry, Record};
use crate::rollout::spec::{StoreId, later, names};

const NAMES_SHOWN: usize = 4;

/// What the cluster has that the record lacks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ahead {
    /// The stores that were written after their last admission on record.
    pub stores: Vec<StoreId>,
    /// The highest release number in the cluster, if the record has not got that far.
    pub release: Option<ReleaseNumber>,
    /// When lag no longer explains it.
    #[serde(skip)]
    pub certain_at: Timestamp,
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

pub fn find(record: &Record, judged: &ByStore<Judged>, fleet: &Fleet) -> Option<Ahead> {
    let mut stores = Vec::new();
    let mut times = Vec::new();
    for (entry, judged) in record.stores.iter().zip(judged) {
        if let Some(time) = unknown_change(record, entry, &judged.observed, fleet) {
            stores.push(entry.name.clone());
            times.push(time);
        }
    }
    let later_stamps = stamps_of_later_releases(record, fleet);
    times.extend(later_stamps.iter().map(|stamp| stamp.at));
    Some(Ahead {
        stores,
        release: later_stamps.iter().map(|stamp| stamp.release).max(),
        certain_at: later(times.into_iter().min()?, LONGEST_LAG),
    })
}

/// When a store was changed in a way that the record does not know.
fn unknown_change(
    record: &Record,
    entry: &Entry,
    observed: &Observed,
    fleet: &Fleet,
) -> Option<Timestamp> {
    let Some(stamp) = observed.stamp else {
        return handed_back_since(record, entry, observed, fleet);
    };
    let is_known = match &entry.admission {
        Some(admission) => stamp.serial <= admission.serial,
        // A store that was pruned and has joined again still has its claims.
        None => is_known_to_be_lost(record, stamp.release) || !observed.has_a_workload(),
    };
    (!is_known).then_some(stamp.at)
}

/// When a store went back to an adopted workload, if that was after the record was written. It leaves no stamp.
fn handed_back_since(
    record: &Record,
    entry: &Entry,
    observed: &Observed,
    fleet: &Fleet,
) -> Option<Timestamp> {
    let adopted = observed.adopted.as_ref()?;
    if !adopted.is_allowed || !tampering::has_changed_hands(entry) || record.adoption.is_none() {
        return None;
    }
    // One that is still being deleted counts as there.
    let deployment = names::deployment(&record.name, &entry.name);
    if fleet.deployments.get(&deployment).is_some() {
        return None;
    }
    // The cluster's times are cut to whole seconds.
    let written = record.storage.written.as_second();
    let is_newer = |pod: &&&Pod| pod.is_live() && pod.meta.created.as_second() >= written;
    adopted
        .pods
        .iter()
        .find(is_newer)
        .map(|pod| pod.meta.created)
}

fn stamps_of_later_releases<'a>(record: &Record, fleet: &'a Fleet) -> Vec<&'a Stamp> {
    let on_deployments = fleet.deployments.iter().map(|deployment| &deployment.stamp);
    // A release that was rolled back has left its number on ReplicaSets alone.
    let on_sets = fleet.replica_sets.iter().map(|set| &set.stamp);
    let on_stacks = fleet.stacks.objects().map(|live| &live.stamp);
    let highest = record.highest_release();
    let is_later = |stamp: &&Stamp| stamp.release > highest && stamp.record == record.id;
    on_deployments
        .chain(on_sets)
        .chain(on_stacks)
        .flatten()
        .filter(is_later)
        .collect()
}

/// Whether a recovery has already noted that this release is lost.
fn is_known_to_be_lost(record: &Record, release: ReleaseNumber) -> bool {
    record.find_release(release).is_none() && Some(release) <= record.history.lost_release
}
