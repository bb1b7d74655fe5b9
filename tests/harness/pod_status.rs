//! A pod's status, in the shape and the words of a real kubelet.

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::api::{items, now, text};

/// The exit code of a container whose command the runtime cannot find.
const START_ERROR: u8 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Healthy,
    Creating,
    NoPull,
    Crash,
    Unready,
    /// Waits for an init container.
    Initializing,
    /// Is not meant to restart, and has ended with this code.
    Exited(u8),
}

impl Fate {
    pub fn of_tag(tag: &str) -> Self {
        let words = [("nopull", Self::NoPull), ("crash", Self::Crash), ("unready", Self::Unready)];
        words.into_iter().find(|(word, _)| tag.contains(word)).map_or(Self::Healthy, |(_, fate)| fate)
    }
}

/// What a kubelet remembers of a pod between reports.
pub struct Sandbox {
    ip: String,
    since: String,
    containers: HashMap<String, Container>,
}

struct Container {
    fate: Fate,
    since: String,
    restarts: u32,
    last_state: Value,
}

impl Sandbox {
    pub fn new(serial: usize) -> Self {
        let [_, a, b, c] = (serial as u32).to_be_bytes();
        Self { ip: format!("10.{a}.{b}.{c}"), since: now(), containers: HashMap::new() }
    }

    pub fn restart(&mut self) {
        for container in self.containers.values_mut().filter(|container| container.fate == Fate::Healthy) {
            container.since = now();
            container.restarts += 1;
            container.last_state = ended(1, &container.since);
        }
    }

    /// A strategic merge patch for the status. `fate_of` judges an image.
    pub fn status(&mut self, pod: &Value, fate_of: &dyn Fn(&str) -> Fate) -> Value {
        let policy = text(&pod["spec"]["restartPolicy"]);
        let fate = |spec: &Value, ends: bool| match fate_of(text(&spec["image"])) {
            unpulled @ (Fate::Creating | Fate::NoPull) => unpulled,
            _ if policy == "Never" && spec["command"].to_string().contains("no-such") => Fate::Exited(START_ERROR),
            Fate::Healthy | Fate::Unready if ends => Fate::Exited(0),
            Fate::Crash if policy == "Never" => Fate::Exited(1),
            fate => fate,
        };

        let (mut fates, mut inits, mut mains, mut initialized) = (Vec::new(), Vec::new(), Vec::new(), true);
        for spec in items(&pod["spec"]["initContainers"]) {
            let sidecar = spec["restartPolicy"] == "Always";
            let fate = match self.containers.get(text(&spec["name"])) {
                // It does not run again, whatever has become of its tag.
                Some(Container { fate: ended @ Fate::Exited(_), .. }) => *ended,
                _ if initialized => fate(spec, !sidecar),
                _ => Fate::Initializing,
            };
            initialized = matches!(fate, Fate::Exited(0) | Fate::Healthy | Fate::Unready);
            let mut status = self.container(pod, spec, fate);
            if fate == Fate::Exited(0) {
                status["ready"] = true.into();
            }
            inits.push(status);
        }
        for spec in items(&pod["spec"]["containers"]) {
            let fate = if initialized { fate(spec, policy != "Always") } else { Fate::Initializing };
            mains.push(self.container(pod, spec, fate));
            fates.push(fate);
        }

        let phase = if inits.iter().any(|status| status["state"]["terminated"]["exitCode"].as_u64() > Some(0)) {
            "Failed"
        } else if fates.iter().any(|fate| matches!(fate, Fate::Creating | Fate::NoPull | Fate::Initializing)) {
            "Pending"
        } else if fates.iter().all(|fate| matches!(fate, Fate::Exited(_))) {
            if fates.iter().all(|fate| *fate == Fate::Exited(0)) { "Succeeded" } else { "Failed" }
        } else {
            "Running"
        };
        let unready = |statuses: &[&[Value]], reason: &str, word: &str| {
            let unready = statuses.iter().copied().flatten().filter(|status| status["ready"] == false);
            let names: Vec<_> = unready.map(|status| text(&status["name"])).collect();
            let message = format!("containers with {word} status: [{}]", names.join(" "));
            (!names.is_empty()).then(|| (reason.to_owned(), message))
        };
        let not_ready = unready(&[&inits, &mains], "ContainersNotReady", "unready");
        let not_initialized = unready(&[&inits], "ContainersNotInitialized", "incomplete").filter(|_| !initialized);
        json!({
            "phase": phase,
            "startTime": self.since,
            "podIP": self.ip,
            "podIPs": [{"ip": self.ip}],
            "conditions": [
                condition(pod, "PodReadyToStartContainers", None),
                condition(pod, "Initialized", not_initialized),
                condition(pod, "Ready", not_ready.clone()),
                condition(pod, "ContainersReady", not_ready),
            ],
            "initContainerStatuses": (!inits.is_empty()).then_some(inits),
            "containerStatuses": mains,
        })
    }

