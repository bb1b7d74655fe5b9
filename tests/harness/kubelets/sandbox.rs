//! A pod's containers together, and its status in the shape and the words of a real kubelet.

use std::time::Instant;

use serde_json::{Value, json};

use super::super::api::{items, now, text};
use super::container::{Container, Duty};
use super::host::Host;
use super::image::Image;

const LOW_ON_DISK: &str = "The node was low on resource: ephemeral-storage. Threshold quantity: 13421773, available: 6Mi. ";

/// What a kubelet remembers of a pod between reports.
pub struct Sandbox {
    ip: String,
    since: String,
    inits: Vec<Slot>,
    mains: Vec<Slot>,
    is_evicted: bool,
}

struct Slot {
    spec: Value,
    duty: Duty,
    container: Container,
}

impl Slot {
    /// Whether the containers after this init container may start.
    fn lets_others_start(&self) -> bool {
        match self.duty {
            Duty::KeepRunning => self.container.has_run(),
            Duty::FinishOrRetry | Duty::FinishOnce => self.container.final_code() == Some(0),
        }
    }
}

impl Sandbox {
    pub fn new(pod: &Value, serial: usize, host: &Host) -> Self {
        let (init_duty, main_duty) = match text(&pod["spec"]["restartPolicy"]) {
            "Never" => (Duty::FinishOnce, Duty::FinishOnce),
            "OnFailure" => (Duty::FinishOrRetry, Duty::FinishOrRetry),
            _ => (Duty::FinishOrRetry, Duty::KeepRunning),
        };
        let slots = |list: &str, usual: Duty| {
            let slot = |spec: &Value| {
                let is_sidecar = spec["restartPolicy"] == "Always";
                let duty = if is_sidecar { Duty::KeepRunning } else { usual };
                Slot {
                    spec: spec.clone(),
                    duty,
                    container: Container::default(),
                }
            };
            items(&pod["spec"][list]).iter().map(slot).collect()
        };
        let [_, a, b, c] = (serial as u32).to_be_bytes();
        Self {
            ip: format!("10.{a}.{b}.{c}"),
            since: host.now(),
            inits: slots("initContainers", init_duty),
            mains: slots("containers", main_duty),
            is_evicted: false,
        }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.inits.iter().chain(&self.mains)
    }

    fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.inits.iter_mut().chain(&mut self.mains)
    }

    pub fn advance(&mut self, host: &mut Host) {
        if self.is_evicted {
            return;
        }
        for init in &mut self.inits {
            init.container.advance(&init.spec, init.duty, host);
            if !init.lets_others_start() {
                return;
            }
        }
        for main in &mut self.mains {
            main.container.advance(&main.spec, main.duty, host);
        }
    }

    /// When `advance` next has something to do.
    pub fn due(&self) -> Option<Instant> {
        let dues = self.slots().filter_map(|slot| slot.container.due);
        dues.min().filter(|_| !self.is_evicted)
    }

    pub fn is_stalled(&self) -> bool {
        self.slots().any(|slot| slot.container.is_stalled())
    }

    pub fn retry_now(&mut self, tag: &str) {
        let of_the_tag = self
            .slots_mut()
            .filter(|slot| Image::parse(text(&slot.spec["image"])).tag == tag);
        of_the_tag.for_each(|slot| slot.container.retry_now());
    }

    pub fn restart_unseen(&mut self, host: &Host) {
        self.slots_mut()
            .for_each(|slot| slot.container.restart_unseen(host));
    }

    pub fn lose_power(&mut self, host: &Host) {
        self.slots_mut()
            .for_each(|slot| slot.container.lose_power(slot.duty, host));
        self.inits
            .iter_mut()
            .for_each(|init| init.container.run_again());
    }

    pub fn evict(&mut self, host: &Host) {
        self.is_evicted = true;
        self.slots_mut().for_each(|slot| slot.container.stop(host));
    }

    fn phase(&self) -> &'static str {
        let has_failed = |slot: &Slot| slot.container.final_code().is_some_and(|code| code != 0);
        if self
            .mains
            .iter()
            .all(|main| main.container.final_code() == Some(0))
        {
            return "Succeeded";
        }
        let have_all_ended = self
            .mains
            .iter()
            .all(|main| main.container.final_code().is_some());
        if have_all_ended || self.is_evicted || self.inits.iter().any(has_failed) {
            return "Failed";
        }
        if self.mains.iter().all(|main| main.container.has_run()) {
            "Running"
        } else {
            "Pending"
        }
    }

    /// A strategic merge patch for the status.
    pub fn status(&self, pod: &Value, host: &Host) -> Value {
        let init_status = |init: &Slot| {
            let mut status = init.container.status(pod, &init.spec);
            if init.container.final_code() == Some(0) {
                status["ready"] = true.into();
            }
            status
        };
        let inits: Vec<_> = self.inits.iter().map(init_status).collect();
        let mains: Vec<_> = self
            .mains
            .iter()
            .map(|main| main.container.status(pod, &main.spec))
            .collect();
        let phase = self.phase();

        let is_initialized = self.inits.iter().all(Slot::lets_others_start);
        let not_initialized =
            unready(&inits, "ContainersNotInitialized", "incomplete").filter(|_| !is_initialized);
        let not_ready = match phase {
            "Succeeded" => Some(Objection {
                reason: "PodCompleted",
                message: None,
            }),
            "Failed" => Some(Objection {
                reason: "PodFailed",
                message: None,
            }),
            _ => unready(
                &[&inits[..], &mains].concat(),
                "ContainersNotReady",
                "unready",
            ),
        };
        let mut conditions = vec![
            condition(pod, host, "PodReadyToStartContainers", None),
            condition(pod, host, "Initialized", not_initialized.as_ref()),
            condition(pod, host, "Ready", not_ready.as_ref()),
            condition(pod, host, "ContainersReady", not_ready.as_ref()),
        ];
        if self.is_evicted {
            let mut disruption = condition(pod, host, "DisruptionTarget", None);
            disruption["reason"] = "TerminationByKubelet".into();
            disruption["message"] = LOW_ON_DISK.into();
            conditions.push(disruption);
        }
        // An evicted pod whose containers exited with 0 has succeeded, and only that condition tells why.
        let has_reason = self.is_evicted && phase == "Failed";
        json!({
            "phase": phase,
            "reason": has_reason.then_some("Evicted"),
            "message": has_reason.then_some(LOW_ON_DISK),
            "startTime": self.since,
            "podIP": self.ip,
            "podIPs": [{"ip": self.ip}],
            "conditions": conditions,
            "initContainerStatuses": (!inits.is_empty()).then_some(inits),
            "containerStatuses": mains,
        })
    }
}

/// Why a condition is false.
struct Objection {
    reason: &'static str,
    message: Option<String>,
}

fn unready(statuses: &[Value], reason: &'static str, word: &str) -> Option<Objection> {
    let unready = statuses.iter().filter(|status| status["ready"] == false);
    let names: Vec<_> = unready.map(|status| text(&status["name"])).collect();
    let message = format!("containers with {word} status: [{}]", names.join(" "));
    (!names.is_empty()).then_some(Objection {
        reason,
        message: Some(message),
    })
}

fn condition(pod: &Value, host: &Host, kind: &str, against: Option<&Objection>) -> Value {
    let status = if against.is_none() { "True" } else { "False" };
    // `minReadySeconds` counts from this time, so it moves only with the status.
    let unchanged = current(pod, kind).filter(|condition| condition["status"] == status);
    let since = unchanged.map_or_else(
        || host.now().into(),
        |condition| condition["lastTransitionTime"].clone(),
    );
    let reason = against.map(|against| against.reason);
    let message = against.and_then(|against| against.message.as_deref());
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": since})
}

/// What the node controller does to the pods of a silent node: `Ready` turns false, and the rest goes stale. The real
/// one does that only when it has timed the node out itself.
pub fn unreachable_status(pod: &Value) -> Option<Value> {
    (current(pod, "Ready")?["status"] == "True")
        .then(|| json!({"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": now()}]}))
}

fn current<'a>(pod: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&pod["status"]["conditions"])
        .iter()
        .find(|condition| condition["type"] == kind)
}
