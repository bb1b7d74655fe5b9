//! A workload that is not rollwave's own. It is kept whole, so that writing it back loses nothing.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::table::Keyed;
use super::template::Fragment;
use super::write::Kind;
use super::{Labels, Meta, Pod, Selector, Template, labels, text};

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
        tree = if tree.is_object() { tree } else { json!({}) };
        for part in ["metadata", "spec"] {
            if !tree[part].is_object() {
                tree[part] = json!({});
            }
        }
        if matches!(kind, Kind::Deployment | Kind::DaemonSet) {
            // The items of a list have neither.
            (tree["apiVersion"], tree["kind"]) = (json!("apps/v1"), json!(format!("{kind:?}")));
        }
        // The server keeps its own when a write has none.
        tree["metadata"]
            .as_object_mut()
            .map(|metadata| metadata.remove("managedFields"));
        Self { kind, meta, tree }
    }

    /// One that is yet to be created.
    pub fn blank(kind: Kind, meta: Meta) -> Self {
        let tree = json!({"metadata": {"name": meta.name, "labels": meta.labels}});
        Self::new(kind, meta, tree)
    }

    /// For a write, or to be read like a manifest.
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
        let counts = if self.kind == Kind::DaemonSet {
            ["updatedNumberScheduled", "currentNumberScheduled"]
        } else {
            ["updatedReplicas", "replicas"]
        };
        let [updated, all] = counts.map(|count| self.read::<usize>(&format!("/status/{count}")));
        self.is_observed() && updated >= all
    }

    /// For an autoscaler.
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
        self.tree["spec"].as_object_mut().map(|spec| {
            if paused {
                spec.insert("paused".into(), true.into())
            } else {
                spec.remove("paused")
            }
        });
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

    pub fn annotate(&mut self, key: &str, value: Option<&str>) {
        let mut annotations: Labels = self.read("/metadata/annotations");
        annotations.retain(|old| old != key);
        value
            .into_iter()
            .for_each(|value| annotations.set(key, value));
        if self.annotation(key) != value {
            self.tree["metadata"]["annotations"] = json!(annotations);
        }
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

    pub fn pace(&self) -> Pace {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Amount {
            Count(usize),
            Percent(String),
        }
        let hundredths =
            |field: &str| match self.read(&format!("/spec/strategy/rollingUpdate/{field}")) {
                Some(Amount::Count(count)) => count * 100,
                Some(Amount::Percent(text)) => {
                    text.trim_end_matches('%').parse().unwrap_or(0) * self.replicas()
                }
                None => 25 * self.replicas(),
            };
        match (
            hundredths("maxSurge").div_ceil(100),
            hundredths("maxUnavailable") / 100,
        ) {
            _ if self.read::<String>("/spec/strategy/type") == "Recreate" => Pace::Recreate,
            (0, 0) => Pace::KILL_FIRST,
            (surge, unavailable) => Pace::Rolling { surge, unavailable },
        }
    }

    pub fn owns(&self, pod: &Pod) -> bool {
        let Some(owner) = pod
            .meta
            .owner
            .as_ref()
            .filter(|_| pod.meta.namespace == self.meta.namespace)
        else {
            return false;
        };
        // A Deployment's ReplicaSet is named after it and the hash, which is how pods are known without listing those.
        let stem = || {
            owner
                .name
                .strip_suffix(pod.meta.labels.get(labels::TEMPLATE_HASH)?)?
                .strip_suffix('-')
        };
        match self.kind {
            Kind::Deployment => !self.meta.uid.is_empty() && stem() == Some(&self.meta.name),
            _ => owner.uid == self.meta.uid,
        }
    }

    /// The tool that would undo a change made here.
    pub fn manager(&self) -> Option<&'static str> {
        let annotations: Labels = self.read("/metadata/annotations");
        let marks = [
            ("argocd.argoproj.io/", "Argo CD"),
            (".toolkit.fluxcd.io/", "Flux"),
            ("meta.helm.sh/", "Helm"),
        ];
        let has = |mark: &str| {
            self.meta
                .labels
                .iter()
                .chain(annotations.iter())
                .any(|(key, _)| key.contains(mark))
        };
        let helm = self.meta.labels.get("app.kubernetes.io/managed-by") == Some("Helm");
        marks
            .into_iter()
            .find(|(mark, _)| has(mark))
            .map(|(_, tool)| tool)
            .or(helm.then_some("Helm"))
    }

    /// This fresher copy of `before`, with what `after` changes in its spec and annotations.
    pub fn with_changes(mut self, before: &Self, after: &Self) -> Self {
        self.tree["spec"] = after.tree["spec"].clone();
        let [old, new] =
            [before, after].map(|workload| workload.read::<Labels>("/metadata/annotations"));
        for (key, _) in old
            .iter()
            .chain(new.iter())
            .filter(|(key, _)| old.get(key) != new.get(key))
        {
            self.annotate(key, new.get(key));
        }
        self
    }

    /// How the spec differs in `next`.
    pub fn diff(&self, next: &Self) -> Vec<String> {
        let [old, new] = [self, next].map(|workload| {
            let mut spec = workload.tree["spec"].clone();
            spec["template"] = json!(workload.template());
            text::yaml(&spec)
        });
        text::diff(&old, &new)
    }
}

impl Keyed for PlainWorkload {
    fn key(&self) -> &str {
        &self.meta.name
    }
}
