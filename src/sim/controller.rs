//! The simulated Deployment and ReplicaSet controllers, for one replica.

use super::world::{Job, Set, World};
use crate::fleet::objects::Owner;
use crate::fleet::write::UpdateStrategy;
use crate::fleet::{Change, Deployment, Event, Meta, Pod, ReplicaSet};

/// A real ReplicaSet replaces rejected pods for ever. This one stops here, so that the world can come to rest.
const MOST_PODS: usize = 100;

impl World {
    pub(super) fn reconcile(&mut self, name: &str) {
        let (Some(app), Some(deployment)) = (
            self.apps.get(name).cloned(),
            self.fleet.deployments.get(name).cloned(),
        ) else {
            return;
        };
        let found = app
            .sets
            .iter()
            .find(|set| self.sets[*set].template == app.spec.template)
            .cloned();
        let old: Vec<String> = app
            .sets
            .iter()
            .filter(|set| Some(*set) != found.as_ref())
            .cloned()
            .collect();
        if let Some(found) = &found {
            self.adopt(found, &deployment, &old);
        }
        if app.spec.strategy == UpdateStrategy::Recreate {
            old.iter().for_each(|set| self.scale(set, 0));
            if old
                .iter()
                .any(|set| self.pods_of(set).any(|pod| !pod.ended))
            {
                return;
            }
        }
        let new = found.unwrap_or_else(|| self.create_set(&deployment, &old));
        let wanted = |world: &Self| old.iter().filter(|set| world.replicas(set) > 0).count();
        if wanted(self) < 2 {
            self.scale(&new, 1);
        }
        // One pod may go for each that is surplus, the unhealthy first and among them the oldest.
        let arrived = self.is_serving(&new);
        let surplus = (wanted(self) + usize::from(arrived)).saturating_sub(1);
        let leaving: Vec<_> = old
            .iter()
            .filter(|set| self.replicas(set) > 0 && (arrived || !self.is_serving(set)))
            .take(surplus)
            .cloned()
            .collect();
        leaving.iter().for_each(|set| self.scale(set, 0));
        for set in old.iter().chain([&new]) {
            let has_given_up = self.sets[set].pods.len() >= MOST_PODS;
            if self.replicas(set) > 0 && !self.pods_of(set).any(Pod::is_live) && !has_given_up {
                self.create_pod(set);
            }
        }
        let spent: Vec<_> = old
            .iter()
            .rev()
            .skip(app.spec.revision_history_limit as usize)
            .filter(|set| arrived && self.sets[*set].pods.is_empty())
            .cloned()
            .collect();
        spent.iter().for_each(|set| self.drop_set(set));
    }

    fn replicas(&self, set: &str) -> u32 {
        self.fleet
            .replica_sets
            .get(set)
            .map_or(0, |set| set.replicas)
    }

    fn pods_of(&self, set: &str) -> impl Iterator<Item = &Pod> {
        self.sets
            .get(set)
            .into_iter()
            .flat_map(|set| &set.pods)
            .filter_map(|uid| self.fleet.pods.get(uid))
    }

    fn is_serving(&self, set: &str) -> bool {
        self.pods_of(set).any(Pod::is_serving)
    }

    fn create_set(&mut self, deployment: &Deployment, old: &[String]) -> String {
        let name = format!("{}-{}", deployment.meta.name, self.serial());
        let Some(app) = self.apps.get_mut(&deployment.meta.name) else {
            return name;
        };
        app.sets.push(name.clone());
        let template = app.spec.template.clone();
        let meta = Meta {
            owner: Some(owner("Deployment", &deployment.meta)),
            ..self.new_meta(&name, template.labels())
        };
        self.sets.insert(
            name.clone(),
            Set {
                deployment: deployment.meta.name.clone(),
                template,
                pods: Vec::new(),
            },
        );
        self.emit(Event::ReplicaSet(Change::Put(ReplicaSet {
            meta,
            ..ReplicaSet::default()
        })));
        self.adopt(&name, deployment, old);
        name
    }

    /// Makes a ReplicaSet the current one: it gets the Deployment's annotations and the highest revision.
    fn adopt(&mut self, set: &str, deployment: &Deployment, old: &[String]) {
        let highest = old
            .iter()
            .filter_map(|set| self.fleet.replica_sets.get(set)?.revision)
            .max();
        self.edit_set(set, |set| {
            set.configs.clone_from(&deployment.configs);
            (set.stamp, set.revision) = (
                deployment.stamp.clone(),
                set.revision.max(Some(highest.unwrap_or(0) + 1)),
            )
        });
    }

    /// Returns whether that changed it.
    fn edit_set(&mut self, name: &str, edit: impl FnOnce(&mut ReplicaSet)) -> bool {
        let Some(mut set) = self.fleet.replica_sets.get(name).cloned() else {
            return false;
        };
        edit(&mut set);
        if self.fleet.replica_sets.get(name) == Some(&set) {
            return false;
        }
        set.meta.version = self.serial();
        self.emit(Event::ReplicaSet(Change::Put(set)));
        true
    }

    pub(super) fn scale(&mut self, name: &str, replicas: u32) {
        if self.edit_set(name, |set| set.replicas = replicas) {
            let Set {
                deployment, pods, ..
            } = self.sets[name].clone();
            for uid in pods.iter().filter(|_| replicas == 0) {
                // The controller does not count a pod that has ended, and so never deletes it.
                if self.fleet.pods.get(uid).is_some_and(|pod| !pod.ended) {
                    self.stop_pod(uid);
                }
            }
            self.soon(Job::Reconcile(deployment), 20..100);
        }
    }

    pub(super) fn drop_set(&mut self, name: &str) {
        let (Some(set), Some(object)) = (
            self.sets.remove(name),
            self.fleet.replica_sets.get(name).cloned(),
        ) else {
            return;
        };
        self.apps
            .get_mut(&set.deployment)
            .into_iter()
            .for_each(|app| app.sets.retain(|other| other != name));
        set.pods.iter().for_each(|uid| self.stop_pod(uid));
        self.emit(Event::ReplicaSet(Change::Gone(object)));
    }
}

pub(super) fn owner(kind: &str, meta: &Meta) -> Owner {
    Owner {
        kind: kind.to_owned(),
        name: meta.name.clone(),
        uid: meta.uid.clone(),
    }
}
