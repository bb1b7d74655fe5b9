//! The simulated API server: each write, with its preconditions.

use super::world::{App, Job, World};
use crate::fleet::objects::{self, Fingerprint, Restraint, Seen};
use crate::fleet::write::{DeploymentBody, Kind};
use crate::fleet::{Blob, Change, Deployment, Event, Labels, Lease, Meta, Stamp, Write, labels};
use crate::port::PortError;

impl World {
    fn meta(&self, kind: Kind, name: &str) -> Option<&Meta> {
        let fleet = &self.fleet;
        match kind {
            Kind::Pod => fleet
                .pods
                .iter()
                .map(|pod| &pod.meta)
                .find(|meta| meta.name == name),
            Kind::Deployment => fleet.deployments.get(name).map(|found| &found.meta),
            Kind::ReplicaSet => fleet.replica_sets.get(name).map(|found| &found.meta),
            Kind::ConfigMap => fleet.records.get(name).map(|found| &found.meta),
            Kind::Lease => fleet.leases.get(name).map(|found| &found.meta),
            _ => None,
        }
    }

    pub fn check(&self, write: &Write) -> Result<(), PortError> {
        let (kind, name) = write.target();
        let found = self.meta(kind, name).map(Meta::seen);
        let as_expected = match write {
            Write::Delete { uid, version, .. } => found.is_some_and(|found: Seen| {
                found.uid == *uid && version.as_ref().is_none_or(|v| *v == found.version)
            }),
            write => found == write.over(),
        };
        if as_expected {
            Ok(())
        } else {
            Err(PortError::Conflict(format!(
                "{kind:?} {name} is not as expected"
            )))
        }
    }

    pub fn write(&mut self, write: &Write) -> Result<(), PortError> {
        self.check(write)?;
        let (kind, name) = write.target();
        match write {
            Write::Deployment { body, .. } => self.put_deployment(body),
            Write::Fence { serial, .. } => self.edit_deployment(name, |deployment| {
                deployment
                    .meta
                    .labels
                    .set(labels::FENCE, &serial.to_string())
            }),
            Write::ScaleToZero { .. } => self.scale(name, 0),
            Write::Head { blob, .. } | Write::Chunk(blob) => {
                let meta = self.next_meta(kind, name, &blob.meta.labels);
                self.emit(Event::Record(Change::Put(Blob {
                    meta,
                    ..blob.clone()
                })));
            }
            Write::Lease { lease, .. } => {
                let meta = self.next_meta(kind, name, &lease.meta.labels);
                self.emit(Event::Lease(Change::Put(Lease {
                    meta,
                    ..lease.clone()
                })));
            }
            Write::Delete { uid, .. } => self.delete(kind, name, uid),
            Write::ForceDeletePod { over, .. } => self.remove_pod(&over.uid),
            Write::Pod(body) => self.launch(name, "", &body.pod),
            Write::Config(body) => {
                let meta = self.next_meta(kind, name, &body.metadata.labels);
                self.emit(Event::Record(Change::Put(Blob {
                    meta,
                    ..Blob::default()
                })));
            }
            Write::PlainWorkload(_) | Write::Relabel { .. } | Write::Event(_) => {}
        }
        Ok(())
    }

    fn next_meta(&mut self, kind: Kind, name: &str, labels: &Labels) -> Meta {
        let fresh = self.new_meta(name, labels.clone());
        match self.meta(kind, name) {
            Some(old) => Meta {
                uid: old.uid.clone(),
                created: old.created,
                ..fresh
            },
            None => fresh,
        }
    }

    fn put_deployment(&mut self, body: &DeploymentBody) {
        let name = &body.metadata.name;
        let meta = self.next_meta(Kind::Deployment, name, &body.metadata.labels);
        let old = self
            .fleet
            .deployments
            .get(name)
            .cloned()
            .unwrap_or_default();
        let (stamp, min_ready_seconds) = (
            Stamp::read(&body.metadata.annotations),
            body.spec.min_ready_seconds,
        );
        self.emit(Event::Deployment(Change::Put(Deployment {
            meta,
            generation: old.generation + 1,
            stamp,
            observed_generation: old.generation + 1,
            configs: objects::listed(&body.metadata.annotations, objects::CONFIGS),
            replicas: body.spec.replicas,
            pod_spec: Fingerprint::of(serde_json::to_vec(&body.spec.template).unwrap_or_default()),
            restraint: Restraint::read(&body.metadata.annotations),
            min_ready_seconds,
            ..old
        })));
        let sets = self
            .apps
            .remove(name)
            .map(|app| app.sets)
            .unwrap_or_default();
        self.apps.insert(
            name.clone(),
            App {
                spec: body.spec.clone(),
                sets,
            },
        );
        self.soon(Job::Reconcile(name.clone()), 20..250);
    }

    pub(super) fn edit_deployment(&mut self, name: &str, edit: impl FnOnce(&mut Deployment)) {
        let Some(mut deployment) = self.fleet.deployments.get(name).cloned() else {
            return;
        };
        edit(&mut deployment);
        deployment.meta.version = self.serial();
        self.emit(Event::Deployment(Change::Put(deployment)));
    }

    fn delete(&mut self, kind: Kind, name: &str, uid: &str) {
        let gone = match kind {
            Kind::Pod => return self.stop_pod(uid),
            Kind::Deployment => self
                .fleet
                .deployments
                .get(name)
                .cloned()
                .map(|found| Event::Deployment(Change::Gone(found))),
            Kind::ConfigMap => self
                .fleet
                .records
                .get(name)
                .cloned()
                .map(|found| Event::Record(Change::Gone(found))),
            Kind::Lease => self
                .fleet
                .leases
                .get(name)
                .cloned()
                .map(|found| Event::Lease(Change::Gone(found))),
            _ => None,
        };
        gone.into_iter().for_each(|event| self.emit(event));
        let app = if kind == Kind::Deployment {
            self.apps.remove(name)
        } else {
            None
        };
        app.into_iter()
            .flat_map(|app| app.sets)
            .for_each(|set| self.drop_set(&set));
    }
}
