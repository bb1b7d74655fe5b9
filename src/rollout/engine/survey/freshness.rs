//! How a survey shows a record that is older than the cluster.

use super::whole::{Freshness, Survey};
use crate::fleet::ReleaseNumber;
use crate::rollout::health::FleetHealth;
use crate::rollout::health::ahead::{self, Ahead};
use crate::rollout::record::Entry;
use crate::rollout::spec::StoreId;

impl Survey {
    /// It is set once it is certain that the record is older than the cluster.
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
    pub fn on_lost_releases(&self) -> Vec<StoreId> {
        self.record.stores.names(Entry::is_on_a_lost_release)
    }

    /// The highest lost release, while stores run one and no new release has been started since.
    pub fn lost_release_in_use(&self) -> Option<ReleaseNumber> {
        let highest = self.record.highest_release();
        let is_lost = highest > self.record.release.number;
        (is_lost && !self.on_lost_releases().is_empty()).then_some(highest)
    }

    pub(in crate::rollout::engine) fn compare_with_stamps(&mut self, health: &FleetHealth) {
        let Some(ahead) = ahead::find(&self.record, &health.stores, health.index.fleet) else {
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
    pub(in crate::rollout) fn rule_out_lag(&mut self) {
        let Freshness::InDoubt(ahead) = self.freshness.clone() else {
            return;
        };
        for name in &ahead.stores {
            if let Some(position) = self.stores.position(name) {
                let entry = self.record.stores[position].clone();
                let mut store = self.stores[position].clone();
                store.show_as_drifted("its Deployment is ahead of the record");
                self.replace(position, &entry, &store);
            }
        }
        self.freshness = Freshness::Outdated(ahead);
    }
}
