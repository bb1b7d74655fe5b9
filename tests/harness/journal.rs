//! What really ran where, as the kubelets saw it.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;

use super::api::{items, text};
use super::cluster::Cluster;

#[derive(Clone, Debug)]
pub enum PodEvent {
    /// The kubelet took the pod on, whether or not its images then pull or run.
    Start(PodRun),
    Stop(PodRun),
}

#[derive(Clone, Debug)]
pub struct PodRun {
    pub store: String,
    pub namespace: String,
    pub pod: String,
    pub uid: String,
    /// Of the containers, init containers aside.
    pub images: Vec<String>,
    /// As the first container sees it, after `$(NAME)` is expanded. Values from ConfigMaps and Secrets are left out.
    pub env: BTreeMap<String, String>,
    pub started: Instant,
    /// It is there only to fetch images.
    pub pull: bool,
}

impl PodRun {
    pub(super) fn begin(pod: &Value) -> Self {
        let mut env = BTreeMap::new();
        for variable in items(&pod["spec"]["containers"][0]["env"]) {
            let value = match (
                &variable["valueFrom"],
                variable["valueFrom"]["fieldRef"]["fieldPath"].as_str(),
            ) {
                (Value::Null, _) => Some(expand(text(&variable["value"]), &env)),
                (_, Some(field)) => pod
                    .pointer(&format!("/{}", field.replace('.', "/")))
                    .map(|value| text(value).to_owned()),
                _ => None,
            };
            env.extend(value.map(|value| (text(&variable["name"]).to_owned(), value)));
        }
        Self {
            store: text(&pod["spec"]["nodeName"]).to_owned(),
            namespace: text(&pod["metadata"]["namespace"]).to_owned(),
            pod: text(&pod["metadata"]["name"]).to_owned(),
            uid: text(&pod["metadata"]["uid"]).to_owned(),
            images: images(pod),
            env,
            started: Instant::now(),
            pull: pod["metadata"]["labels"]["rollwave.dev/pull"].is_string(),
        }
    }
}

pub fn images(pod: &Value) -> Vec<String> {
    items(&pod["spec"]["containers"])
        .iter()
        .map(|container| text(&container["image"]).to_owned())
        .collect()
}

/// The kubelet's rule: `$$` is `$`, and `$(NAME)` is an earlier variable, or stays if there is none.
fn expand(mut rest: &str, env: &BTreeMap<String, String>) -> String {
    let mut expanded = String::new();
    while let Some((before, after)) = rest.split_once('$') {
        expanded += before;
        if let Some((name, after)) = after
            .strip_prefix('(')
            .and_then(|inside| inside.split_once(')'))
        {
            expanded += &env
                .get(name)
                .cloned()
                .unwrap_or_else(|| format!("$({name})"));
            rest = after;
        } else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    expanded + rest
}

impl Cluster {
    /// Every start and stop so far, in order. Pods that only fetch images are in [`Self::pulls`] alone.
    pub fn journal(&self) -> Vec<PodEvent> {
        let mut journal = self.kubelets.journal();
        journal.retain(|(PodEvent::Start(run) | PodEvent::Stop(run))| !run.pull);
        journal
    }

    /// Every pod that was ever started to fetch images, in order.
    pub fn pulls(&self) -> Vec<PodRun> {
        let start = |event| {
            if let PodEvent::Start(run) = event {
                Some(run)
            } else {
                None
            }
        };
        self.kubelets
            .journal()
            .into_iter()
            .filter_map(start)
            .filter(|run| run.pull)
            .collect()
    }

    /// Every pod that was ever started, in order.
    pub fn started(&self) -> Vec<PodRun> {
        let start = |event| {
            if let PodEvent::Start(run) = event {
                Some(run)
            } else {
                None
            }
        };
        self.journal().into_iter().filter_map(start).collect()
    }

    /// The pods started and not yet stopped, by store. An offline store keeps running what the cluster has deleted.
    pub fn running(&self) -> Vec<PodRun> {
        let mut running = self.kubelets.running();
        running.retain(|run| !run.pull);
        running.sort_by(|a, b| (&a.store, a.started).cmp(&(&b.store, b.started)));
        running
    }
}
