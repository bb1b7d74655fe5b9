//! The simulated scheduler and kubelets. A pod fails if its image's tag holds `crash`, `nopull` or `unready`.
//! One whose tag ends in `-not-mk2` crashes on that hardware alone.

use super::controller::owner;
use super::world::{HARDWARE, Job, Run, Started, World};
use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::{Change, Event, Meta, Pod, Template};

impl World {
    pub(super) fn create_pod(&mut self, set: &str) {
        let name = format!("{set}-{}", self.serial());
        self.launch(&name, set, &self.sets[set].template.clone());
    }

    /// With no `set`, it is a pod that fetches images and ends.
    pub(super) fn launch(&mut self, name: &str, set: &str, template: &Template) {
        let owner = self.fleet.replica_sets.get(set).map(|object| owner("ReplicaSet", &object.meta));
        let needs = template.needs(&self.namespace).unwrap_or_default();
        let terms = needs.spec.affinity.node_affinity.required.iter().flat_map(|terms| &terms.node_selector_terms);
        let node = terms
            .flat_map(|term| &term.match_fields)
            .flat_map(|field| &field.values)
            .last()
            .cloned()
            .unwrap_or_default();
        let meta = Meta { owner, ..self.new_meta(name, needs.labels) };
        let images = template.images().into_iter().map(|(name, image)| (name.to_owned(), image.to_owned())).collect();
        self.runs.insert(meta.uid.clone(), Run { set: set.to_owned(), node, images, started: false });
        self.sets.get_mut(set).into_iter().for_each(|set| set.pods.push(meta.uid.clone()));
        self.soon(Job::Tend(meta.uid.clone()), 20..100);
        self.emit(Event::Pod(Change::Put(Pod { meta, footprint: needs.footprint, ..Pod::default() })));
    }

    pub fn stop_pod(&mut self, uid: &str) {
        let Some(mut pod) = self.fleet.pods.get(uid).filter(|pod| !pod.meta.deleting).cloned() else { return };
        pod.meta.deleting = true;
        self.soon(Job::Tend(uid.to_owned()), 100..400);
        self.report(pod);
    }

    pub(super) fn tend(&mut self, uid: &str) {
        let (Some(mut pod), Some(run)) = (self.fleet.pods.get(uid).cloned(), self.runs.get(uid).cloned()) else {
            return;
        };
        let node = self.fleet.nodes.get(&run.node);
        let online = node.is_some_and(|node| node.ready);
        if pod.meta.deleting && (online || pod.node.is_none()) {
            self.wake_controller(&run);
            self.sets.get_mut(&run.set).into_iter().for_each(|set| set.pods.retain(|other| other != uid));
            self.runs.remove(uid);
            return self.emit(Event::Pod(Change::Gone(pod)));
        }
        let was_ready = pod.ready;
        if pod.node.is_none() && node.is_none_or(|node| node.cordoned || !node.taints.is_empty()) {
            pod.unschedulable = Some("0 nodes are available".to_owned());
        } else if pod.node.is_none() {
            (pod.node, pod.unschedulable) = (Some(run.node.clone()), None);
            pod.containers = statuses(&run, |_| ContainerState::Waiting("ContainerCreating".to_owned()));
            self.soon(Job::Tend(uid.to_owned()), 500..1800);
        } else if online {
            self.run_pod(&mut pod, &run);
        } else {
            pod.ready = false;
        }
        if pod.ready != was_ready || pod.since.is_none() {
            pod.since = Some(self.now);
        }
        self.report(pod);
    }

    fn run_pod(&mut self, pod: &mut Pod, run: &Run) {
        let tag = |image: &str| image.rsplit(':').next().unwrap_or_default().to_owned();
        let hardware = self.fleet.nodes.get(&run.node).and_then(|node| node.labels.get(HARDWARE));
        let unsuited = |tag: &str| tag.split_once("-not-").is_some_and(|(_, model)| Some(model) == hardware);
        pod.containers = statuses(run, |image| match tag(image) {
            tag if tag.contains("crash")
                || unsuited(&tag)
                || self.crashes.contains(&(run.node.clone(), tag.clone())) =>
            {
                ContainerState::Waiting("CrashLoopBackOff".to_owned())
            }
            tag if tag.contains("nopull") => ContainerState::Waiting("ImagePullBackOff".to_owned()),
            _ => ContainerState::Running,
        });
        if run.set.is_empty() {
            pod.ended = pod.has_its_images();
            return;
        }
        pod.ready = pod.fault().is_none() && !run.images.iter().any(|(_, image)| tag(image).contains("unready"));
        pod.worked = pod.ready;
        if let Some(run) = self.runs.get_mut(&pod.meta.uid).filter(|run| !run.started) {
            run.started = true;
            self.started
                .extend(run.images.first().map(|(_, image)| Started { store: run.node.clone(), image: image.clone() }));
        }
    }

    fn report(&mut self, mut pod: Pod) {
        if self.fleet.pods.get(&pod.meta.uid) != Some(&pod) {
            self.runs.get(&pod.meta.uid).cloned().inspect(|run| self.wake_controller(run));
            pod.meta.version = self.serial();
            self.emit(Event::Pod(Change::Put(pod)));
        }
    }

    fn wake_controller(&mut self, run: &Run) {
        if let Some(set) = self.sets.get(&run.set) {
            self.soon(Job::Reconcile(set.deployment.clone()), 20..100);
        }
    }
}

fn statuses(run: &Run, state: impl Fn(&str) -> ContainerState) -> Vec<ContainerStatus> {
    let status = |(name, image): &(String, String)| {
        let state = state(image);
        let crashed = state == ContainerState::Waiting("CrashLoopBackOff".to_owned());
        ContainerStatus {
            name: name.clone(),
            image: image.clone(),
            restarts: if crashed { 3 } else { 0 },
            last_exit: crashed.then_some(1),
            created: crashed || state == ContainerState::Running,
            state,
        }
    };
    run.images.iter().map(status).collect()
}
