//! A new driver inherits the news that the last one stored, and that may be minutes old.

use jiff::Timestamp;

use crate::fleet::{Fleet, StoreCluster};
use crate::rollout::record::{Admission, Entry, Record};

/// The clusters that `next` counts as updated, although nobody has tried to reach them `since`.
pub fn updates<'a>(
    stored: &Record,
    next: &'a Record,
    fleet: &Fleet,
    since: Timestamp,
) -> Vec<&'a str> {
    let has_just_arrived = |entry: &&Entry| {
        let was = stored.stores.find(&entry.name);
        was.is_some_and(Entry::is_in_flight) && entry.has_admission(Admission::is_done)
    };
    let is_unvisited = |entry: &&Entry| {
        let cluster = fleet.cluster(&stored.name, &entry.name);
        cluster.and_then(StoreCluster::tried_at) < Some(since)
    };
    let changed = next.stores.differences(&stored.stores);
    changed
        .map(|position| &next.stores[position])
        .filter(has_just_arrived)
        .filter(is_unvisited)
        .map(|entry| &*entry.name)
        .collect()
}
