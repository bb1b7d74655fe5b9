//! The simulated containers.
//!
//! Words in an image's tag say how it behaves: `crash` exits at once, `late` after 20 s, `unready` never becomes ready,
//! `nopull` is not in the registry, and the pull of `stall` never ends. One that ends in `-not-mk2` crashes on that
//! hardware alone. A Job knows only two of its own: with `fail` it exits with 1, and with `long` it takes 20 s.

use jiff::SignedDuration;

use super::registry::tag;
use super::stores::HARDWARE;
use super::world::{PodState, Purpose, World};
use crate::fleet::pod::{CRASH_LOOP, ContainerState, ContainerStatus, Exit, ExitKind};

const LATE: SignedDuration = SignedDuration::from_secs(20);
const SHORT_JOB: SignedDuration = SignedDuration::from_secs(2);
const LONG_JOB: SignedDuration = SignedDuration::from_secs(20);
const FIRST_BACK_OFF: SignedDuration = SignedDuration::from_secs(10);
/// A real crash loop never ends. This one then stays in its back-off, so that the world can come to rest.
const MOST_RESTARTS: u32 = 3;

/// What a runtime says of a container that it finds dead after a boot.
pub(super) const POWER_CUT: Exit = Exit {
    code: 255,
    kind: ExitKind::Lost,
};

impl World {
    /// Takes a container one step on, and returns when it will next change by itself.
    pub(super) fn run_container(
        &mut self,
        container: &mut ContainerStatus,
        pod: &PodState,
    ) -> Option<SignedDuration> {
        let is_due = pod.due <= self.now;
        let crashes = self.crashes_on(&pod.node, &container.image);
        let crashes_late = tag(&container.image).contains("late");
        if pod.purpose == Purpose::RunOnce && container.image_id.is_some() {
            if is_due && container.state == ContainerState::Running {
                let fails = tag(&container.image).contains("fail");
                container.state = ContainerState::Exited(Exit::new(fails.into(), ""));
            }
            return None;
        }
        if container.state == ContainerState::Running {
            if crashes || (crashes_late && is_due) {
                return Some(crash(container));
            }
            return None;
        }
        if !is_due {
            return None;
        }
        if let ContainerState::Exited(exit) = container.state {
            container.last_exit = Some(exit);
            let restarts_at_once = container.restarts == 0 || exit == POWER_CUT;
            if !restarts_at_once {
                return back_off(container);
            }
        } else if container.restarts >= MOST_RESTARTS && (crashes || crashes_late) {
            return None;
        }
        self.start_container(container, pod)
    }

    fn start_container(
        &mut self,
        container: &mut ContainerStatus,
        pod: &PodState,
    ) -> Option<SignedDuration> {
        match self.registry.pull(&pod.node, &container.image) {
            Ok(id) => container.image_id = Some(id),
            Err(state) => {
                container.state = state;
                return None;
            }
        }
        if pod.purpose == Purpose::RunOnce {
            container.state = ContainerState::Running;
            return Some(if tag(&container.image).contains("long") {
                LONG_JOB
            } else {
                SHORT_JOB
            });
        }
        // A pod that only fetches images has a command that does not exist.
        if pod.purpose == Purpose::Pull {
            container.state = ContainerState::Exited(Exit::new(128, "StartError"));
            return None;
        }
        if container.last_exit.is_some() {
            container.restarts += 1;
        }
        if self.crashes_on(&pod.node, &container.image) {
            return Some(crash(container));
        }
        container.state = ContainerState::Running;
        tag(&container.image).contains("late").then_some(LATE)
    }

    fn crashes_on(&self, store: &str, image: &str) -> bool {
        let tag = tag(image);
        let node = self.fleet.nodes.get(store);
        let hardware = node.and_then(|node| node.labels.get(HARDWARE));
        let is_unsuited = tag
            .split_once("-not-")
            .is_some_and(|(_, model)| Some(model) == hardware);
        tag.contains("crash")
            || is_unsuited
            || self.crashes.contains(&(store.to_owned(), tag.to_owned()))
    }
}

pub(super) fn is_ready(container: &ContainerStatus) -> bool {
    container.state == ContainerState::Running && !tag(&container.image).contains("unready")
}

/// Returns how long the kubelet takes to act on it.
fn crash(container: &mut ContainerStatus) -> SignedDuration {
    container.state = ContainerState::Exited(Exit::new(1, "Error"));
    SignedDuration::from_millis(800)
}

/// Returns when the kubelet tries again, if it does.
fn back_off(container: &mut ContainerStatus) -> Option<SignedDuration> {
    container.state = ContainerState::waiting(CRASH_LOOP, "back-off restarting failed container");
    if container.restarts >= MOST_RESTARTS {
        return None;
    }
    Some(FIRST_BACK_OFF * container.restarts.cast_signed())
}
