//! The simulated kubelets, which report what real ones do. They reject a pod that sets a `net.core` sysctl.

use super::containers;
use super::registry::tag;
use super::world::{Job, PodState, Purpose, Started, World};
use crate::fleet::Pod;
use crate::fleet::node::Pressure;
use crate::fleet::pod::{Cause, ContainerState, ContainerStatus};

impl World {
    /// Takes a pod one step on.
    pub(super) fn tend(&mut self, uid: &str) {
        let Some(mut pod) = self.fleet.pods.get(uid).cloned() else {
            return;
        };
        let Some(mut state) = self.pods.get(uid).cloned() else {
            return;
        };
        if pod.meta.deleting && self.can_be_removed(&pod, &state) {
            return self.remove_pod(uid);
        }
        if pod.ended {
            return;
        }
        let was_ready = pod.ready;
        if pod.node.is_none() {
            self.schedule(&mut pod, &state);
        } else if !self.is_online(&state.node) {
            pod.ready = false;
        } else if pod.containers.is_empty() {
            self.admit(&mut pod, &mut state);
        } else if let Some(assumed) = self.assumed.clone() {
            self.run_as_assumed(&assumed, &mut pod, &mut state);
        } else {
            self.run_pod(&mut pod, &mut state);
        }
        if pod.ready != was_ready || pod.since.is_none() {
            pod.since = Some(self.time_on(&state.node));
        }
        self.pods.insert(uid.to_owned(), state);
        self.update_pod(pod);
    }

    /// A pod that is on a node stays until its kubelet, which a pull keeps busy, says that it has stopped.
    fn can_be_removed(&self, pod: &Pod, state: &PodState) -> bool {
        if pod.node.is_none() || pod.ended {
            return true;
        }
        let stalls = state
            .images
            .iter()
            .any(|(_, image)| tag(image).contains("stall"));
        let is_pulling = stalls && self.assumed.is_none() && !pod.containers.is_empty();
        self.is_online(&state.node) && !is_pulling
    }

    fn admit(&mut self, pod: &mut Pod, state: &mut PodState) {
        if let Some(cause) = self.rejection(state) {
            return end(pod, cause);
        }
        let containers = state.images.iter().map(|(name, image)| ContainerStatus {
            name: name.clone(),
            image: image.clone(),
            state: ContainerState::waiting("ContainerCreating", ""),
            ..ContainerStatus::default()
        });
        pod.containers = containers.collect();
        let job = Job::Tend(pod.meta.uid.clone());
        state.due = match &self.assumed {
            Some(assumed) => self.after(job, assumed.start),
            None => self.soon(job, 480..1700),
        };
    }

    fn rejection(&self, state: &PodState) -> Option<Cause> {
        let node = self.fleet.nodes.get(&state.node);
        if node.is_some_and(|node| node.pressure == Some(Pressure::Disk)) {
            let message = "Pod was rejected: The node had condition: [DiskPressure]. ";
            return Some(Cause::new("Evicted", message));
        }
        let sysctl = state.forbidden_sysctl.as_ref()?;
        let message = format!("Pod was rejected: forbidden sysctl: \"{sysctl}\" not allowlisted");
        Some(Cause::new("SysctlForbidden", &message))
    }

    fn run_pod(&mut self, pod: &mut Pod, state: &mut PodState) {
        let was_due = state.due <= self.now;
        let mut next_change = None;
        for container in &mut pod.containers {
            next_change = next_change.max(self.run_container(container, state));
        }
        if let Some(delay) = next_change {
            state.due = self.after(Job::Tend(pod.meta.uid.clone()), delay);
        }
        if state.purpose == Purpose::Pull {
            pod.ended = pod.has_its_images();
            return;
        }
        if state.purpose == Purpose::RunOnce {
            pod.ended = pod
                .containers
                .iter()
                .all(|it| matches!(it.state, ContainerState::Exited(_)));
        }
        pod.ready = pod.containers.iter().all(containers::is_ready);
        pod.worked = pod.ready;
        if was_due && !state.has_started {
            state.has_started = true;
            if let Some((_, image)) = state.images.first() {
                self.started.push(Started {
                    store: state.node.clone(),
                    image: image.clone(),
                });
            }
        }
    }
}

pub(super) fn end(pod: &mut Pod, cause: Cause) {
    pod.ended = true;
    pod.end_cause = Some(Box::new(cause));
    pod.ready = false;
    pod.worked = false;
}
