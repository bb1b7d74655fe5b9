//! Stand-ins for every store's kubelet. No container runs: a word in an image's tag says [how it would
//! behave](super::registry::Fate), and `slow` makes it take three seconds to be created.
//!
//! They report what real kubelets do, which [`super::conformance`] checks on both. A container that is meant to
//! finish does so at once, in StartError if it never restarts and its command holds `no-such`.
//!
//! Each step compares a pod with what it should be, so a lost event or a failed write does no harm.

mod container;
mod host;
mod image;
mod pods;
mod rejection;
mod sandbox;

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use futures::{AsyncBufReadExt, StreamExt};
use serde_json::Value;
use tokio::sync::Notify;

pub use self::host::{Host, Link};
pub use self::image::Image;
use self::pods::{Next, Pods};
pub use self::sandbox::Sandbox;
use super::api::{Api, Call, items, text};
use super::journal::{PodEvent, PodRun};
use super::registry::Registry;

const RETRY: Duration = Duration::from_millis(200);
const WORKERS: usize = 6;
const BOUND_PODS: &str = "/api/v1/pods?fieldSelector=spec.nodeName%21%3D";

#[derive(Clone)]
pub struct Kubelets {
    state: Arc<Mutex<State>>,
    api: Api,
    registry: Registry,
}

/// The pods, and the uids of those that need a look.
#[derive(Default)]
struct State {
    pods: Pods,
    due: VecDeque<String>,
    /// The same, to look up.
    queued: HashSet<String>,
    busy: HashSet<String>,
    /// The looks that are planned for later, so that none is planned twice.
    alarms: HashSet<(String, Instant)>,
    wake: Arc<Notify>,
}

impl Kubelets {
    pub fn start(api: &Api, registry: &Registry) -> Self {
        let kubelets = Self {
            state: Arc::default(),
            api: api.clone(),
            registry: registry.clone(),
        };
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
        self.state().pods.hosts.get(store).map(|host| host.link)
    }

    /// `None` switches the store off for good.
    pub fn set_link(&self, store: &str, link: Option<Link>) {
        let mut state = self.state();
        let hosts = &mut state.pods.hosts;
        match link {
            Some(link) => {
                hosts
                    .entry(store.to_owned())
                    .or_insert_with(|| Host::new(link, self.registry.clone()))
                    .link = link;
            }
            None => drop(hosts.remove(store)),
        }
        state.revisit(store);
    }

    pub fn change_host(&self, store: &str, change: impl FnOnce(&mut Host)) {
        assert!(self.link(store).is_some(), "there is no store `{store}`");
        let mut state = self.state();
        change(state.pods.hosts.get_mut(store).unwrap());
        state.revisit(store);
    }

    /// Changes each pod that runs on a store.
    pub fn change_pods(&self, store: &str, change: impl Fn(&mut Sandbox, &Host)) {
        let mut state = self.state();
        state.pods.change_sandboxes(store, change);
        state.revisit(store);
    }

    /// The time by the store's own clock.
    pub fn time_on(&self, store: &str) -> String {
        self.state().pods.hosts[store].now()
    }

    pub fn journal(&self) -> Vec<PodEvent> {
        self.state().pods.journal.clone()
    }

    pub fn running(&self) -> Vec<PodRun> {
        self.state().pods.running.values().cloned().collect()
    }

    pub fn store_of(&self, namespace: &str, name: &str) -> Option<String> {
        let is_it = |pod: &&Value| {
            pod["metadata"]["namespace"] == namespace && pod["metadata"]["name"] == name
        };
        self.state()
            .pods
            .bound
            .values()
            .find(is_it)
            .map(|pod| text(&pod["spec"]["nodeName"]).to_owned())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Lists, then follows until anything goes wrong.
    async fn watch(&self) -> Option<()> {
        let list = self
            .api
            .send(Call::new("GET", BOUND_PODS, None))
            .await
            .ok()?;
        self.state().replace_pods(items(&list["items"]));
        let path = format!(
            "{BOUND_PODS}&watch=true&resourceVersion={}",
            text(&list["metadata"]["resourceVersion"])
        );
        let mut lines = std::pin::pin!(self.api.stream(&path).await?.lines());
        loop {
            let mut event: Value = lines.next().await?.ok()?.parse().ok()?;
            let pod = event["object"].take();
            let uid = text(&pod["metadata"]["uid"]).to_owned();
            let mut state = self.state();
            match text(&event["type"]) {
                "ADDED" | "MODIFIED" => state.pods.bound.insert(uid.clone(), pod),
                "DELETED" => state.pods.bound.remove(&uid),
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
            let Next {
                write,
                mut look_again,
            } = self.state().pods.step(&uid);
            if let Some(call) = write {
                match self.api.send(call).await {
                    Ok(_) => {}
                    // The pod has gone or been replaced, and the watch will say so.
                    Err(error) if matches!(error.code, 404 | 409) => {}
                    Err(error) => {
                        if (400..500).contains(&error.code) {
                            eprintln!("a stand-in kubelet was refused: {error}");
                        }
                        look_again = Some(Instant::now() + RETRY);
                    }
                }
            }
            self.state().busy.remove(&uid);
            if let Some(at) = look_again {
                self.set_alarm(uid, at);
            }
        }
    }

    fn set_alarm(&self, uid: String, at: Instant) {
        let alarm = (uid, at);
        if !self.state().alarms.insert(alarm.clone()) {
            return;
        }
        let kubelets = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep_until(at.into()).await;
            let mut state = kubelets.state();
            state.alarms.remove(&alarm);
            state.enqueue(alarm.0);
        });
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
        let uid = self
            .due
            .remove(self.due.iter().position(|uid| !self.busy.contains(uid))?)?;
        self.queued.remove(&uid);
        self.busy.insert(uid.clone());
        Some(uid)
    }

    /// What runs comes first, so that an old pod stops before its successor starts.
    fn revisit(&mut self, store: &str) {
        let running = self
            .pods
            .running
            .iter()
            .filter(|(_, run)| run.store == store)
            .map(|(uid, _)| uid);
        let bound = self
            .pods
            .bound
            .iter()
            .filter(|(_, pod)| pod["spec"]["nodeName"] == store)
            .map(|(uid, _)| uid);
        for uid in running.chain(bound).cloned().collect::<Vec<_>>() {
            self.enqueue(uid);
        }
    }

    fn replace_pods(&mut self, pods: &[Value]) {
        self.pods.bound = pods
            .iter()
            .map(|pod| (text(&pod["metadata"]["uid"]).to_owned(), pod.clone()))
            .collect();
        for uid in self
            .pods
            .running
            .keys()
            .chain(self.pods.bound.keys())
            .cloned()
            .collect::<Vec<_>>()
        {
            self.enqueue(uid);
        }
    }
}
