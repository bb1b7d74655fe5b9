//! An ordinary Deployment, which `place` changes and the real controllers run.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::app::wait_for_eq;
use super::{App, Call, NAMESPACE, Outcome, deployment};
use crate::{Cluster, wait_for, zone_of};

pub struct Placed<'a> {
    pub app: App<'a>,
}

impl<'a> Placed<'a> {
    /// Returns once every replica runs. `pod` is more fields for the pod, in YAML's flow style.
    #[track_caller]
    pub fn new(cluster: &'a Cluster, name: &'a str, replicas: usize, pod: &str) -> Self {
        let app = App::new(cluster, name);
        let manifest = deployment(name, "", pod)
            .replace("\nspec:\n", &format!("\nspec:\n  replicas: {replicas}\n"));
        cluster.apply(NAMESPACE, &manifest);
        let placed = Self { app };
        placed.settle();
        placed
    }

    /// `place --undo` becomes `rollwave place deployment/NAME --undo -n retail`.
    pub fn call(&self, words: &str) -> Call {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        self.app
            .bare(&format!("{verb} deployment/{} {rest}", self.app.name))
    }

    /// Returns once the update has finished.
    #[track_caller]
    pub fn place(&self, flags: &str) -> Outcome {
        let outcome = self.call(&format!("place {flags}")).ok();
        self.settle();
        outcome
    }

    #[track_caller]
    pub fn preview(&self, flags: &str) -> Value {
        self.call(&format!("preview {flags} -o json")).ok().json()
    }

    pub fn live(&self) -> Value {
        self.app
            .cluster
            .get("deployments", NAMESPACE, self.app.name)
            .unwrap()
    }

    pub fn generation(&self) -> u64 {
        self.live()["metadata"]["generation"].as_u64().unwrap()
    }

    pub fn patch(&self, spec: Value) {
        self.app.cluster.patch_strategic(
            "deployments",
            NAMESPACE,
            self.app.name,
            &json!({"spec": spec}),
        );
    }

    /// As `kubectl set image`.
    pub fn set_image(&self, tag: impl std::fmt::Display) {
        let container = json!({"name": "app", "image": format!("{}:{tag}", self.app.name)});
        self.patch(json!({"template": {"spec": {"containers": [container]}}}));
    }

    pub fn pods(&self) -> Vec<Value> {
        self.app
            .cluster
            .list("pods", NAMESPACE, &format!("app={}", self.app.name))
    }

    /// Waits until every replica is of the newest template and available, and no other pod is left.
    #[track_caller]
    pub fn settle(&self) {
        wait_for(
            &format!("the update of {} to finish", self.app.name),
            || {
                let live = self.live();
                let (status, replicas) = (&live["status"], &live["spec"]["replicas"]);
                status["observedGeneration"] == live["metadata"]["generation"]
                    && ["replicas", "updatedReplicas", "availableReplicas"]
                        .iter()
                        .all(|count| status[count] == *replicas)
                    && *replicas == self.pods().len()
            },
        );
    }

    /// Waits for this many pods that have a node, and this many that the scheduler has refused.
    #[track_caller]
    pub fn wait_for_pods(&self, bound: usize, pending: usize) {
        wait_for_eq(&format!("{bound} running, {pending} pending"), || {
            let refused =
                |pod: &&Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
            format!(
                "{} running, {} pending",
                self.app.running().len(),
                self.pods().iter().filter(refused).count()
            )
        });
    }

    /// How many pods each node has, nodes with none aside.
    pub fn per_node(&self) -> Vec<usize> {
        let mut counts = BTreeMap::new();
        self.app
            .running()
            .into_iter()
            .for_each(|run| *counts.entry(run.store).or_default() += 1);
        counts.into_values().collect()
    }

    /// The zone of each ready pod.
    pub fn ready_zones(&self) -> Vec<&'static str> {
        let is_ready = |pod: &&Value| {
            let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
            conditions
                .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
        };
        let zone = |pod: &Value| {
            zone_of(
                pod["spec"]["nodeName"].as_str().unwrap()["store-".len()..]
                    .parse()
                    .unwrap(),
            )
        };
        self.pods().iter().filter(is_ready).map(zone).collect()
    }

    pub fn zones(&self) -> BTreeSet<&'static str> {
        self.ready_zones().into_iter().collect()
    }

    pub fn remove(self) {
        self.app
            .cluster
            .delete("deployments", NAMESPACE, self.app.name);
        wait_for("its pods to go", || self.pods().is_empty());
    }
}
