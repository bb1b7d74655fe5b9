//! One rollout, as one operator reaches it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Call, Outcome, Status, rollwave};
use crate::{Cluster, Program, Terminal, User, store};

pub const NAMESPACE: &str = "retail";

#[derive(Clone)]
pub struct App<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) name: &'a str,
    kubeconfig: PathBuf,
}

impl<'a> App<'a> {
    /// A rollout that is yet to be started, in [`NAMESPACE`], as the admin.
    pub fn new(cluster: &'a Cluster, name: &'a str) -> Self {
        if cluster.get("namespaces", "", NAMESPACE).is_none() {
            cluster.create_namespace(NAMESPACE);
        }
        Self {
            cluster,
            name,
            kubeconfig: cluster.kubeconfig(User::Admin),
        }
    }

    /// A rollout whose release 1, the image `NAME:1`, is complete. `flags` go to `start`.
    #[track_caller]
    pub fn installed(cluster: &'a Cluster, name: &'a str, flags: &str) -> Self {
        let app = Self::new(cluster, name);
        app.ok(&format!("start --image {name}:1 {flags}"));
        app.ok("promote --to all");
        app
    }

    pub fn as_user(&self, user: User) -> Self {
        self.through(&self.cluster.kubeconfig(user))
    }

    pub fn through(&self, kubeconfig: &Path) -> Self {
        Self {
            kubeconfig: kubeconfig.to_owned(),
            ..self.clone()
        }
    }

    /// Writes a file where the commands run.
    pub fn write(&self, file: &str, text: &str) {
        std::fs::write(self.cluster.dir().join(file), text).unwrap();
    }

    /// A command that names no rollout, such as `list`.
    pub fn bare(&self, words: &str) -> Call {
        self.aim(Call::new(self.cluster.dir(), words))
    }

    /// As `call`, with the last released binary.
    pub fn released(&self, words: &str) -> Call {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        self.aim(Call::released(
            self.cluster.dir(),
            &format!("{verb} {} {rest}", self.name),
        ))
    }

    fn aim(&self, call: Call) -> Call {
        call.flag("-n", NAMESPACE)
            .env("KUBECONFIG", &self.kubeconfig)
    }

    /// `promote --to 1` becomes `rollwave promote NAME --to 1 -n retail`.
    pub fn call(&self, words: &str) -> Call {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        // Or each stage of each upgrade of an image with no probe would take half a minute.
        let uptime = if verb == "start" && !rest.contains("--min-uptime") {
            "--min-uptime off"
        } else {
            ""
        };
        self.bare(&format!("{verb} {} {rest} {uptime}", self.name))
    }

    /// As `call`, but on a terminal, where a change asks first.
    pub fn on_terminal(&self, verb: &str) -> Terminal {
        let program = Program::new(rollwave()).args([verb, self.name, "-n", NAMESPACE]);
        program
            .env("KUBECONFIG", &self.kubeconfig)
            .cwd(self.cluster.dir())
            .spawn()
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> Outcome {
        self.call(words).ok()
    }

    #[track_caller]
    pub fn exits(&self, code: i32, words: &str) -> Outcome {
        self.call(words).exits(code)
    }

    #[track_caller]
    pub fn status(&self) -> Status {
        Status(self.ok("status -o json").json())
    }

    /// Waits for [`Status::states`] to be `wanted`.
    #[track_caller]
    pub fn wait_for_states(&self, wanted: &str) -> Status {
        let mut status = Status(Value::Null);
        wait_for_eq(wanted, || {
            status = self.status();
            status.states()
        });
        status
    }

    /// The history's events with this action.
    #[track_caller]
    pub fn events(&self, action: &str) -> Vec<Value> {
        let history = self.ok("history -o json").json();
        history["events"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["action"] == action)
            .cloned()
            .collect()
    }

    pub fn deployment_name(&self, number: usize) -> String {
        format!("{}-{}", self.name, store(number))
    }

    /// The rollout's objects of one resource.
    pub fn objects(&self, resource: &str) -> Vec<Value> {
        self.cluster.list(
            resource,
            NAMESPACE,
            &format!("rollwave.dev/rollout={}", self.name),
        )
    }
}

/// Unlike a plain wait, it shows what it saw last when it gives up.
#[track_caller]
pub(super) fn wait_for_eq(wanted: &str, mut look: impl FnMut() -> String) {
    let began = Instant::now();
    let mut seen = look();
    while seen != wanted && began.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(50));
        seen = look();
    }
    assert_eq!(seen, wanted, "waited in vain");
}
