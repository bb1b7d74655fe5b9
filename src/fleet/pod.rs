//! A pod that exists.

use jiff::Timestamp;

use super::labels;
use super::needs::Footprint;
use super::objects::Meta;
use super::spec::PodTerm;
use super::table::Keyed;

/// Waiting reasons that time alone will not mend.
const FAULTS: [&str; 10] = [
    "CrashLoopBackOff",
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
    "PostStartHookError",
];
/// Those of them that can only come once the image is pulled.
const AFTER_THE_PULL: [&str; 3] = ["CreateContainerConfigError", "CreateContainerError", "RunContainerError"];
/// Between two back-offs a looping container shows as exited; this many restarts tell that from one mishap.
const RESTARTS_IN_A_LOOP: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub meta: Meta,
    pub node: Option<String>,
    /// Succeeded or Failed: it holds nothing on its node any more.
    pub ended: bool,
    pub ready: bool,
    /// Whether its kubelet last said that every container was ready. Unlike `ready`, this outlasts a lost link.
    pub worked: bool,
    /// When `ready` last changed.
    pub since: Option<Timestamp>,
    /// What the scheduler said, while it finds no node.
    pub unschedulable: Option<String>,
    pub containers: Vec<ContainerStatus>,
    pub footprint: Footprint,
    /// Its required anti-affinity, which keeps other pods away too.
    pub repels: Vec<PodTerm>,
    /// The claims that it mounts.
    pub claims: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContainerStatus {
    pub name: String,
    pub image: String,
    pub restarts: u32,
    pub state: ContainerState,
    pub last_exit: Option<i32>,
    /// Whether the runtime has created it, and so has its image.
    pub created: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ContainerState {
    #[default]
    Unknown,
    Waiting(String),
    Running,
    Exited(i32),
}

impl ContainerStatus {
    fn has_its_image(&self) -> bool {
        self.created || self.fault().is_some_and(|fault| AFTER_THE_PULL.contains(&fault))
    }

    fn fault(&self) -> Option<&str> {
        match &self.state {
            ContainerState::Waiting(reason) if FAULTS.contains(&reason.as_str()) => Some(reason),
            ContainerState::Exited(code) if *code != 0 && self.restarts >= RESTARTS_IN_A_LOOP => Some(FAULTS[0]),
            _ => None,
        }
    }
}

impl Pod {
    pub fn is_live(&self) -> bool {
        !self.ended && !self.meta.deleting
    }

    pub fn is_serving(&self) -> bool {
        self.is_live() && self.ready
    }

    /// A crash loop, or an image or config error, and the container that has it.
    pub fn fault(&self) -> Option<(&str, &ContainerStatus)> {
        self.containers.iter().find_map(|container| Some((container.fault()?, container)))
    }

    /// What tells the pods of a Deployment's or a DaemonSet's templates apart.
    pub fn revision(&self) -> &str {
        self.meta.labels.get(labels::TEMPLATE_HASH).or(self.meta.labels.get(labels::REVISION_HASH)).unwrap_or_default()
    }

    pub fn has_its_images(&self) -> bool {
        !self.containers.is_empty() && self.containers.iter().all(ContainerStatus::has_its_image)
    }

    pub fn pull_fault(&self) -> Option<(&str, &ContainerStatus)> {
        let lacking = self.containers.iter().filter(|container| !container.has_its_image());
        lacking.into_iter().find_map(|container| Some((container.fault()?, container)))
    }

    /// Why it is not ready, in a few words.
    pub fn holdup(&self) -> &str {
        let waiting = self.containers.iter().find_map(|container| match &container.state {
            ContainerState::Waiting(reason) => Some(reason.as_str()),
            _ => None,
        });
        let stage = if self.node.is_some() { "not ready" } else { "Pending" };
        self.unschedulable.as_deref().or(waiting).unwrap_or(stage)
    }
}

impl Keyed for Pod {
    fn key(&self) -> &str {
        &self.meta.uid
    }
}
