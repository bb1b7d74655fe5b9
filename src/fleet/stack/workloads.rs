//! The fields of the objects that run pods.

use serde_json::{Value, json};

use super::object::Object;
use super::resource::Category;
use crate::fleet::labels::Labels;
use crate::fleet::template::Template;
use crate::fleet::tree::{descend, object};

/// The record is the history.
const REVISIONS_KEPT: u32 = 2;
const CLAIM_POLICY: &str = "persistentVolumeClaimRetentionPolicy";

impl Category {
    /// Where an object of this kind has its pod template.
    pub fn template_path(self) -> &'static [&'static str] {
        match self {
            Self::CronJob => &["spec", "jobTemplate", "spec", "template"],
            _ => &["spec", "template"],
        }
    }
}

impl Object {
    pub fn pod(name: &str, template: &Template) -> Self {
        let mut pod = Self::from(json!(template));
        pod.0["apiVersion"] = "v1".into();
        pod.0["kind"] = "Pod".into();
        pod.set_name(name);
        pod
    }

    /// For a Pod.
    pub fn as_template(&self) -> Template {
        self.0.clone().into()
    }

    pub fn take_template(&mut self, category: Category) -> Option<Template> {
        let (key, parents) = category.template_path().split_last()?;
        if !category.has_pods() {
            return None;
        }
        let parent = object(descend(&mut self.0, parents));
        Some(parent.remove(*key).unwrap_or_default().into())
    }

    pub fn set_template(&mut self, category: Category, template: &Template) {
        *descend(&mut self.0, category.template_path()) = json!(template);
    }

    /// How many pods it runs at once.
    pub fn replicas(&self) -> u32 {
        let replicas: Option<u32> = self.read("/spec/replicas");
        replicas.or(self.read("/spec/parallelism")).unwrap_or(1)
    }

    pub fn min_ready_seconds(&self) -> i64 {
        self.read("/spec/minReadySeconds")
    }

    pub fn asks_to_recreate(&self) -> bool {
        self.0["spec"]["strategy"]["type"] == "Recreate"
    }

    /// Whether its own strategy starts a new pod before it stops an old one.
    pub fn surges(&self, category: Category) -> bool {
        let is_zero = |amount: &Value| *amount == 0 || *amount == "0%";
        let spec = &self.0["spec"];
        match category {
            Category::Deployment => {
                !self.asks_to_recreate() && !is_zero(&spec["strategy"]["rollingUpdate"]["maxSurge"])
            }
            Category::DaemonSet => {
                let surge = &spec["updateStrategy"]["rollingUpdate"]["maxSurge"];
                !surge.is_null() && !is_zero(surge)
            }
            _ => false,
        }
    }

    /// The field that keeps its controller from acting, if one does.
    pub fn stopped_by(&self, category: Category) -> Option<&'static str> {
        match category {
            Category::Deployment if self.read("/spec/paused") => Some("spec.paused"),
            Category::Job if self.read("/spec/suspend") => Some("spec.suspend"),
            _ => None,
        }
    }

    /// Has a StatefulSet or a DaemonSet replace all its pods by itself. Returns whether that is a change.
    pub fn update_every_pod(&mut self) -> bool {
        if self.0["spec"]["updateStrategy"]["type"] == "OnDelete" {
            self.remove("/spec", "updateStrategy");
            return true;
        }
        let partition = self.remove("/spec/updateStrategy/rollingUpdate", "partition");
        partition.is_some_and(|partition| partition != 0)
    }

    /// Keeps a StatefulSet from ever deleting its claims. Returns whether that is a change.
    pub fn retain_claims(&mut self) -> bool {
        let policy = self.remove("/spec", CLAIM_POLICY).unwrap_or_default();
        policy["whenDeleted"] == "Delete" || policy["whenScaled"] == "Delete"
    }

    /// Returns whether the Job had one.
    pub fn drop_time_to_live(&mut self) -> bool {
        self.remove("/spec", "ttlSecondsAfterFinished").is_some()
    }

    pub fn suspend(&mut self) {
        *descend(&mut self.0, &["spec", "suspend"]) = true.into();
    }

    /// Spells a Deployment's strategy out. A default that the server had filled in would be nobody's to remove, and
    /// would then forbid `Recreate`.
    pub fn settle_strategy(&mut self, must_stop_first: bool) {
        let spec = object(descend(&mut self.0, &["spec"]));
        spec.entry("revisionHistoryLimit")
            .or_insert(REVISIONS_KEPT.into());
        let strategy = descend(&mut self.0, &["spec", "strategy"]);
        if must_stop_first || strategy["type"] == "Recreate" {
            *strategy = json!({"type": "Recreate"});
            return;
        }
        *descend(strategy, &["type"]) = "RollingUpdate".into();
        for field in ["maxSurge", "maxUnavailable"] {
            let rolling = object(descend(strategy, &["rollingUpdate"]));
            rolling.entry(field).or_insert("25%".into());
        }
    }

    /// A StatefulSet's claims get these labels as it makes them.
    pub fn label_claim_templates(&mut self, labels: &Labels) {
        let templates = self.0.pointer_mut("/spec/volumeClaimTemplates");
        for template in templates
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            for (key, value) in labels.iter() {
                *descend(template, &["metadata", "labels", key]) = value.into();
            }
        }
    }
}
