//! Stand-ins for every store's kubelet. No container runs: a word in an image's tag says how it would behave.
//!
//! | word | the container |
//! |---|---|
//! | `slow` | takes three seconds to be created; combines with the others |
//! | `nopull` | waits in ImagePullBackOff |
//! | `crash` | waits in CrashLoopBackOff, after exit code 1 and three restarts |
//! | `unready` | runs and never becomes ready |
//!
//! A container that never restarts, and whose command holds `no-such`, ends in StartError once its image is pulled.
//!
//! Each step compares a pod with what it should be, so a lost event or a failed write does no harm.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::api::{Api, Call, STRATEGIC, items, text};
use super::journal::{PodEvent, PodRun, images};
use super::pod_status::{Fate, Sandbox, covers, unreachable_status};

const SLOW_START: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(200);
const WORKERS: usize = 6;
const BOUND_PODS: &str = "/api/v1/pods?fieldSelector=spec.nodeName%21%3D";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Online,
    /// Cut off, but the cluster does not know yet.
    Silent,
    Offline,
    /// A real kubelet runs the store's pods, and they are only journalled here.
    Real,
}

#[derive(Clone)]
pub struct Kubelets {
    state: Arc<Mutex<State>>,
    api: Api,
}

/// Pods are known by uid throughout.
#[derive(Default)]
struct State {
    links: HashMap<String, Link>,
    /// By store and tag.
    fates: HashMap<(String, String), Fate>,
    pods: HashMap<String, Value>,
    running: HashMap<String, (PodRun, Sandbox)>,
    journal: Vec<PodEvent>,
    due: VecDeque<String>,
    /// The same, to look up.
    queued: HashSet<String>,
    busy: HashSet<String>,
    wake: Arc<Notify>,
}

impl Kubelets {
    pub fn start(api: &Api) -> Self {
        let kubelets = Self { state: Arc::default(), api: api.clone() };
        let watcher = kubelets.clone();
        api.runtime.spawn(async move {
            loop {
                watcher.watch().await;
                tokio::time::sleep(RETRY).await;
            }
        });
        for _ in 0..WORKERS {
            api.runtime.spawn(kubelets.clone().work());
        }
        kubelets
    }

    pub fn link(&self, store: &str) -> Option<Link> {
        self.state().links.get(store).copied()
    }

    /// `None` switches the store off for good.
    pub fn set_link(&self, store: &str, link: Option<Link>) {
        let mut state = self.state();
        match link {
            Some(link) => state.links.insert(store.to_owned(), link),
            None => state.links.remove(store),
        };
        state.revisit(store);
    }

    pub fn restart_containers(&self, store: &str) {
        let mut state = self.state();
        state.running.values_mut().filter(|(run, _)| run.store == store).for_each(|(_, sandbox)| sandbox.restart());
        state.revisit(store);
    }

    pub fn set_fate(&self, store: &str, tag: &str, fate: Fate) {
        assert!(self.link(store).is_some(), "there is no store `{store}`");
        let mut state = self.state();
        state.fates.insert((store.to_owned(), tag.to_owned()), fate);
        state.revisit(store);
    }

    pub fn journal(&self) -> Vec<PodEvent> {
        self.state().journal.clone()
    }

    pub fn running(&self) -> Vec<PodRun> {
        self.state().running.values().map(|(run, _)| run.clone()).collect()
    }

    pub fn store_of(&self, namespace: &str, name: &str) -> Option<String> {
        let is_it = |pod: &&Value| pod["metadata"]["namespace"] == namespace && pod["metadata"]["name"] == name;
        self.state().pods.values().find(is_it).map(|pod| text(&pod["spec"]["nodeName"]).to_owned())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Lists, then follows until anything goes wrong.
    async fn watch(&self) -> Option<()> {
        let list = self.api.send(Call::new("GET", BOUND_PODS, None)).await.ok()?;
        self.state().replace_pods(items(&list["items"]));
        let path = format!("{BOUND_PODS}&watch=true&resourceVersion={}", text(&list["metadata"]["resourceVersion"]));
        let mut lines = std::pin::pin!(self.api.stream(&path).await?.lines());
        loop {
            let mut event: Value = lines.next().await?.ok()?.parse().ok()?;
            let pod = event["object"].take();
            let uid = text(&pod["metadata"]["uid"]).to_owned();
            let mut state = self.state();
            match text(&event["type"]) {
                "ADDED" | "MODIFIED" => state.pods.insert(uid.clone(), pod),
                "DELETED" => state.pods.remove(&uid),
                _ => return None,
            };
            state.enqueue(uid);
        }
    }

    async fn work(self) {
        let wake = self.state().wake.clone();
        loop {
            let Some(uid) = self.state().claim() else {
                wake.notified().await;
                continue;
            };
            let (call, mut again) = self.state().step(&uid);
            if let Some(call) = call {
                match self.api.send(call).await {
                    Ok(_) => {}
                    // The pod has gone or been replaced, and the watch will say so.
                    Err(error) if matches!(error.code, 404 | 409) => {}
                    Err(error) => {
                        if (400..500).contains(&error.code) {
                            eprintln!("a stand-in kubelet was refused: {error}");
                        }
                        again = Some(RETRY);
                    }
                }
            }
            self.state().busy.remove(&uid);
            if let Some(delay) = again {
                let kubelets = self.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    kubelets.state().enqueue(uid);
                });
            }
        }
    }
}

