//! What a rollout of a stack needs to see, and to keep.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::rollout::Record;
use crate::fleet::Fleet;
use crate::fleet::stack::{ApiResource, Category};
use crate::rollout::spec::vault;

impl Record {
    pub fn is_stack(&self) -> bool {
        self.settings().stack
    }

    /// Whether its stores are whole clusters.
    pub fn has_clusters(&self) -> bool {
        self.settings().clusters.is_some()
    }

    /// Whether this view has the other pods that are in its stores' way. Each visit to a cluster brings its own.
    pub fn knows_surroundings(&self, fleet: &Fleet) -> bool {
        self.has_clusters() || fleet.knows_surroundings()
    }

    /// The kinds of object that its stores may have, by any release on record. It is empty if it is no stack.
    pub fn stack_resources(&self) -> Vec<Arc<ApiResource>> {
        let stacks = self.releases().filter_map(|release| release.spec.stack());
        ApiResource::to_watch(
            stacks
                .flat_map(|stack| stack.components())
                .map(|it| &it.resource),
        )
    }

    /// Why this view cannot tell how the stores stand, if it cannot. It can do without Secrets and the like.
    pub fn why_pods_are_unseen<'a>(&self, fleet: &'a Fleet) -> Option<&'a str> {
        if self.has_clusters() {
            return None;
        }
        let resources = self.stack_resources();
        let mut workloads = resources.iter().filter(|it| it.category.has_pods());
        let denial = fleet.stacks.pods.denial().filter(|_| self.is_stack());
        denial.or_else(|| workloads.find_map(|resource| fleet.stacks.denial(resource)))
    }

    /// Why nothing may be written from this view, if it lacks any part of the stack.
    pub fn why_stack_is_unseen<'a>(&self, fleet: &'a Fleet) -> Option<&'a str> {
        if !self.is_stack() || self.has_clusters() {
            return None;
        }
        let resources = self.stack_resources();
        let of_objects = resources
            .iter()
            .find_map(|resource| fleet.stacks.denial(resource));
        of_objects
            .or(fleet.stacks.pods.denial())
            .or(fleet.namespaces.denial())
    }

    pub fn has_secrets(&self) -> bool {
        self.stack_resources()
            .iter()
            .any(|it| it.category == Category::Secret)
    }

    /// Every hidden value that some store may yet be given.
    pub fn hidden_values(&self) -> BTreeSet<&str> {
        let mut texts: Vec<&String> = Vec::new();
        for spec in self.releases().map(|release| &release.spec) {
            let secrets = spec
                .stack()
                .into_iter()
                .flat_map(|stack| stack.of(Category::Secret));
            texts.extend(secrets.flat_map(|secret| secret.values.values()));
            if !spec.inventory.hidden.is_empty() {
                texts.extend(spec.inventory.rows.values().flatten());
            }
        }
        for admission in self.stores.iter().flat_map(|entry| &entry.admission) {
            texts.extend(admission.variant.old_details.values());
            texts.extend(admission.previous_variant.old_details.values());
        }
        texts
            .into_iter()
            .flat_map(|text| vault::hidden_in(text))
            .collect()
    }
}
