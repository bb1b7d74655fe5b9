//! The simulated controllers of a stack's workloads and Jobs. They own their pods with no ReplicaSet between, and a Job
//! is tried once.

use super::replica_sets::owner;
use super::world::{StackState, World};
use crate::fleet::pod::ContainerState;
use crate::fleet::stack::{Category, JobState, Live, LiveState};
use crate::fleet::{Meta, Pod, labels};

/// A real controller replaces rejected pods for ever. This one stops here, so that the world can come to rest.
const MOST_PODS: usize = 20;

impl World {
    pub(super) fn manage(&mut self, uid: &str) {
        let (Some(live), Some(state)) = (
            self.live(uid).cloned(),
            self.stack_objects.get(uid).cloned(),
        ) else {
            return;
        };
        let pods: Vec<Pod> = state
            .pods
            .iter()
            .filter_map(|uid| self.fleet.pods.get(uid))
            .cloned()
            .collect();
        match live.job() {
            Some(JobState::Active(_)) => self.run_job(&live, &state, &pods),
            Some(_) => {}
            None => self.roll_pods(&live, &state, &pods),
        }
    }

    fn run_job(&mut self, job: &Live, state: &StackState, pods: &[Pod]) {
        let Some(pod) = pods.first() else {
            return self.add_pod(job, state);
        };
        if !pod.ended {
            return;
        }
        let mut ends = pod.containers.iter().map(|container| &container.state);
        let has_succeeded = pod.end_cause.is_none()
            && ends.all(|end| matches!(end, ContainerState::Exited(exit) if exit.code == 0));
        let outcome = if has_succeeded {
            JobState::Succeeded
        } else {
            JobState::Failed("BackoffLimitExceeded".into())
        };
        self.edit_live(&job.meta.uid, |job| job.state = LiveState::Job(outcome));
    }

    fn roll_pods(&mut self, workload: &Live, state: &StackState, pods: &[Pod]) {
        let wanted = workload.replicas() as usize;
        let template = workload.marks.pod_label();
        let is_current = |pod: &&Pod| pod.meta.labels.get(labels::TEMPLATE) == Some(&template);
        let (current, old): (Vec<&Pod>, Vec<&Pod>) = pods
            .iter()
            .filter(|pod| pod.is_live())
            .partition(is_current);
        if wanted > 1 && !state.surges && workload.category() != Category::Deployment {
            return self.roll_one_by_one(workload, state, pods, &old);
        }
        let has_arrived = current.iter().filter(|pod| pod.ready).count() >= wanted;
        let one_serves = pods.iter().any(|pod| pod.is_live() && pod.worked);

        for pod in &old {
            let may_go = match workload.category() {
                // Like a real one, it waits for a broken pod to become ready.
                Category::StatefulSet => pod.ready,
                _ => !state.surges || has_arrived || (one_serves && !pod.worked),
            };
            if may_go {
                self.stop_pod(&pod.meta.uid);
            }
        }
        let is_in_the_way = |pod: &Pod| !pod.ended && (pod.meta.deleting || !is_current(&pod));
        let has_room = state.surges || !pods.iter().any(is_in_the_way);
        if has_room && pods.len() < MOST_PODS.max(2 * wanted) {
            (current.len()..wanted).for_each(|_| self.add_pod(workload, state));
        }
    }

    fn roll_one_by_one(&mut self, workload: &Live, state: &StackState, pods: &[Pod], old: &[&Pod]) {
        let running: Vec<&Pod> = pods.iter().filter(|pod| !pod.ended).collect();
        let wanted = workload.replicas() as usize;
        if running.len() < wanted && pods.len() < MOST_PODS.max(wanted) {
            return (running.len()..wanted).for_each(|_| self.add_pod(workload, state));
        }
        let all_serve = running.iter().all(|pod| pod.is_serving());
        let replaces_broken_pods = workload.category() == Category::DaemonSet;
        let next = old
            .iter()
            .find(|pod| all_serve || (replaces_broken_pods && !pod.ready));
        if let Some(pod) = next {
            self.stop_pod(&pod.meta.uid);
        }
    }

    fn add_pod(&mut self, parent: &Live, state: &StackState) {
        let Some(template) = &state.template else {
            return;
        };
        let meta = Meta {
            name: format!("{}-{}", parent.meta.name, self.serial()),
            namespace: parent.meta.namespace.clone(),
            ..Meta::default()
        };
        self.create_stack_pod(
            &meta,
            Some(owner(&parent.resource.kind, &parent.meta)),
            template,
        );
    }
}
