//! What is watched for the stacks, whose objects are in many namespaces.

use std::sync::Arc;

use super::claims::StorageClass;
use super::live::Live;
use super::resource::ApiResource;
use crate::fleet::on_demand::OnDemand;
use crate::fleet::pod::Pod;

/// Nothing here is loaded until a stack is in view.
#[derive(Clone, Debug, Default)]
pub struct Stacks {
    /// There is a table for each kind that some stack has.
    tables: Vec<(Arc<ApiResource>, OnDemand<Live>)>,
    pub pods: OnDemand<Pod>,
    pub storage_classes: OnDemand<StorageClass>,
    /// In a rehearsal no driver will come to look at what the user may not see, so that counts as written.
    pub trusts_the_unseen: bool,
}

impl Stacks {
    pub fn objects(&self) -> impl Iterator<Item = &Live> {
        self.tables.iter().flat_map(|(_, table)| table.iter())
    }

    pub fn tables(&self) -> impl Iterator<Item = (&Arc<ApiResource>, &OnDemand<Live>)> {
        self.tables
            .iter()
            .map(|(resource, table)| (resource, table))
    }

    pub fn table(&self, resource: &ApiResource) -> Option<&OnDemand<Live>> {
        let found = self
            .tables
            .iter()
            .find(|(known, _)| known.is_same_kind(resource));
        found.map(|(_, table)| table)
    }

    pub fn table_mut(&mut self, resource: &Arc<ApiResource>) -> &mut OnDemand<Live> {
        let known = self
            .tables
            .iter()
            .position(|(known, _)| known.is_same_kind(resource));
        let position = known.unwrap_or(self.tables.len());
        if known.is_none() {
            self.tables
                .push((Arc::clone(resource), OnDemand::NotLoaded));
        }
        &mut self.tables[position].1
    }

    /// The same with no object and no pod.
    pub fn emptied(&self) -> Self {
        let tables = self.tables();
        Self {
            tables: tables
                .map(|(kind, table)| (Arc::clone(kind), table.emptied()))
                .collect(),
            pods: self.pods.emptied(),
            storage_classes: self.storage_classes.clone(),
            trusts_the_unseen: self.trusts_the_unseen,
        }
    }

    /// Why the user may not see the objects of this kind, if they may not.
    pub fn denial(&self, resource: &ApiResource) -> Option<&str> {
        self.table(resource)?.denial()
    }

    /// Whether the cluster has answered for the pods and for each of these kinds.
    pub fn has_answered(&self, resources: &[Arc<ApiResource>]) -> bool {
        let has_answered = |resource: &Arc<_>| self.table(resource).is_some_and(OnDemand::answered);
        self.pods.answered()
            && self.storage_classes.answered()
            && resources.iter().all(has_answered)
    }
}
