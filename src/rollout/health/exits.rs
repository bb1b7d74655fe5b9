//! Counting the ends of a pod's containers, so that none is missed between two looks and none is counted twice.

use crate::fleet::Pod;
use crate::fleet::pod::{CRASH_LOOP, ContainerState, ContainerStatus, Exit, ExitKind};
use crate::rollout::record::Exits;

/// What has happened to a pod's containers since the last look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Nothing,
    Crashed,
    /// The runtime lost one, as it does in a power cut.
    Lost,
}

/// The bad ends of one container.
struct Ends {
    count: u32,
    last: Option<Exit>,
    /// Whether it has yet to run again.
    is_down: bool,
}

impl Ends {
    fn of(container: &ContainerStatus) -> Self {
        let ContainerStatus {
            restarts,
            last_exit,
            runs_once,
            ..
        } = *container;
        let is_bad = |exit: &Exit| !runs_once || exit.code != 0;
        match container.state {
            ContainerState::Exited(exit) if is_bad(&exit) => Self {
                count: restarts + 1,
                last: Some(exit),
                is_down: true,
            },
            ContainerState::Waiting(_)
                if container.run_error().is_some() || last_exit.as_ref().is_some_and(is_bad) =>
            {
                Self {
                    count: restarts + 1,
                    last: last_exit,
                    is_down: true,
                }
            }
            _ => {
                // An init container runs again after each reboot, which counts as a restart.
                if runs_once && !last_exit.as_ref().is_some_and(is_bad) {
                    return Self {
                        count: 0,
                        last: None,
                        is_down: false,
                    };
                }
                Self {
                    count: restarts,
                    last: last_exit,
                    is_down: false,
                }
            }
        }
    }

    fn is_lost(&self) -> bool {
        self.last.is_some_and(|exit| exit.kind == ExitKind::Lost)
    }
}

pub fn count(pod: &Pod) -> Exits {
    let mut exits = Exits::default();
    for ends in pod.containers.iter().map(Ends::of) {
        let tally = if ends.is_lost() {
            &mut exits.lost
        } else {
            &mut exits.crashed
        };
        *tally += ends.count;
    }
    exits
}

/// Compares a pod with what is `known` of it, and brings that up to date.
pub fn take_news(pod: &Pod, known: &mut Exits) -> News {
    let before = std::mem::replace(known, count(pod));
    if known.crashed + known.lost <= before.crashed + before.lost {
        return News::Nothing;
    }
    if known.lost > before.lost {
        News::Lost
    } else {
        News::Crashed
    }
}

/// Whether a container has crashed and has yet to run again.
pub fn is_down_after_a_crash(pod: &Pod) -> bool {
    pod.containers
        .iter()
        .map(Ends::of)
        .any(|ends| ends.is_down && !ends.is_lost())
}

/// The same for one that the runtime lost.
pub fn is_down_after_a_loss(pod: &Pod) -> bool {
    pod.containers
        .iter()
        .map(Ends::of)
        .any(|ends| ends.is_down && ends.is_lost())
}

/// The container that crashed, as far as one can tell.
fn culprit(pod: &Pod) -> Option<&ContainerStatus> {
    let has_crashed = |ends: &Ends| ends.count > 0 && !ends.is_lost();
    let crashed = pod
        .containers
        .iter()
        .map(|container| (container, Ends::of(container)));
    let worst = crashed
        .filter(|(_, ends)| has_crashed(ends))
        .max_by_key(|(_, ends)| (ends.is_down, ends.count));
    worst.map(|(container, _)| container)
}

/// The words hold no count and no name, so that stores which crash alike are grouped together.
pub fn describe_crash(pod: &Pod) -> String {
    let Some(container) = culprit(pod) else {
        return "restarted".to_owned();
    };
    let ends = Ends::of(container);
    if ends
        .last
        .is_some_and(|exit| exit.kind == ExitKind::OutOfMemory)
    {
        return "OOMKilled".to_owned();
    }
    if ends.count > 1 {
        return CRASH_LOOP.to_owned();
    }
    if let Some(cause) = container.run_error() {
        return cause.reason.clone();
    }
    match ends.last {
        Some(Exit { code, .. }) => format!("restarted after exit code {code}"),
        None => "restarted".to_owned(),
    }
}

/// The container whose last lines are likeliest to say why a pod failed.
pub fn container_to_blame(pod: &Pod) -> Option<&ContainerStatus> {
    let at_fault = pod.fault().map(|(_, container)| container);
    culprit(pod).or(at_fault).or(pod.containers.first())
}
