//! What the cluster and the inventory hold for a store.

use super::state::App;
use crate::fleet::Pod;
use crate::fleet::stack::Category;
use crate::fleet::write::Kind;
use crate::port::inspect::About;
use crate::rollout::health::{Index, Observed};
use crate::rollout::spec::{Site, Sites, StoreId};

impl App {
    /// Those of the open rollout, or else one for each node.
    pub fn sites(&self) -> Sites<'_> {
        let fleet = &self.snapshot.fleet;
        match self.status() {
            Some(status) => status.record.sites(fleet),
            None => Sites::new(fleet, &self.place.namespace),
        }
    }

    /// That of the store under the cursor.
    pub fn site(&self) -> Option<Site<'_>> {
        self.sites().of(&self.board.current()?.name)
    }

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

    /// What owns the pods under the cursor. Of a stack, it is the objects of the wanted kinds, workloads first.
    pub(super) fn objects_of_the_store(&self, is_wanted: impl Fn(Category) -> bool) -> Vec<About> {
        let here = self.status().zip(self.board.current());
        let observed = here
            .map(|(status, item)| Observed::of(&status.record, &self.snapshot.fleet, &item.name));
        let Some(mut objects) = observed.and_then(|observed| observed.stack) else {
            return Vec::from_iter(self.owner_of_pods());
        };
        objects.all.retain(|live| {
            is_wanted(live.category()) && !live.is_copy && live.category() != Category::ReplicaSet
        });
        objects
            .all
            .sort_by_key(|live| (live.category(), &live.meta.name));
        objects.all.into_iter().map(About::of_stack).collect()
    }

    /// The workload that is open, or the Deployment of the store under the cursor.
    fn owner_of_pods(&self) -> Option<About> {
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
