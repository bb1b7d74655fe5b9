//! One container of a pod, as its kubelet reports it.

use serde::{Deserialize, Serialize};

pub const CRASH_LOOP: &str = "CrashLoopBackOff";
/// Waiting reasons for an image that is not on the node.
const PULL_ERRORS: [&str; 6] = [
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
];
/// Waiting reasons for a container that has its image and cannot be created.
const CONFIG_ERRORS: [&str; 2] = ["CreateContainerConfigError", "CreateContainerError"];
/// Waiting reasons that follow a run, or a try at one.
const RUN_ERRORS: [&str; 3] = [CRASH_LOOP, "RunContainerError", "PostStartHookError"];
/// Between two back-offs a looping container shows as exited; this many restarts tell that from one mishap.
const RESTARTS_IN_A_LOOP: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ContainerStatus {
    pub name: String,
    pub image: String,
    /// An init container that is no sidecar, and so is meant to finish.
    pub runs_once: bool,
    pub restarts: u32,
    pub state: ContainerState,
    pub last_exit: Option<Exit>,
    /// What the runtime calls its image, once it has created the container.
    pub image_id: Option<Box<str>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ContainerState {
    #[default]
    Unknown,
    Waiting(Box<Cause>),
    Running,
    Exited(Exit),
}

/// The `reason` and the `message` that Kubernetes gives for a state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub reason: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub code: i32,
    pub kind: ExitKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExitKind {
    Ordinary,
    OutOfMemory,
    /// The runtime did not see it end, as after a power cut, and made the code up.
    Lost,
}

impl Cause {
    pub fn new(reason: &str, message: &str) -> Self {
        Self {
            reason: reason.to_owned(),
            message: message.to_owned(),
        }
    }
}

impl Exit {
    pub fn new(code: i32, reason: &str) -> Self {
        let kind = match reason {
            "OOMKilled" => ExitKind::OutOfMemory,
            "Unknown" | "ContainerStatusUnknown" => ExitKind::Lost,
            _ => ExitKind::Ordinary,
        };
        Self { code, kind }
    }
}

impl ContainerState {
    pub fn waiting(reason: &str, message: &str) -> Self {
        Self::Waiting(Box::new(Cause::new(reason, message)))
    }
}

impl ContainerStatus {
    pub fn waiting(&self) -> Option<&Cause> {
        match &self.state {
            ContainerState::Waiting(cause) => Some(cause),
            _ => None,
        }
    }

    fn waiting_for(&self, reasons: &[&str]) -> Option<&Cause> {
        self.waiting()
            .filter(|cause| reasons.contains(&cause.reason.as_str()))
    }

    pub fn pull_error(&self) -> Option<&Cause> {
        self.waiting_for(&PULL_ERRORS)
    }

    pub fn config_error(&self) -> Option<&Cause> {
        self.waiting_for(&CONFIG_ERRORS)
    }

    pub fn run_error(&self) -> Option<&Cause> {
        self.waiting_for(&RUN_ERRORS)
    }

    pub fn has_its_image(&self) -> bool {
        self.image_id.is_some() || self.config_error().is_some() || self.run_error().is_some()
    }

    /// The digest under which a registry gave out its image. One that was loaded onto the node by hand has none.
    pub fn digest(&self) -> Option<&str> {
        let (_, digest) = self.image_id.as_deref()?.split_once('@')?;
        Some(digest)
    }

    /// The error that `kubectl get pods` would show for it.
    pub fn error(&self) -> Option<&str> {
        if let ContainerState::Exited(exit) = self.state {
            let loops = exit.code != 0
                && exit.kind != ExitKind::Lost
                && self.restarts >= RESTARTS_IN_A_LOOP;
            return loops.then_some(CRASH_LOOP);
        }
        let cause = self
            .pull_error()
            .or(self.config_error())
            .or(self.run_error())?;
        Some(&cause.reason)
    }
}
