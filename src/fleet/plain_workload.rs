//! A Deployment, DaemonSet or other object that belongs to no rollout.
//!
//! It is kept whole, so that writing it back loses nothing.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::kind::Kind;
use super::labels::{self, Labels};
use super::objects::Meta;
use super::pod::Pod;
use super::selector::Selector;
use super::table::Keyed;
use super::template::{Fragment, Template};
use super::text;

/// How Argo CD, Flux and Helm mark what they manage: a part of a label's or an annotation's key.
const MANAGER_MARKS: [(&str, &str); 3] = [
    ("argocd.argoproj.io/", "Argo CD"),
    (".toolkit.fluxcd.io/", "Flux"),
    ("meta.helm.sh/", "Helm"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct PlainWorkload {
    pub kind: Kind,
    pub meta: Meta,
    tree: Value,
}

/// How a Deployment replaces its pods, for a given number of replicas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Recreate,
    Rolling { surge: usize, unavailable: usize },
}

impl Pace {
    pub const KILL_FIRST: Self = Self::Rolling {
        surge: 0,
        unavailable: 1,
    };
}

impl PlainWorkload {
    pub fn new(kind: Kind, meta: Meta, mut tree: Value) -> Self {
        if !tree.is_object() {
            tree = json!({});
        }
        for part in ["metadata", "spec"] {
            if !tree[part].is_object() {
                tree[part] = json!({});
            }
        }
        if matches!(kind, Kind::Deployment | Kind::DaemonSet) {
            // The items of a list come without these two fields.
            tree["apiVersion"] = json!("apps/v1");
            tree["kind"] = json!(format!("{kind:?}"));
        }
        // The server keeps its own managed fields when a write has none.
        if let Some(metadata) = tree["metadata"].as_object_mut() {
            metadata.remove("managedFields");
        }
        Self { kind, meta, tree }
    }

    /// Makes a workload that is yet to be created.
    pub fn blank(kind: Kind, meta: Meta) -> Self {
        let tree = json!({"metadata": {"name": meta.name, "labels": meta.labels}});
        Self::new(kind, meta, tree)
    }

    /// The whole object, to be written or to be read like a manifest.
    pub fn document(&self) -> &Value {
        &self.tree
    }

    pub fn spec(&self) -> Fragment {
        Fragment(self.tree["spec"].clone())
    }

    pub fn with_spec(mut self, Fragment(spec): &Fragment) -> Self {
        self.tree["spec"] = if spec.is_object() {
            spec.clone()
        } else {
            json!({})
        };
        self
    }

    pub fn generation(&self) -> i64 {
        self.read("/metadata/generation")
    }

    /// Whether its controller has seen its spec.
    pub fn is_observed(&self) -> bool {
        self.read::<i64>("/status/observedGeneration") >= self.generation()
    }

    /// Whether every pod is of its template.
    pub fn is_up_to_date(&self) -> bool {
        let (updated, all) = if self.kind == Kind::DaemonSet {
            (
                "/status/updatedNumberScheduled",
                "/status/currentNumberScheduled",
            )
        } else {
            ("/status/updatedReplicas", "/status/replicas")
        };
        self.is_observed() && self.read::<usize>(updated) >= self.read::<usize>(all)
    }

    /// Whether this object is an autoscaler with that target.
    pub fn scales(&self, kind: Kind, name: &str) -> bool {
        let target = &self.tree["spec"]["scaleTargetRef"];
        target["kind"] == format!("{kind:?}") && target["name"] == name
    }

    /// A selector cannot be changed, so one that is there stays.
    pub fn default_selector(&mut self, selector: &Selector) {
        if self.selector().is_empty() {
            self.tree["spec"]["selector"] = json!(selector);
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        if paused {
            self.tree["spec"]["paused"] = true.into();
        } else if let Some(spec) = self.tree["spec"].as_object_mut() {
            spec.remove("paused");
        }
    }

    pub fn set_on_delete(&mut self) {
        if self.tree["spec"]["updateStrategy"]["type"] != "OnDelete" {
            self.set_strategy(Fragment(json!({"type": "OnDelete"})));
        }
    }

    fn read<T: DeserializeOwned + Default>(&self, pointer: &str) -> T {
        self.tree
            .pointer(pointer)
            .and_then(|part| T::deserialize(part).ok())
            .unwrap_or_default()
    }

    /// Such as `deployment/web`.
    pub fn title(&self) -> String {
        format!("{:?}/", self.kind).to_lowercase() + &self.meta.name
    }

    pub fn selector(&self) -> Selector {
        self.read("/spec/selector")
    }

    pub fn template(&self) -> Template {
        self.read("/spec/template")
    }

    pub fn set_template(&mut self, template: &Template) {
        if self.template() != *template {
            self.tree["spec"]["template"] = json!(template);
        }
    }

    pub fn replicas(&self) -> usize {
        self.read::<Option<usize>>("/spec/replicas").unwrap_or(1)
    }

    pub fn set_replicas(&mut self, replicas: usize) {
        self.tree["spec"]["replicas"] = replicas.into();
    }

    pub fn keeps_no_history(&self) -> bool {
        self.kind == Kind::Deployment
            && self.read::<Option<usize>>("/spec/revisionHistoryLimit") == Some(0)
    }

    pub fn is_paused(&self) -> bool {
        self.read("/spec/paused")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.tree["metadata"]["annotations"][key].as_str()
    }

    /// Sets an annotation, or with no value removes it.
    pub fn annotate(&mut self, key: &str, value: Option<&str>) {
        if self.annotation(key) == value {
            return;
        }
        let mut annotations = self.annotations();
        match value {
            Some(value) => annotations.set(key, value),
            None => annotations.retain(|other| other != key),
        }
        self.tree["metadata"]["annotations"] = json!(annotations);
    }

    fn annotations(&self) -> Labels {
        self.read("/metadata/annotations")
    }

    fn strategy_key(&self) -> &'static str {
        if self.kind == Kind::DaemonSet {
            "updateStrategy"
        } else {
            "strategy"
        }
    }

    pub fn strategy(&self) -> Fragment {
        Fragment(self.tree["spec"][self.strategy_key()].clone())
    }

    pub fn set_strategy(&mut self, Fragment(strategy): Fragment) {
        let key = self.strategy_key();
        self.tree["spec"][key] = strategy;
    }

    pub fn set_kill_first(&mut self) {
        let rolling =
            json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}});
        self.set_strategy(Fragment(rolling));
    }

    /// Rounds as the Deployment controller does: the surge up, and the unavailable pods down.
    pub fn pace(&self) -> Pace {
        if self.read::<String>("/spec/strategy/type") == "Recreate" {
            return Pace::Recreate;
        }
        let surge = self.hundredths_of_a_pod("maxSurge").div_ceil(100);
        let unavailable = self.hundredths_of_a_pod("maxUnavailable") / 100;
        if surge == 0 && unavailable == 0 {
            return Pace::KILL_FIRST;
        }
        Pace::Rolling { surge, unavailable }
    }

    /// Reads a field of the rolling update, which is a count or a percentage, and 25% if it is absent.
    fn hundredths_of_a_pod(&self, field: &str) -> usize {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Amount {
            Count(usize),
            Percent(String),
        }
        match self.read(&format!("/spec/strategy/rollingUpdate/{field}")) {
            Some(Amount::Count(count)) => count * 100,
            Some(Amount::Percent(text)) => {
                text.trim_end_matches('%').parse().unwrap_or(0) * self.replicas()
            }
            None => 25 * self.replicas(),
        }
    }

    pub fn owns(&self, pod: &Pod) -> bool {
        let Some(owner) = &pod.meta.owner else {
            return false;
        };
        if pod.meta.namespace != self.meta.namespace {
            return false;
        }
        if self.kind != Kind::Deployment {
            return owner.uid == self.meta.uid;
        }
        let exists = !self.meta.uid.is_empty();
        exists && deployment_of(pod) == Some(&self.meta.name)
    }

    /// The tool that would undo a change made here.
    pub fn manager(&self) -> Option<&'static str> {
        let annotations = self.annotations();
        for (mark, tool) in MANAGER_MARKS {
            let mut pairs = self.meta.labels.iter().chain(annotations.iter());
            if pairs.any(|(key, _)| key.contains(mark)) {
                return Some(tool);
            }
        }
        match self.meta.labels.get("app.kubernetes.io/managed-by") {
            Some("Helm") => Some("Helm"),
            _ => None,
        }
    }

    /// This fresher copy of `before`, with what `after` changes in its spec and annotations.
    pub fn with_changes(mut self, before: &Self, after: &Self) -> Self {
        self.tree["spec"] = after.tree["spec"].clone();
        let old = before.annotations();
        let new = after.annotations();
        for (key, _) in old.iter().chain(new.iter()) {
            if old.get(key) != new.get(key) {
                self.annotate(key, new.get(key));
            }
        }
        self
    }

    /// How the spec differs in `next`.
    pub fn diff(&self, next: &Self) -> Vec<String> {
        text::diff(&self.spec_as_yaml(), &next.spec_as_yaml())
    }

    fn spec_as_yaml(&self) -> String {
        let mut spec = self.tree["spec"].clone();
        spec["template"] = json!(self.template());
        text::yaml(&spec)
    }
}

/// A ReplicaSet is named `DEPLOYMENT-HASH`, so a pod's Deployment is known without listing the ReplicaSets.
fn deployment_of(pod: &Pod) -> Option<&str> {
    let replica_set = &pod.meta.owner.as_ref()?.name;
    let hash = pod.meta.labels.get(labels::TEMPLATE_HASH)?;
    replica_set.strip_suffix(hash)?.strip_suffix('-')
}

impl Keyed for PlainWorkload {
    fn key(&self) -> &str {
        &self.meta.name
    }
}
