//! What the cluster and the inventory hold for a store.

use super::state::App;
use crate::fleet::Pod;
use crate::fleet::write::Kind;
use crate::port::inspect::About;
use crate::rollout::health::{Index, Observed};
use crate::rollout::spec::StoreId;

impl App {
    /// The pods of what is shown, on the node under the cursor.
    pub fn pods(&self) -> Vec<&Pod> {
        let here = self.board.current().map(|item| item.name.clone());
        self.pods_on(here.as_slice()).pop().unwrap_or_default()
    }

    /// The pods of what is shown, for each of these stores.
    pub(super) fn pods_on(&self, stores: &[StoreId]) -> Vec<Vec<&Pod>> {
        if let Some(status) = self.status() {
            let index = Index::new(&status.record, &self.snapshot.fleet);
            return stores.iter().map(|name| index.observe(name).pods).collect();
        }
        let on = |name: &StoreId| match &self.workload {
            Some(workload) => workload.occupancy.on(name).iter().collect(),
            None => Vec::new(),
        };
        stores.iter().map(on).collect()
    }

    /// The workload that is open, or the Deployment of the store under the cursor.
    pub(super) fn owner_of_pods(&self) -> Option<About> {
        if let Some(workload) = self.plain_workload() {
            let kind = match workload.kind {
                Kind::DaemonSet => "DaemonSet",
                _ => "Deployment",
            };
            return Some(About::new(kind, &workload.meta.name));
        }
        let store = &self.board.current()?.name;
        let observed = Observed::of(&self.status()?.record, &self.snapshot.fleet, store);
        Some(About::new("Deployment", &observed.deployment?.meta.name))
    }

    /// Each column of the inventory that is in force, with the store's cell.
    pub fn inventory_row(&self, store: &str) -> Vec<(&str, &str)> {
        let Some(status) = self.status() else {
            return Vec::new();
        };
        let inventory = &status.record.spec_in_force().inventory;
        let columns = inventory.columns.iter().map(String::as_str);
        columns
            .map(|column| (column, inventory.cell(store, column).unwrap_or_default()))
            .collect()
    }
}
