//! One container, which goes through a real one's states in the same order.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::super::api::text;
use super::super::registry::{Fate, LATE_CRASH, Outage};
use super::host::Host;
use super::image::{Image, digest};

const SLOW_START: Duration = Duration::from_secs(3);
/// How long a fresh error shows. On a real kubelet that is from one second to fifteen.
const GLIMPSE: Duration = Duration::from_secs(1);
const FIRST_BACK_OFF: Duration = Duration::from_secs(10);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(5);

/// Exit codes: the runtime cannot find the command, or finds the container gone after a reboot.
const START_ERROR: u8 = 128;
const UNKNOWN: u8 = 255;

/// What its place in the pod and the pod's restart policy make of a container.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    KeepRunning,
    FinishOrRetry,
    FinishOnce,
}

#[derive(Clone, Default)]
enum Stage {
    /// Waits for the init containers.
    #[default]
    Queued,
    Creating,
    /// Waits for a registry that does not answer. The kubelet cannot end the pod meanwhile.
    Stalled,
    PullFailed(String),
    PullBackOff(String),
    Running {
        since: String,
    },
    Ended(Exit),
    CrashBackOff,
}

#[derive(Clone)]
struct Exit {
    code: u8,
    started: String,
    finished: String,
}

#[derive(Default)]
pub struct Container {
    stage: Stage,
    /// When the stage ends, if it does so by itself.
    pub due: Option<Instant>,
    /// The latest one. `None` before the first failure, after which a kubelet restarts at once.
    back_off: Option<Duration>,
    /// How often it has been started.
    runs: u32,
    last_exit: Option<Exit>,
    image_id: Option<String>,
    is_ready: bool,
}

impl Container {
    /// Goes on until it has to wait.
    pub fn advance(&mut self, spec: &Value, duty: Duty, host: &mut Host) {
        while self.step(spec, duty, host) {}
        let is_unready = host.fate(Image::parse(text(&spec["image"])).tag) == Fate::Unready;
        self.is_ready = self.is_running() && !is_unready;
    }

    /// Returns whether it entered a new stage.
    fn step(&mut self, spec: &Value, duty: Duty, host: &mut Host) -> bool {
        let tag = Image::parse(text(&spec["image"])).tag;
        let is_due = self.due.is_some_and(|due| due <= Instant::now());
        match self.stage.clone() {
            Stage::Queued => {
                let wait = if tag.contains("slow") {
                    SLOW_START
                } else {
                    Duration::ZERO
                };
                self.enter(Stage::Creating, Some(wait));
            }
            Stage::Running { since } => {
                let Some(code) = exit_code(spec, duty, host.fate(tag), is_due) else {
                    return false;
                };
                self.end(
                    Exit {
                        code,
                        started: since,
                        finished: host.now(),
                    },
                    duty,
                );
            }
            _ if !is_due => return false,
            Stage::Creating | Stage::Stalled | Stage::PullBackOff(_) | Stage::CrashBackOff => {
                self.start(spec, host)
            }
            Stage::PullFailed(error) => {
                let wait = self.lengthen_back_off();
                self.enter(Stage::PullBackOff(error), Some(wait));
            }
            Stage::Ended(exit) => {
                self.last_exit = Some(exit);
                let wait = self.lengthen_crash_back_off();
                self.enter(Stage::CrashBackOff, Some(wait));
            }
        }
        true
    }

    fn start(&mut self, spec: &Value, host: &mut Host) {
        let image = Image::parse(text(&spec["image"]));
        match host.pull(spec) {
            Ok(id) => {
                if self.runs == 0 {
                    self.back_off = None;
                }
                self.image_id = Some(id);
                self.runs += 1;
                let lifetime = (host.fate(image.tag) == Fate::Late).then_some(LATE_CRASH);
                self.enter(Stage::Running { since: host.now() }, lifetime);
            }
            Err(Outage::Stall) => self.enter(Stage::Stalled, Some(GLIMPSE)),
            Err(Outage::Status(code)) => {
                self.enter(Stage::PullFailed(image.pull_error(code)), Some(GLIMPSE))
            }
        }
    }

    fn end(&mut self, exit: Exit, duty: Duty) {
        let is_restarted = match duty {
            Duty::KeepRunning => true,
            Duty::FinishOrRetry => exit.code != 0,
            Duty::FinishOnce => false,
        };
        self.enter(Stage::Ended(exit), is_restarted.then_some(GLIMPSE));
    }

    fn enter(&mut self, stage: Stage, lasts: Option<Duration>) {
        self.stage = stage;
        self.due = lasts.map(|lasts| Instant::now() + lasts);
    }

    fn lengthen_back_off(&mut self) -> Duration {
        let doubled = self.back_off.unwrap_or_default() * 2;
        *self
            .back_off
            .insert(doubled.clamp(FIRST_BACK_OFF, LONGEST_BACK_OFF))
    }

    fn lengthen_crash_back_off(&mut self) -> Duration {
        match self.back_off {
            None => *self.back_off.insert(Duration::ZERO),
            Some(_) => self.lengthen_back_off(),
        }
    }

    /// Spares a test the wait for the next try.
    pub fn retry_now(&mut self) {
        self.back_off = None;
        match &self.stage {
            Stage::PullFailed(_) | Stage::PullBackOff(_) => {
                self.enter(Stage::Creating, Some(Duration::ZERO))
            }
            Stage::Ended(_) | Stage::CrashBackOff => self.due = self.due.map(|_| Instant::now()),
            _ => {}
        }
    }

