//! What the stand-ins run, and the step that compares one pod with what it should be.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::super::api::{Call, STRATEGIC, items, text};
use super::super::journal::{PodEvent, PodRun, images};
use super::host::{Host, Link};
use super::rejection::{is_critical, rejection};
use super::sandbox::{Sandbox, unreachable_status};

/// About what a real kubelet takes. Without it a ReplicaSet would replace rejected pods by the thousand.
const TIME_TO_REJECT: Duration = Duration::from_millis(200);

/// Pods are known by uid throughout.
#[derive(Default)]
pub struct Pods {
    /// By store.
    pub hosts: HashMap<String, Host>,
    /// As the API server has them.
    pub bound: HashMap<String, Value>,
    pub running: HashMap<String, PodRun>,
    pub journal: Vec<PodEvent>,
    /// For each pod that runs on a stand-in.
    sandboxes: HashMap<String, Sandbox>,
    /// When each pod that is about to be rejected will be.
    rejections: HashMap<String, Instant>,
}

/// What a step asks for.
#[derive(Default)]
pub struct Next {
    pub write: Option<Call>,
    pub look_again: Option<Instant>,
}

impl Pods {
    pub fn step(&mut self, uid: &str) -> Next {
        let pod = self.bound.get(uid).cloned();
        let store = match (&pod, self.running.get(uid)) {
            (Some(pod), _) => text(&pod["spec"]["nodeName"]).to_owned(),
            (None, Some(run)) => run.store.clone(),
            (None, None) => return Next::default(),
        };
        match (self.hosts.get(&store).map(|host| host.link), pod) {
            (Some(Link::Silent), _) | (Some(Link::Offline), None) => Next::default(),
            (Some(Link::Offline), Some(pod)) => Next {
                write: unreachable_status(&pod).and_then(|status| report(&pod, status)),
                look_again: None,
            },
            (Some(Link::Online), Some(pod)) => self.sync(uid, &store, &pod),
            (Some(Link::Real), Some(pod))
                if pod["status"]["startTime"].is_string() && !has_ended(&pod) =>
            {
                self.note_start(uid, &pod);
                Next::default()
            }
            // A Job's pod can end before its kubelet has reported that it began.
            (Some(Link::Real), Some(pod))
                if has_had_a_container(&pod) && !self.has_started(uid) =>
            {
                self.note_start(uid, &pod);
                self.stop(uid);
                Next::default()
            }
            _ => {
                self.stop(uid);
                Next::default()
            }
        }
    }

    fn has_started(&self, uid: &str) -> bool {
        self.journal
            .iter()
            .any(|event| matches!(event, PodEvent::Start(run) if run.uid == uid))
    }

    /// Changes each pod that runs on a store.
    pub fn change_sandboxes(&mut self, store: &str, change: impl Fn(&mut Sandbox, &Host)) {
        for (uid, sandbox) in &mut self.sandboxes {
            if self.running[uid].store == store {
                change(sandbox, &self.hosts[store]);
            }
        }
    }

    fn sync(&mut self, uid: &str, store: &str, pod: &Value) -> Next {
        let is_stalled = self.sandboxes.get(uid).is_some_and(Sandbox::is_stalled);
        if pod["metadata"]["deletionTimestamp"].is_string() && !is_stalled {
            self.stop(uid);
            return Next {
                write: confirm_deletion(pod),
                look_again: None,
            };
        }
        // A pod that has ended, as when a test evicts it through its status, stays ended.
        if has_ended(pod) {
            self.stop(uid);
            return Next::default();
        }
        if self
            .running
            .get(uid)
            .is_some_and(|run| run.images != images(pod))
        {
            self.stop(uid);
        }
        if !self.running.contains_key(uid) {
            if let Some(status) = rejection(pod, &self.hosts[store]) {
                return self.reject(uid, pod, status);
            }
            self.note_start(uid, pod);
            self.sandboxes.insert(
                uid.to_owned(),
                Sandbox::new(pod, self.journal.len(), &self.hosts[store]),
            );
        }
        self.run(uid, store, pod)
    }

    fn run(&mut self, uid: &str, store: &str, pod: &Value) -> Next {
        let host = self.hosts.get_mut(store).unwrap();
        let sandbox = self.sandboxes.get_mut(uid).unwrap();
        if host.has_disk_pressure && !is_critical(pod) {
            sandbox.evict(host);
        }
        sandbox.advance(host);
        Next {
            write: report(pod, sandbox.status(pod, host)),
            look_again: sandbox.due(),
        }
    }

    fn reject(&mut self, uid: &str, pod: &Value, status: Value) -> Next {
        let due = *self
            .rejections
            .entry(uid.to_owned())
            .or_insert_with(|| Instant::now() + TIME_TO_REJECT);
        if Instant::now() < due {
            return Next {
                write: None,
                look_again: Some(due),
            };
        }
        Next {
            write: report(pod, status),
            look_again: None,
        }
    }

    fn note_start(&mut self, uid: &str, pod: &Value) {
        if !self.running.contains_key(uid) {
            let run = PodRun::begin(pod);
            self.journal.push(PodEvent::Start(run.clone()));
            self.running.insert(uid.to_owned(), run);
        }
    }

    fn stop(&mut self, uid: &str) {
        self.sandboxes.remove(uid);
        self.rejections.remove(uid);
        self.journal
            .extend(self.running.remove(uid).map(PodEvent::Stop));
    }
}

fn has_had_a_container(pod: &Value) -> bool {
    pod["status"]["containerStatuses"][0]["containerID"].is_string()
}

fn has_ended(pod: &Value) -> bool {
    matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed")
}

fn confirm_deletion(pod: &Value) -> Option<Call> {
    // A grace period of 0 means that this was done, and that only a finalizer holds the pod.
    if pod["metadata"]["deletionGracePeriodSeconds"] == 0 {
        return None;
    }
    let at_once =
        json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
    Some(Call::new("DELETE", &path(pod), Some(&at_once)))
}

fn report(pod: &Value, status: Value) -> Option<Call> {
    // The version keeps a write that was based on an old view from undoing a newer one.
    let metadata = json!({"resourceVersion": pod["metadata"]["resourceVersion"]});
    (!covers(&pod["status"], &status)).then(|| {
        Call::patch(
            STRATEGIC,
            &(path(pod) + "/status"),
            &json!({"metadata": metadata, "status": status}),
        )
    })
}

/// Whether `actual` already says all that `wanted` does.
fn covers(actual: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, wanted)| covers(&actual[key], wanted)),
        Value::Array(list) => list
            .iter()
            .all(|wanted| items(actual).iter().any(|actual| covers(actual, wanted))),
        _ => actual == wanted,
    }
}

fn path(pod: &Value) -> String {
    format!(
        "/api/v1/namespaces/{}/pods/{}",
        text(&pod["metadata"]["namespace"]),
        text(&pod["metadata"]["name"])
    )
}
