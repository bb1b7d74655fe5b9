//! The simulated API server, for the objects of stacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::world::{Job, StackState, World};
use crate::fleet::stack::{
    ApiResource, Category, Digest, Edit, JobState, Live, LiveState, Object, SecretPart,
    SecretValues, StackWrite,
};
use crate::fleet::surroundings::Namespace;
use crate::fleet::{Change, Event, Meta};
use crate::port::{PortError, ServedKind, StoredSecret};

impl World {
    pub fn kinds(api_version: &str) -> Vec<ServedKind> {
        let served = ApiResource::known().filter(|resource| resource.api_version() == api_version);
        let kind = |resource: Arc<ApiResource>| ServedKind {
            is_namespaced: resource.category != Category::Namespace,
            resource,
        };
        served.map(kind).collect()
    }

    /// Those of the world's own namespace.
    pub fn secrets(&self) -> Vec<StoredSecret> {
        self.secrets.values().cloned().collect()
    }

    pub fn find_live(&self, resource: &ApiResource, namespace: &str, name: &str) -> Option<&Live> {
        let uid = self
            .stack_names
            .get(&full_name(resource, namespace, name))?;
        self.fleet.stacks.table(resource)?.get(uid)
    }

    fn stack_meta(&self, write: &StackWrite) -> Option<&Meta> {
        match write.resource.category {
            Category::Namespace => self
                .fleet
                .namespaces
                .get(&write.name)
                .map(|found| &found.meta),
            Category::Pod => match &write.over {
                Some(over) => self.fleet.pods.get(&over.uid).map(|pod| &pod.meta),
                None => self
                    .fleet
                    .pods
                    .iter()
                    .map(|pod| &pod.meta)
                    .find(|meta| meta.name == write.name),
            },
            Category::Secret if write.namespace == self.namespace => {
                self.secrets.get(&write.name).map(|it| &it.meta)
            }
            _ => self
                .find_live(&write.resource, &write.namespace, &write.name)
                .map(|live| &live.meta),
        }
    }

    pub(super) fn check_stack(&self, write: &StackWrite) -> Result<(), PortError> {
        let found = self.stack_meta(write).map(Meta::seen);
        let as_expected = match write.edit {
            Edit::Apply { .. } | Edit::Start | Edit::ScaleToZero | Edit::DeleteUnchanged => {
                found == write.over
            }
            _ => found
                .zip(write.over.as_ref())
                .is_some_and(|(found, over)| found.uid == over.uid),
        };
        if as_expected {
            Ok(())
        } else {
            Err(PortError::Conflict(format!("{write} is not as expected")))
        }
    }

    pub(super) fn write_stack(&mut self, write: &StackWrite) {
        let uid = write.over.as_ref().map_or("", |over| &over.uid);
        match (&write.edit, write.resource.category) {
            (Edit::Apply { object, values, .. }, _) => self.apply(write, object.clone(), values),
            (Edit::Delete, Category::Pod) | (Edit::ForceDelete, _) => self.stop_pod(uid),
            (Edit::Delete, Category::Secret) if write.namespace == self.namespace => {
                drop(self.secrets.remove(&write.name))
            }
            (Edit::Delete | Edit::DeleteUnchanged, _) => self.delete_live(uid),
            (Edit::Fence(serial), _) => self.edit_live(uid, |live| live.fence = Some(*serial)),
            (Edit::Start, _) => {
                let started = LiveState::Job(JobState::Active(Some(self.now)));
                self.edit_live(uid, |live| live.state = started);
                self.soon(Job::Manage(uid.to_owned()), 20..250);
            }
            (Edit::HandBack, _) => self.edit_live(uid, |live| live.stamp = None),
            (Edit::RetainClaims | Edit::Detach, _) => self.edit_live(uid, let_go_of_claims),
            (Edit::ScaleToZero, _) => {}
        }
    }

