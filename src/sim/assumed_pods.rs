//! The containers of a copy of a real fleet, which do what is assumed of them.

use jiff::Timestamp;

use super::assumed::Assumed;
use super::world::{Job, PodState, Purpose, World};
use crate::fleet::pod::{CRASH_LOOP, ContainerState, ContainerStatus, Exit};
use crate::fleet::{Pod, labels};
use crate::rollout::spec::later;

impl World {
    pub(super) fn run_as_assumed(
        &mut self,
        assumed: &Assumed,
        pod: &mut Pod,
        state: &mut PodState,
    ) {
        if state.keeps_its_fault || self.now < state.due {
            pod.ready = pod.worked;
            return;
        }
        if state.purpose != Purpose::Serve {
            pod.containers.iter_mut().for_each(finish);
            pod.ended = true;
            return;
        }

        let is_starting = state.up_since.is_none();
        let up_since = *state.up_since.get_or_insert(self.now);
        let crash = crash_time(assumed, pod, state, up_since);
        pod.worked = crash.is_none_or(|crash| self.now < crash);
        pod.ready = pod.worked;
        for container in &mut pod.containers {
            match (container.runs_once, pod.worked) {
                (true, _) => finish(container),
                (false, true) => run(container),
                (false, false) => crash_again_and_again(container),
            }
        }
        if let Some(crash) = crash.filter(|_| is_starting && pod.worked) {
            self.after(
                Job::Tend(pod.meta.uid.clone()),
                crash.duration_since(self.now),
            );
        }
    }
}

fn crash_time(
    assumed: &Assumed,
    pod: &Pod,
    state: &PodState,
    up_since: Timestamp,
) -> Option<Timestamp> {
    let fault = assumed.fault.as_ref()?;
    let store = pod.meta.labels.get(labels::STORE)?;
    let is_hit = state.release == Some(fault.release) && fault.stores.contains(store);
    is_hit.then(|| later(up_since, fault.after))
}

fn run(container: &mut ContainerStatus) {
    // It has no digest, which beside the real ones would look like a tag that was pushed again.
    container.image_id.get_or_insert_with(|| "simulated".into());
    container.state = ContainerState::Running;
}

fn finish(container: &mut ContainerStatus) {
    run(container);
    container.state = ContainerState::Exited(Exit::new(0, "Completed"));
}

fn crash_again_and_again(container: &mut ContainerStatus) {
    if container.run_error().is_none() {
        run(container);
        container.restarts += 1;
        container.last_exit = Some(Exit::new(1, "Error"));
        container.state =
            ContainerState::waiting(CRASH_LOOP, "back-off restarting failed container");
    }
}
