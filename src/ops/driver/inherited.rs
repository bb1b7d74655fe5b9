//! A new driver inherits the news that the last one stored, and that may be minutes old.

use jiff::Timestamp;

use crate::fleet::{Fleet, StoreCluster};
use crate::rollout::record::{Admission, Entry, Record};

/// The clusters that `next` counts as updated, although nobody has tried to reach them `since`.
pub fn updates<'a>(
    stored: &'a Record,
    next: &'a Record,
    fleet: &Fleet,
    since: Timestamp,
) -> Vec<&'a str> {
    let has_just_arrived = |(was, entry): &(Option<&Entry>, &Entry)| {
        was.is_some_and(Entry::is_in_flight) && entry.has_admission(Admission::is_done)
    };
    let is_unvisited = |store: &&str| {
        let cluster = fleet.cluster(&stored.name, store);
        cluster.and_then(StoreCluster::tried_at) < Some(since)
    };
    next.changed_entries(stored)
        .filter(has_just_arrived)
        .map(|(_, entry)| &*entry.name)
        .filter(is_unvisited)
        .collect()
}