    fn apply(&mut self, write: &StackWrite, mut object: Object, values: &SecretValues) {
        let category = write.resource.category;
        let mut meta = self.new_meta(&write.name, object.labels());
        meta.namespace.clone_from(&write.namespace);
        if let Some(old) = self.stack_meta(write) {
            meta.uid.clone_from(&old.uid);
            meta.created = old.created;
        }
        match category {
            Category::Namespace => {
                self.emit(Event::Namespace(Change::Put(Namespace {
                    meta: meta.clone(),
                })));
                // Only in a store's cluster can it be an object of the stack too.
                if self.fleet.stacks.table(&write.resource).is_none() {
                    return;
                }
            }
            Category::Pod => return self.create_stack_pod(&meta, None, &object.as_template()),
            Category::Secret if write.namespace == self.namespace => {
                return self.keep_secret(meta, values);
            }
            _ => {}
        }
        let state = state_of(&object, category);
        let uid = meta.uid.clone();
        let mut live = Live {
            resource: Arc::clone(&write.resource),
            ..Live::new(meta, &object.annotations(), state)
        };
        let state = StackState {
            resource: Arc::clone(&write.resource),
            surges: object.surges(category),
            template: object.take_template(category),
            pods: self
                .stack_objects
                .remove(&uid)
                .map(|old| old.pods)
                .unwrap_or_default(),
        };
        if category == Category::DaemonSet
            && let (Some(template), LiveState::Workload { replicas, .. }) =
                (&state.template, &mut live.state)
        {
            let needs = template.needs(&write.namespace).unwrap_or_default();
            *replicas = self.nodes_for(&needs).count().max(1) as u32;
        }
        let name = full_name(&write.resource, &write.namespace, &write.name);
        self.stack_names.insert(name, uid.clone());
        self.stack_objects.insert(uid.clone(), state);
        self.emit(Event::StackObject(
            Arc::clone(&write.resource),
            Change::Put(live),
        ));
        if category.keeps_running() {
            self.soon(Job::Manage(uid), 20..250);
        }
    }

    fn keep_secret(&mut self, meta: Meta, values: &SecretValues) {
        let mut data = BTreeMap::new();
        for (key, parts) in values {
            if let [SecretPart::Plain(bytes)] = parts.as_slice() {
                data.insert(key.clone(), bytes.clone());
            }
        }
        let kind = "Opaque".to_owned();
        self.secrets
            .insert(meta.name.clone(), StoredSecret { meta, kind, data });
    }

    pub(super) fn live(&self, uid: &str) -> Option<&Live> {
        self.fleet
            .stacks
            .table(&self.stack_objects.get(uid)?.resource)?
            .get(uid)
    }

    pub(super) fn edit_live(&mut self, uid: &str, edit: impl FnOnce(&mut Live)) {
        let Some(mut live) = self.live(uid).cloned() else {
            return;
        };
        edit(&mut live);
        live.meta.version = self.serial();
        self.emit(Event::StackObject(
            Arc::clone(&live.resource),
            Change::Put(live),
        ));
    }

    /// Its pods go with it.
    pub fn delete_live(&mut self, uid: &str) {
        let Some(live) = self.live(uid).cloned() else {
            return;
        };
        self.stack_names.remove(&full_name(
            &live.resource,
            &live.meta.namespace,
            &live.meta.name,
        ));
        for pod in self
            .stack_objects
            .remove(uid)
            .map(|state| state.pods)
            .unwrap_or_default()
        {
            self.stop_pod(&pod);
        }
        self.emit(Event::StackObject(
            Arc::clone(&live.resource),
            Change::Gone(live),
        ));
    }
}

pub(super) fn full_name(resource: &ApiResource, namespace: &str, name: &str) -> String {
    format!("{} {namespace}/{name}", resource.kind)
}

fn let_go_of_claims(live: &mut Live) {
    match &mut live.state {
        LiveState::Workload { deletes_claims, .. } => *deletes_claims = false,
        LiveState::Claim { owners, .. } => *owners = Box::default(),
        _ => {}
    }
}

fn state_of(object: &Object, category: Category) -> LiveState {
    match category {
        _ if category.keeps_running() => LiveState::Workload {
            replicas: object.replicas(),
            ready: 0,
            refusal: None,
            deletes_claims: false,
        },
        Category::Job => LiveState::Job(JobState::Suspended),
        Category::Service => LiveState::Service {
            selector: Digest::of(&object.selector()),
        },
        Category::Claim => LiveState::Claim {
            volume: Some("simulated".into()),
            is_lost: false,
            owners: Box::default(),
        },
        _ => LiveState::Silent,
    }
}
