//! In a copy of a real fleet, the controller of the DaemonSet or the Deployment that the rollout has adopted.

use std::collections::HashSet;

use serde_json::json;

use super::replica_sets::owner;
use super::world::{Job, World};
use crate::fleet::write::Kind;
use crate::fleet::{Change, Event, Labels, Meta, Node, PlainWorkload, Pod, Write};
use crate::placement;
use crate::rollout::spec::later;

impl World {
    /// What a write to the adopted workload, or to one of its pods, would replace.
    pub(super) fn adopted_meta(&self, write: &Write) -> Option<&Meta> {
        let uid = match write {
            Write::PlainWorkload(next) => return Some(&self.plain_workload(next)?.meta),
            Write::Relabel { pod, .. } => &pod.uid,
            Write::Delete { uid, .. } => uid,
            _ => return None,
        };
        Some(&self.fleet.plain_pods.get(uid)?.meta)
    }

    fn plain_workload(&self, like: &PlainWorkload) -> Option<&PlainWorkload> {
        match like.kind {
            Kind::ReplicaSet => self.fleet.plain_sets.get(&like.meta.name),
            kind => self.fleet.workload(kind, &like.meta.name),
        }
    }

    /// Its controller sees it at once.
    pub(super) fn put_plain_workload(&mut self, next: &PlainWorkload) {
        let old = self.plain_workload(next);
        let grows =
            next.kind == Kind::Deployment || old.is_none_or(|old| old.spec() != next.spec());
        let generation = old.map_or(0, PlainWorkload::generation) + i64::from(grows);
        let mut document = next.document().clone();
        document["metadata"]["generation"] = json!(generation);
        document["status"]["observedGeneration"] = json!(generation);
        let meta = Meta {
            version: self.serial(),
            ..next.meta.clone()
        };
        let change = Change::Put(PlainWorkload::new(next.kind, meta, document));
        self.emit(match next.kind {
            Kind::DaemonSet => Event::DaemonSet(change),
            Kind::ReplicaSet => Event::PlainSet(change),
            _ => Event::PlainDeployment(change),
        });
        self.soon(Job::Adopted, 20..250);
    }

    pub(super) fn relabel_plain_pod(&mut self, uid: &str, labels: &Labels) {
        if let Some(mut pod) = self.fleet.plain_pods.get(uid).cloned() {
            pod.meta.labels.set_all(labels);
            self.put_plain_pod(pod);
        }
    }

    pub(super) fn delete_plain_pod(&mut self, uid: &str) {
        if let Some(pod) = self.fleet.plain_pods.get(uid).cloned() {
            self.emit(Event::Neighbour(Change::Gone(pod.clone())));
            self.emit(Event::PlainPod(Change::Gone(pod)));
            self.soon(Job::Adopted, 20..100);
        }
    }

    fn put_plain_pod(&mut self, mut pod: Pod) {
        pod.meta.version = self.serial();
        self.emit(Event::Neighbour(Change::Put(pod.clone())));
        self.emit(Event::PlainPod(Change::Put(pod)));
    }

    pub(super) fn run_adopted_workload(&mut self) {
        let (Some(adoption), Some(assumed)) = (self.adoption.clone(), &self.assumed) else {
            return;
        };
        let start = assumed.start;
        let fleet = self.fleet.clone();
        let (Some(workload), Some(pod_owner)) =
            (adoption.object(&fleet), adoption.pod_owner(&fleet))
        else {
            return;
        };
        let needs = pod_owner
            .template()
            .needs(&self.namespace)
            .unwrap_or_default();
        let pods: Vec<&Pod> = fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && workload.owns(pod))
            .collect();
        let taken: HashSet<&str> = pods.iter().filter_map(|pod| pod.node.as_deref()).collect();
        let is_free = |node: &&Node| {
            node.ready && !taken.contains(&*node.name) && placement::allows(&needs, node)
        };
        let mut free = fleet.nodes.iter().filter(is_free);

        for pod in &pods {
            let node = pod.node.as_ref().and_then(|name| fleet.nodes.get(name));
            let Some(node) = node.filter(|node| node.ready) else {
                continue;
            };
            if workload.kind == Kind::DaemonSet && !placement::selects(&needs, node) {
                self.delete_plain_pod(&pod.meta.uid);
            } else if pod.containers.is_empty()
                && !pod.ready
                && later(pod.meta.created, start) <= self.now
            {
                self.put_plain_pod(Pod {
                    ready: true,
                    worked: true,
                    since: Some(self.now),
                    ..Pod::clone(pod)
                });
            }
        }

        if workload.kind == Kind::DaemonSet {
            return free.for_each(|node| self.add_plain_pod(pod_owner, Some(node)));
        }
        let wanted = workload.replicas();
        if pod_owner.replicas() != wanted {
            let mut scaled = pod_owner.clone();
            scaled.set_replicas(wanted);
            self.put_plain_workload(&scaled);
        }
        let pending = pods.iter().filter(|pod| pod.node.is_none());
        for pod in pending.take(pods.len().saturating_sub(wanted)) {
            self.delete_plain_pod(&pod.meta.uid);
        }
        for _ in pods.len()..wanted {
            self.add_plain_pod(pod_owner, free.next());
        }
    }

    fn add_plain_pod(&mut self, pod_owner: &PlainWorkload, node: Option<&Node>) {
        let needs = pod_owner
            .template()
            .needs(&self.namespace)
            .unwrap_or_default();
        let name = format!("{}-{}", pod_owner.meta.name, self.serial());
        let mut meta = self.new_meta(&name, needs.labels);
        meta.owner = Some(owner(&format!("{:?}", pod_owner.kind), &pod_owner.meta));
        self.put_plain_pod(Pod {
            meta,
            node: node.map(|node| node.name.as_str().into()),
            footprint: needs.footprint.into(),
            ..Pod::default()
        });
        if let Some(assumed) = &self.assumed {
            self.after(Job::Adopted, assumed.start);
        }
    }
}