    /// As after a failed liveness probe: only the count and the last state show it.
    pub fn restart_unseen(&mut self, host: &Host) {
        if let Stage::Running { since } = &mut self.stage {
            let started = std::mem::replace(since, host.now());
            self.last_exit = Some(Exit {
                code: 1,
                started,
                finished: host.now(),
            });
            self.runs += 1;
        }
    }

    pub fn lose_power(&mut self, duty: Duty, host: &Host) {
        // A kubelet keeps its back-offs in memory.
        self.back_off = None;
        if let Stage::Running { since } = &self.stage {
            self.end(
                Exit {
                    code: UNKNOWN,
                    started: since.clone(),
                    finished: host.now(),
                },
                duty,
            );
        }
    }

    /// An init container does its work again in a new sandbox, which counts as a restart and leaves no last state.
    pub fn run_again(&mut self) {
        if self.final_code() == Some(0) {
            self.enter(Stage::Creating, Some(Duration::ZERO));
        }
    }

    /// The tests' images exit with 0 when they are asked to stop.
    pub fn stop(&mut self, host: &Host) {
        if let Stage::Running { since } = &self.stage {
            self.end(
                Exit {
                    code: 0,
                    started: since.clone(),
                    finished: host.now(),
                },
                Duty::FinishOnce,
            );
        }
        self.is_ready = false;
    }

    pub fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running { .. })
    }

    pub fn is_stalled(&self) -> bool {
        matches!(self.stage, Stage::Stalled)
    }

    pub fn has_run(&self) -> bool {
        self.runs > 0
    }

    /// Its exit code, once it has ended and will not be restarted.
    pub fn final_code(&self) -> Option<u8> {
        match &self.stage {
            Stage::Ended(exit) if self.due.is_none() => Some(exit.code),
            _ => None,
        }
    }

    pub fn status(&self, pod: &Value, spec: &Value) -> Value {
        let (name, written) = (text(&spec["name"]), text(&spec["image"]));
        let run = digest(&format!("{}{name}{}", pod["metadata"]["uid"], self.runs));
        json!({
            "name": name,
            "image": if self.has_run() { Image::parse(written).full_name() } else { written.to_owned() },
            "imageID": self.image_id.as_deref().unwrap_or_default(),
            "containerID": self.has_run().then(|| format!("containerd://{run}")),
            "ready": self.is_ready,
            "started": self.is_running(),
            "restartCount": self.runs.saturating_sub(1),
            "state": self.state(pod, spec),
            "lastState": self.last_exit.as_ref().map_or(json!({}), |exit| exit.state(spec)),
        })
    }

    fn state(&self, pod: &Value, spec: &Value) -> Value {
        let waiting = |reason: &str, message: &str| json!({"waiting": {"reason": reason, "message": message}});
        match &self.stage {
            Stage::Queued | Stage::Creating | Stage::Stalled => {
                let has_init = pod["spec"]["initContainers"].is_array();
                json!({"waiting": {"reason": if has_init { "PodInitializing" } else { "ContainerCreating" }}})
            }
            Stage::PullFailed(error) => waiting("ErrImagePull", error),
            Stage::PullBackOff(error) => waiting(
                "ImagePullBackOff",
                &format!(
                    "Back-off pulling image {}: ErrImagePull: {error}",
                    spec["image"]
                ),
            ),
            Stage::Running { since } => json!({"running": {"startedAt": since}}),
            Stage::Ended(exit) => exit.state(spec),
            Stage::CrashBackOff => {
                let [name, namespace, uid] =
                    ["name", "namespace", "uid"].map(|field| text(&pod["metadata"][field]));
                let seconds = self.back_off.unwrap_or_default().as_secs();
                let container = text(&spec["name"]);
                let which = format!("container={container} pod={name}_{namespace}({uid})");
                waiting(
                    "CrashLoopBackOff",
                    &format!("back-off {seconds}s restarting failed {which}"),
                )
            }
        }
    }
}

/// `None` while it goes on running.
fn exit_code(spec: &Value, duty: Duty, fate: Fate, is_due: bool) -> Option<u8> {
    if duty == Duty::FinishOnce && spec["command"].to_string().contains("no-such") {
        return Some(START_ERROR);
    }
    match fate {
        Fate::Crash => Some(1),
        Fate::Quit => Some(0),
        Fate::Late => is_due.then_some(1),
        Fate::Healthy | Fate::Unready => (duty != Duty::KeepRunning).then_some(0),
    }
}

impl Exit {
    fn state(&self, spec: &Value) -> Value {
        let reason = match self.code {
            0 => "Completed",
            START_ERROR => "StartError",
            UNKNOWN => "Unknown",
            _ => "Error",
        };
        let mut ended = json!({"exitCode": self.code, "reason": reason, "startedAt": self.started, "finishedAt": self.finished});
        if self.code == START_ERROR {
            let command = text(&spec["command"][0]);
            let message = format!(
                "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create \
                failed: unable to start container process: exec: \"{command}\": stat {command}: no such file or \
                directory: unknown"
            );
            ended["message"] = message.into();
            ended["startedAt"] = "1970-01-01T00:00:00Z".into();
        }
        json!({"terminated": ended})
    }
}
