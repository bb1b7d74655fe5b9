//! The simulated API server: each write, with its preconditions.

use super::inspect::find_pod;
use super::world::{DeploymentState, Job, World};
use crate::fleet::objects::{self, Fingerprint, Restraint};
use crate::fleet::write::{DeploymentBody, Kind};
use crate::fleet::{Blob, Change, Deployment, Event, Labels, Lease, Meta, Stamp, Write, labels};
use crate::port::PortError;

impl World {
    fn meta(&self, kind: Kind, name: &str) -> Option<&Meta> {
        let fleet = &self.fleet;
        match kind {
            Kind::Pod => find_pod(fleet, name).map(|found| &found.meta),
            Kind::Deployment => fleet.deployments.get(name).map(|found| &found.meta),
            Kind::ReplicaSet => fleet.replica_sets.get(name).map(|found| &found.meta),
            Kind::ConfigMap => fleet.records.get(name).map(|found| &found.meta),
            Kind::Lease => fleet.leases.get(name).map(|found| &found.meta),
            _ => None,
        }
    }

    /// Whether the write's preconditions hold.
    pub fn check(&self, write: &Write) -> Result<(), PortError> {
        if let Write::Stack(write) = write {
            return self.check_stack(write);
        }
        let (kind, name) = write.target();
        let found = self
            .adopted_meta(write)
            .or_else(|| self.meta(kind, name))
            .map(Meta::seen);
        let as_expected = match write {
            Write::Delete { uid, version, .. } => found.is_some_and(|found| {
                let is_unchanged = version.as_ref().is_none_or(|seen| *seen == found.version);
                found.uid == *uid && is_unchanged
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
            Write::Stack(write) => self.write_stack(write),
            Write::Fence { serial, .. } => self.edit_deployment(name, |deployment| {
                deployment
                    .meta
                    .labels
                    .set(labels::FENCE, &serial.to_string())
            }),
            Write::ScaleToZero { .. } => self.scale(name, 0),
            Write::Head { blob, .. } | Write::News { blob, .. } | Write::Chunk(blob) => {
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
            Write::Pod(body) => self.create_pod(name, None, &body.pod),
            Write::Config(body) => {
                let meta = self.next_meta(kind, name, &body.metadata.labels);
                self.emit(Event::Record(Change::Put(Blob {
                    meta,
                    ..Blob::default()
                })));
            }
            Write::PlainWorkload(workload) => self.put_plain_workload(workload),
            Write::Relabel { pod, labels } => self.relabel_plain_pod(&pod.uid, labels),
            Write::Event(_) => {}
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
        let annotations = &body.metadata.annotations;
        let old = self
            .fleet
            .deployments
            .get(name)
            .cloned()
            .unwrap_or_default();
        let template = serde_json::to_vec(&body.spec.template).unwrap_or_default();
        let deployment = Deployment {
            meta,
            generation: old.generation + 1,
            observed_generation: old.generation + 1,
            stamp: Stamp::read(annotations),
            configs: objects::listed(annotations, objects::CONFIGS),
            restraint: Restraint::read(annotations),
            replicas: body.spec.replicas,
            pod_spec: Fingerprint::of(template),
            min_ready_seconds: body.spec.min_ready_seconds,
            ..old
        };
        self.emit(Event::Deployment(Change::Put(deployment)));
        let state = DeploymentState {
            spec: Some(body.spec.clone()),
            sets: self.take_sets(name),
        };
        self.deployments.insert(name.clone(), state);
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
        match kind {
            Kind::Pod if self.fleet.plain_pods.get(uid).is_some() => self.delete_plain_pod(uid),
            Kind::Pod => self.stop_pod(uid),
            Kind::Deployment => self.delete_deployment(name),
            Kind::ConfigMap => {
                if let Some(found) = self.fleet.records.get(name) {
                    self.emit(Event::Record(Change::Gone(found.clone())));
                }
            }
            Kind::Lease => {
                if let Some(found) = self.fleet.leases.get(name) {
                    self.emit(Event::Lease(Change::Gone(found.clone())));
                }
            }
            _ => {}
        }
    }

    fn delete_deployment(&mut self, name: &str) {
        if let Some(found) = self.fleet.deployments.get(name) {
            self.emit(Event::Deployment(Change::Gone(found.clone())));
        }
        for set in self.take_sets(name) {
            self.delete_set(&set);
        }
    }

    /// Forgets a Deployment's state, and returns the names of its ReplicaSets.
    fn take_sets(&mut self, deployment: &str) -> Vec<String> {
        let state = self.deployments.remove(deployment);
        state.map(|state| state.sets).unwrap_or_default()
    }
}
