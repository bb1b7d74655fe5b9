//! The simulated ReplicaSets, and their controller.

use super::world::{Job, ReplicaSetState, World};
use crate::fleet::objects::Owner;
use crate::fleet::{Change, Deployment, Event, Meta, Pod, ReplicaSet, Template};
use std::sync::Arc;

/// A real ReplicaSet replaces rejected pods for ever. This one stops here, so that the world can come to rest.
const MOST_PODS: usize = 100;

impl World {
    pub(super) fn replicas(&self, set: &str) -> u32 {
        let found = self.fleet.replica_sets.get(set);
        found.map_or(0, |set| set.replicas)
    }

    pub(super) fn is_serving(&self, set: &str) -> bool {
        self.pods_of(set).any(Pod::is_serving)
    }

    pub(super) fn has_unended_pod(&self, set: &str) -> bool {
        self.pods_of(set).any(|pod| !pod.ended)
    }

    fn pods_of(&self, set: &str) -> impl Iterator<Item = &Pod> {
        let uids = self.sets.get(set).into_iter().flat_map(|set| &set.pods);
        uids.filter_map(|uid| self.fleet.pods.get(uid))
    }

    pub(super) fn replace_lost_pod(&mut self, set: &str) {
        let lacks_pod = self.replicas(set) > 0 && !self.pods_of(set).any(Pod::is_live);
        let has_given_up = self.sets[set].pods.len() >= MOST_PODS;
        // A copy's template may be unknown.
        let can_make_one = self.sets[set].template != Template::default();
        if lacks_pod && can_make_one && !has_given_up {
            let name = format!("{set}-{}", self.serial());
            let template = self.sets[set].template.clone();
            self.create_pod(&name, Some(set), &template);
        }
    }

    /// Returns its name.
    pub(super) fn create_set(
        &mut self,
        deployment: &Deployment,
        template: &Template,
        old: &[String],
    ) -> String {
        let name = format!("{}-{}", deployment.meta.name, self.serial());
        let Some(parent) = self.deployments.get_mut(&deployment.meta.name) else {
            return name;
        };
        parent.sets.push(name.clone());
        let state = ReplicaSetState {
            deployment: deployment.meta.name.clone(),
            template: template.clone(),
            pods: Vec::new(),
        };
        let mut meta = self.new_meta(&name, state.template.labels());
        meta.owner = Some(owner("Deployment", &deployment.meta));
        self.sets.insert(name.clone(), state);
        self.emit(Event::ReplicaSet(Change::Put(ReplicaSet {
            meta,
            ..ReplicaSet::default()
        })));
        self.make_current(&name, deployment, old);
        name
    }

    /// The current ReplicaSet gets the Deployment's annotations and the highest revision.
    pub(super) fn make_current(&mut self, set: &str, deployment: &Deployment, old: &[String]) {
        let old_sets = old
            .iter()
            .filter_map(|set| self.fleet.replica_sets.get(set));
        let highest = old_sets.filter_map(|set| set.revision).max().unwrap_or(0);
        self.edit_set(set, |set| {
            set.configs.clone_from(&deployment.configs);
            set.stamp.clone_from(&deployment.stamp);
            set.revision = set.revision.max(Some(highest + 1));
        });
    }

    /// Returns whether that changed it.
    fn edit_set(&mut self, name: &str, edit: impl FnOnce(&mut ReplicaSet)) -> bool {
        let Some(before) = self.fleet.replica_sets.get(name) else {
            return false;
        };
        let mut set = before.clone();
        edit(&mut set);
        if set == *before {
            return false;
        }
        set.meta.version = self.serial();
        self.emit(Event::ReplicaSet(Change::Put(set)));
        true
    }

    pub(super) fn scale(&mut self, name: &str, replicas: u32) {
        let has_changed = self.edit_set(name, |set| set.replicas = replicas);
        if !has_changed {
            return;
        }
        if replicas == 0 {
            // The controller does not count a pod that has ended, and so never deletes it.
            let counted = self.pods_of(name).filter(|pod| !pod.ended);
            let uids: Vec<String> = counted.map(|pod| pod.meta.uid.clone()).collect();
            for uid in &uids {
                self.stop_pod(uid);
            }
        }
        self.wake_controller(name);
    }

    pub(super) fn delete_set(&mut self, name: &str) {
        let Some(state) = self.sets.remove(name) else {
            return;
        };
        let Some(set) = self.fleet.replica_sets.get(name).cloned() else {
            return;
        };
        if let Some(parent) = self.deployments.get_mut(&state.deployment) {
            parent.sets.retain(|other| other != name);
        }
        for uid in &state.pods {
            self.stop_pod(uid);
        }
        self.emit(Event::ReplicaSet(Change::Gone(set)));
    }

    pub(super) fn wake_controller(&mut self, set: &str) {
        if let Some(set) = self.sets.get(set) {
            self.soon(Job::Reconcile(set.deployment.clone()), 20..100);
        }
    }
}

pub(super) fn owner(kind: &str, meta: &Meta) -> Arc<Owner> {
    Arc::new(Owner {
        kind: kind.to_owned(),
        name: meta.name.clone(),
        uid: meta.uid.clone(),
    })
}
