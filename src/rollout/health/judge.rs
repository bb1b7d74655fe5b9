//! The health of a whole rollout.

use jiff::Timestamp;

use super::delivery::Delivery;
use super::moved_tags::{self, Tags};
use super::observed::{Index, Observed};
use super::verdict::Verdict;
use super::{config_map, stack, store};
use crate::fleet::Fleet;
use crate::fleet::write::ConfigBody;
use crate::rollout::record::{ByStore, OfStore, Record};
use crate::rollout::spec::StoreId;

pub struct FleetHealth<'a> {
    pub index: Index<'a>,
    pub stores: ByStore<Judged<'a>>,
    pub tags: Tags,
}

/// What one store has in the cluster, and the verdict on it.
pub struct Judged<'a> {
    name: StoreId,
    pub observed: Observed<'a>,
    pub verdict: Verdict,
    /// The copies that its pods use and that somebody has deleted.
    pub deleted_config_maps: Vec<ConfigBody>,
}

impl OfStore for Judged<'_> {
    fn store(&self) -> &StoreId {
        &self.name
    }
}

pub fn judge<'a>(record: &Record, fleet: &'a Fleet, now: Timestamp) -> FleetHealth<'a> {
    let index = Index::new(record, fleet);
    let stores = ByStore::in_order(record.stores.iter().map(|entry| {
        let observed = index.observe_entry(entry);
        let now = observed.time(now);
        let verdict = match &observed.stack {
            Some(objects) => stack::judge(record, entry, &observed, objects, now),
            None => store::judge(record, entry, &observed, now),
        };
        let mut deleted_config_maps = Vec::new();
        // An admission's own write makes its ConfigMaps first.
        if let Some(admission) = &entry.admission
            && verdict.delivery != Delivery::Unwritten
        {
            deleted_config_maps = config_map::deleted(record, admission, &observed, fleet);
        }
        Judged {
            name: entry.name.clone(),
            observed,
            verdict,
            deleted_config_maps,
        }
    }));
    FleetHealth {
        index,
        stores,
        tags: moved_tags::find(record, fleet),
    }
}
