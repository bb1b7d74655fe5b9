//! What can befall a simulated store, through no fault of its release.

use jiff::SignedDuration;

use super::containers::POWER_CUT;
use super::kubelet;
use super::stores::no_schedule;
use super::world::{Job, World};
use crate::fleet::needs::Footprint;
use crate::fleet::node::Pressure;
use crate::fleet::objects::Fingerprint;
use crate::fleet::pod::{Cause, ContainerState, Exit};
use crate::fleet::{Change, Event, Labels, Meta, Pod};
use crate::rollout::spec::names;

const DISK_PRESSURE: &str = "node.kubernetes.io/disk-pressure";

impl World {
    fn live_pods_on(&self, store: &str) -> Vec<Pod> {
        self.fleet
            .pods
            .iter()
            .filter(|pod| pod.is_live() && pod.is_on(store))
            .cloned()
            .collect()
    }

    /// The newest pod of a store's Deployment, found with no walk over all the pods.
    pub fn pod_of(&self, store: &str) -> Pod {
        let sets = &self.deployments[&names::deployment("pos", store)].sets;
        let uid = sets.iter().rev().find_map(|set| self.sets[set].pods.last());
        self.fleet.pods.get(uid.unwrap()).unwrap().clone()
    }

    /// Makes a tag crash on one store, or stop crashing there.
    pub fn set_crashing(&mut self, store: &str, tag: &str, crashing: bool) {
        let key = (store.to_owned(), tag.to_owned());
        if crashing {
            self.crashes.insert(key);
        } else {
            self.crashes.remove(&key);
        }
        self.wake_pods(store);
    }

    /// The store is back so soon that its node never stops being ready.
    pub fn cut_power(&mut self, store: &str) {
        let boot_id = self.serial();
        self.edit_node(store, |node| node.boot_id = boot_id.into());
        for mut pod in self.live_pods_on(store) {
            for container in &mut pod.containers {
                if container.state == ContainerState::Running {
                    container.state = ContainerState::Exited(POWER_CUT);
                }
            }
            pod.ready = false;
            pod.worked = false;
            pod.since = Some(self.time_on(store));
            let due = self.soon(Job::Tend(pod.meta.uid.clone()), 1000..6000);
            if let Some(state) = self.pods.get_mut(&pod.meta.uid) {
                state.due = due;
            }
            self.update_pod(pod);
        }
    }

    /// Under pressure the kubelet evicts every pod, and rejects each new one.
    pub fn set_disk_pressure(&mut self, store: &str, is_short: bool) {
        self.edit_node(store, |node| {
            node.pressure = is_short.then_some(Pressure::Disk);
            node.taints.retain(|taint| taint.key != DISK_PRESSURE);
            if is_short {
                node.taints.push(no_schedule(DISK_PRESSURE));
            }
        });
        if is_short {
            for mut pod in self.live_pods_on(store) {
                evict(&mut pod);
                self.update_pod(pod);
            }
        }
    }

    pub fn set_drained(&mut self, store: &str, is_drained: bool) {
        self.edit_node(store, |node| node.cordoned = is_drained);
        if is_drained {
            for pod in self.live_pods_on(store) {
                self.stop_pod(&pod.meta.uid);
            }
        }
    }

    /// The pod `others/squatter` takes all that the node has, or gives it back.
    pub fn set_squatter(&mut self, store: &str, is_there: bool) {
        let requests = self
            .fleet
            .nodes
            .get(store)
            .map(|node| node.allocatable.clone())
            .unwrap_or_default();
        let meta = self.new_meta("squatter", Labels::default());
        let pod = Pod {
            meta: Meta {
                namespace: "others".to_owned(),
                uid: format!("squatter-{store}"),
                ..meta
            },
            node: Some(store.into()),
            footprint: Footprint {
                requests,
                ..Footprint::default()
            }
            .into(),
            ..Pod::default()
        };
        let change = if is_there {
            Change::Put(pod)
        } else {
            Change::Gone(pod)
        };
        self.emit(Event::Neighbour(change));
        self.wake_pods(store);
    }

    /// While it is down it answers 503. A kubelet tries again some seconds after it is back.
    pub fn set_registry_down(&mut self, is_down: bool) {
        self.registry.is_down = is_down;
        if is_down {
            return;
        }
        let uids: Vec<String> = self.pods.keys().cloned().collect();
        for uid in uids {
            self.soon(Job::Tend(uid), 5000..15_000);
        }
    }

    pub fn push_again(&mut self, image: &str) {
        *self.registry.pushes.entry(image.to_owned()).or_default() += 1;
    }

    /// Sets how far a store's clock is ahead.
    pub fn set_clock_skew(&mut self, store: &str, skew: SignedDuration) {
        self.skews.insert(store.to_owned(), skew);
    }

    /// Another controller annotates a store's Deployment, which raises its generation.
    pub fn annotate(&mut self, rollout: &str, store: &str) {
        self.edit_deployment(&names::deployment(rollout, store), |deployment| {
            deployment.generation += 1;
            deployment.observed_generation += 1;
        });
    }

    /// Somebody changes a store's pod spec by hand. Its pod is left as it is.
    pub fn edit_by_hand(&mut self, rollout: &str, store: &str) {
        self.annotate(rollout, store);
        let pod_spec = Fingerprint::of(self.serial());
        self.edit_deployment(&names::deployment(rollout, store), |deployment| {
            deployment.pod_spec = pod_spec
        });
    }
}

/// Containers that run exit with 0 when they are told to stop. Their pod has then succeeded, and is not called evicted.
fn evict(pod: &mut Pod) {
    let mut containers = pod.containers.iter();
    let has_run = containers.any(|container| container.state == ContainerState::Running);
    let (reason, exit) = if has_run {
        ("TerminationByKubelet", Exit::new(0, "Completed"))
    } else {
        ("Evicted", Exit::new(137, "ContainerStatusUnknown"))
    };
    let message = "The node was low on resource: ephemeral-storage. ";
    kubelet::end(pod, Cause::new(reason, message));
    for container in &mut pod.containers {
        container.state = ContainerState::Exited(exit);
    }
}
