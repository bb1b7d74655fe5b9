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

#[cfg(test)]
mod tests {
    use super::*;

    fn container(state: ContainerState, restarts: u32, last_exit: Option<Exit>) -> ContainerStatus {
        ContainerStatus {
            state,
            restarts,
            last_exit,
            ..ContainerStatus::default()
        }
    }

    fn pod(containers: &[ContainerStatus]) -> Pod {
        Pod {
            containers: containers.into(),
            ..Pod::default()
        }
    }

    fn exited(code: i32, reason: &str) -> ContainerState {
        ContainerState::Exited(Exit::new(code, reason))
    }

    #[test]
    fn one_crash_is_news_once_from_the_exit_to_the_next_run() {
        let exit = Some(Exit::new(1, "Error"));
        let mut known = Exits::default();
        for (state, restarts, last_exit, news, is_down) in [
            (
                ContainerState::waiting("ContainerCreating", ""),
                0,
                None,
                News::Nothing,
                false,
            ),
            (exited(1, "Error"), 0, None, News::Crashed, true),
            (
                ContainerState::waiting("ContainerCreating", ""),
                0,
                exit,
                News::Nothing,
                true,
            ),
            (ContainerState::Running, 1, exit, News::Nothing, false),
            (
                ContainerState::waiting("RunContainerError", ""),
                1,
                None,
                News::Crashed,
                true,
            ),
            (exited(255, "Unknown"), 2, exit, News::Lost, false),
            (
                ContainerState::Running,
                3,
                Some(Exit::new(255, "Unknown")),
                News::Nothing,
                false,
            ),
            (exited(0, "Completed"), 3, None, News::Crashed, true),
        ] {
            let pod = pod(&[container(state, restarts, last_exit)]);
            assert_eq!(take_news(&pod, &mut known), news, "{pod:?}");
            assert_eq!(is_down_after_a_crash(&pod), is_down);
            assert_eq!(is_down_after_a_loss(&pod), news == News::Lost);
        }
    }

    #[test]
    fn an_init_container_crashes_only_by_failing() {
        let crashes = |state, restarts, last_code| {
            let container = container(state, restarts, Some(Exit::new(last_code, "")));
            count(&pod(&[ContainerStatus {
                runs_once: true,
                ..container
            }]))
            .crashed
        };
        assert_eq!(crashes(exited(0, "Completed"), 2, 0), 0);
        assert_eq!(crashes(exited(0, "Completed"), 2, 1), 2);
        assert_eq!(crashes(exited(1, "Error"), 0, 0), 1);
    }

    #[test]
    fn a_crash_is_described_by_the_container_that_had_it() {
        let healthy = container(ContainerState::Running, 0, None);
        let lost = container(exited(255, "Unknown"), 5, None);
        for (state, restarts, words) in [
            (exited(3, "Error"), 0, "restarted after exit code 3"),
            (exited(3, "Error"), 1, CRASH_LOOP),
            (exited(137, "OOMKilled"), 1, "OOMKilled"),
            (
                ContainerState::waiting("RunContainerError", ""),
                0,
                "RunContainerError",
            ),
        ] {
            let crashed = container(state, restarts, None);
            let pod = pod(&[healthy.clone(), crashed.clone(), lost.clone()]);
            assert_eq!(describe_crash(&pod), words);
            assert_eq!(container_to_blame(&pod), Some(&crashed));
        }
    }
}