    fn container(&mut self, pod: &Value, spec: &Value, fate: Fate) -> Value {
        let (name, image) = (text(&spec["name"]), text(&spec["image"]));
        let fresh = || Container { fate: Fate::Creating, since: now(), restarts: 0, last_state: json!({}) };
        let container = self.containers.entry(name.to_owned()).or_insert_with(fresh);
        if container.fate != fate {
            container.since = now();
            if fate == Fate::Crash {
                container.restarts += 3;
                container.last_state = ended(1, &container.since);
            } else if container.fate == Fate::Crash {
                container.restarts += 1;
            }
            container.fate = fate;
        }

        let waiting = |reason: &str, message: String| json!({"waiting": {"reason": reason, "message": message}});
        let metadata = &pod["metadata"];
        let (pod_name, namespace, uid) =
            (text(&metadata["name"]), text(&metadata["namespace"]), text(&metadata["uid"]));
        let state = match fate {
            Fate::Healthy | Fate::Unready => json!({"running": {"startedAt": container.since}}),
            Fate::Creating => json!({"waiting": {"reason": "ContainerCreating"}}),
            Fate::Initializing => json!({"waiting": {"reason": "PodInitializing"}}),
            Fate::NoPull => waiting("ImagePullBackOff", format!("Back-off pulling image \"{image}\"")),
            Fate::Crash => waiting(
                "CrashLoopBackOff",
                format!("back-off 40s restarting failed container={name} pod={pod_name}_{namespace}({uid})"),
            ),
            Fate::Exited(code) => ended(code, &container.since),
        };
        let created = !matches!(fate, Fate::Creating | Fate::Initializing | Fate::NoPull);
        let repository = image.split('@').next().unwrap_or(image);
        let repository = repository.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(repository, |p| p.0);
        json!({
            "name": name,
            "image": image,
            "imageID": if created { format!("{repository}@sha256:{}", digest(image)) } else { String::new() },
            "containerID": created.then(|| format!("containerd://{}", digest(&format!("{uid}{name}{}", container.restarts)))),
            "ready": fate == Fate::Healthy,
            "started": matches!(fate, Fate::Healthy | Fate::Unready),
            "restartCount": container.restarts,
            "state": state,
            "lastState": container.last_state,
        })
    }
}

fn ended(code: u8, at: &str) -> Value {
    let reason = match code {
        0 => "Completed",
        START_ERROR => "StartError",
        _ => "Error",
    };
    json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": at, "finishedAt": at}})
}

/// What the node controller does to the pods of a silent node: `Ready` turns false, and the rest goes stale. The real
/// one does that only when it has timed the node out itself.
pub fn unreachable_status(pod: &Value) -> Option<Value> {
    (current(pod, "Ready")?["status"] == "True")
        .then(|| json!({"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": now()}]}))
}

/// Whether `actual` already says all that `wanted` does.
pub fn covers(actual: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, wanted)| covers(&actual[key], wanted)),
        Value::Array(list) => list.iter().all(|wanted| items(actual).iter().any(|actual| covers(actual, wanted))),
        _ => actual == wanted,
    }
}

/// True unless there is a reason and a message against it.
fn condition(pod: &Value, kind: &str, against: Option<(String, String)>) -> Value {
    let status = if against.is_none() { "True" } else { "False" };
    // `minReadySeconds` counts from this time, so it moves only with the status.
    let unchanged = current(pod, kind).filter(|condition| condition["status"] == status);
    let since = unchanged.map_or_else(|| now().into(), |condition| condition["lastTransitionTime"].clone());
    let (reason, message) = against.unzip();
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": since})
}

fn current<'a>(pod: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&pod["status"]["conditions"]).iter().find(|condition| condition["type"] == kind)
}

fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