impl State {
    fn enqueue(&mut self, uid: String) {
        if self.queued.insert(uid.clone()) {
            self.due.push_back(uid);
            self.wake.notify_one();
        }
    }

    /// One worker to a pod, so that its writes keep their order.
    fn claim(&mut self) -> Option<String> {
        let uid = self.due.remove(self.due.iter().position(|uid| !self.busy.contains(uid))?)?;
        self.queued.remove(&uid);
        self.busy.insert(uid.clone());
        Some(uid)
    }

    /// What runs comes first, so that an old pod stops before its successor starts.
    fn revisit(&mut self, store: &str) {
        let running = self.running.iter().filter(|(_, (run, _))| run.store == store).map(|(uid, _)| uid);
        let bound = self.pods.iter().filter(|(_, pod)| pod["spec"]["nodeName"] == store).map(|(uid, _)| uid);
        for uid in running.chain(bound).cloned().collect::<Vec<_>>() {
            self.enqueue(uid);
        }
    }

    fn replace_pods(&mut self, pods: &[Value]) {
        self.pods = pods.iter().map(|pod| (text(&pod["metadata"]["uid"]).to_owned(), pod.clone())).collect();
        for uid in self.running.keys().chain(self.pods.keys()).cloned().collect::<Vec<_>>() {
            self.enqueue(uid);
        }
    }

    /// Starts or stops the pod. Returns the write that reports it, and when to look again.
    fn step(&mut self, uid: &str) -> (Option<Call>, Option<Duration>) {
        let Self { pods, running, journal, links, fates, .. } = self;
        let pod = pods.get(uid);
        let store = match (pod, running.get(uid)) {
            (Some(pod), _) => text(&pod["spec"]["nodeName"]).to_owned(),
            (None, Some((run, _))) => run.store.clone(),
            (None, None) => return (None, None),
        };
        let link = links.get(&store).copied();
        match link {
            Some(Link::Real) => {
                let is_taken_on = |pod: &&Value| pod["status"]["startTime"].is_string();
                let has_ended = |pod: &&Value| matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed");
                match pod.filter(is_taken_on).filter(|pod| !has_ended(pod)) {
                    Some(pod) if !running.contains_key(uid) => {
                        let run = PodRun::begin(pod);
                        journal.push(PodEvent::Start(run.clone()));
                        running.insert(uid.to_owned(), (run, Sandbox::new(0)));
                    }
                    Some(_) => {}
                    None => journal.extend(running.remove(uid).map(|(run, _)| PodEvent::Stop(run))),
                }
                return (None, None);
            }
            Some(Link::Silent) => return (None, None),
            Some(Link::Offline) => return (pod.and_then(|pod| report(pod, unreachable_status(pod)?)), None),
            Some(Link::Online) | None => {}
        }

        let wanted = pod.filter(|pod| link.is_some() && pod["metadata"]["deletionTimestamp"].is_null());
        if running.get(uid).is_some_and(|(run, _)| wanted.is_none_or(|pod| images(pod) != run.images)) {
            journal.extend(running.remove(uid).map(|(run, _)| PodEvent::Stop(run)));
        }
        let Some(pod) = wanted else {
            // A grace period of 0 means that this was done, and that only a finalizer holds the pod.
            let pod = pod.filter(|pod| link.is_some() && pod["metadata"]["deletionGracePeriodSeconds"] != 0);
            let at_once = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}});
            return (pod.map(|pod| Call::new("DELETE", &path(pod), Some(&at_once))), None);
        };
        // A pod that has ended, as when a test evicts it through its status, stays ended.
        if matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed") {
            journal.extend(running.remove(uid).map(|(run, _)| PodEvent::Stop(run)));
            return (None, None);
        }

        let (run, sandbox) = running.entry(uid.to_owned()).or_insert_with(|| {
            let run = PodRun::begin(pod);
            journal.push(PodEvent::Start(run.clone()));
            (run, Sandbox::new(journal.len()))
        });
        let mut containers = items(&pod["spec"]["containers"]).iter().chain(items(&pod["spec"]["initContainers"]));
        let slow = containers.any(|container| tag(text(&container["image"])).contains("slow"));
        let creating = SLOW_START.checked_sub(run.started.elapsed()).filter(|_| slow);
        let status = sandbox.status(pod, &|image| {
            let tag = tag(image);
            if creating.is_some() && tag.contains("slow") {
                return Fate::Creating;
            }
            fates.get(&(store.clone(), tag.to_owned())).copied().unwrap_or_else(|| Fate::of_tag(tag))
        });
        (report(pod, status), creating)
    }
}

fn report(pod: &Value, status: Value) -> Option<Call> {
    // The version keeps a write that was based on an old view from undoing a newer one.
    let metadata = json!({"resourceVersion": pod["metadata"]["resourceVersion"]});
    (!covers(&pod["status"], &status))
        .then(|| Call::patch(STRATEGIC, &(path(pod) + "/status"), &json!({"metadata": metadata, "status": status})))
}

fn path(pod: &Value) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", text(&pod["metadata"]["namespace"]), text(&pod["metadata"]["name"]))
}

/// A registry's port and a digest hold colons too.
pub fn tag(image: &str) -> &str {
    let name = image.split('@').next().and_then(|name| name.rsplit('/').next()).unwrap_or(image);
    name.split_once(':').map_or("latest", |(_, tag)| tag)
}
