//! The application that a release stages, before any store's details are filled in.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::configs::Config;
use super::placeholder::{self, Detail, Piece};
use crate::fleet::Template;
use crate::fleet::labels::{self, Labels};
use crate::fleet::node::{Effect, NOT_READY, UNREACHABLE};
use crate::fleet::surroundings::system_priority;
use crate::fleet::template::FieldError;

/// What controllers and kubectl leave on a live object, and a copy must not inherit.
const LEFT_BY_TOOLS: [&str; 8] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "pod-template-",
    "controller-revision-hash",
    "rollwave.dev/",
    "meta.helm.sh/",
    "argocd.argoproj.io/tracking-id",
];

/// The taints of a node whose kubelet evicts pods and turns new ones away.
pub const PRESSURE_TAINTS: [&str; 3] = [
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Deployment,
    DaemonSet,
    Pod,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Workload {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub annotations: Labels,
    pub min_ready_seconds: i64,
    pub asks_kill_first: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub configs: Vec<Config>,
    pub template: Template,
}

/// The parts of a Deployment, a DaemonSet or a Pod that carry over.
#[derive(Deserialize)]
struct Manifest {
    kind: Kind,
    #[serde(default)]
    metadata: ManifestMeta,
    #[serde(default)]
    spec: ManifestSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ManifestMeta {
    labels: Option<BTreeMap<String, Option<String>>>,
    annotations: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ManifestSpec {
    replicas: Option<usize>,
    min_ready_seconds: Option<i64>,
    #[serde(alias = "updateStrategy")]
    strategy: Option<ManifestStrategy>,
    template: Template,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ManifestStrategy {
    #[serde(rename = "type")]
    kind: Option<String>,
    rolling_update: Option<Rolling>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rolling {
    max_surge: Option<Amount>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Amount {
    Count(i64),
    Percent(String),
}

impl ManifestStrategy {
    fn forbids_overlap(&self, kind: Kind) -> bool {
        let no_surge =
            self.rolling_update
                .as_ref()
                .is_some_and(|rolling| match &rolling.max_surge {
                    Some(Amount::Count(count)) => *count == 0,
                    Some(Amount::Percent(percent)) => percent == "0%",
                    None => kind == Kind::DaemonSet,
                });
        no_surge || matches!(self.kind.as_deref(), Some("Recreate" | "OnDelete"))
    }
}

impl Workload {
    /// Also returns the manifest's `replicas`, which a rollout has no use for.
    pub fn read<'de, D: serde::Deserializer<'de> + Copy>(
        document: D,
    ) -> Result<(Self, Option<usize>), FieldError> {
        let whole = |cause: String| FieldError {
            field: String::new(),
            cause,
        };
        let Manifest {
            kind,
            metadata,
            spec,
        } = Manifest::deserialize(document).map_err(|error| whole(error.to_string()))?;
        let own = |found: Option<BTreeMap<String, Option<String>>>| {
            let mut kept: Labels = found
                .into_iter()
                .flatten()
                .map(|(key, value)| (key, value.unwrap_or_default()))
                .collect();
            kept.retain(is_the_users);
            kept
        };
        let mut workload = Self {
            kind,
            labels: own(metadata.labels),
            annotations: own(metadata.annotations),
            min_ready_seconds: spec.min_ready_seconds.unwrap_or(0),
            asks_kill_first: spec
                .strategy
                .is_some_and(|strategy| strategy.forbids_overlap(kind)),
            configs: Vec::new(),
            template: spec.template,
        };
        if kind == Kind::Pod {
            workload.template =
                Template::deserialize(document).map_err(|error| whole(error.to_string()))?;
            workload.annotations = Labels::default();
        }
        Ok((workload, spec.replicas))
    }

    pub fn single(name: &str, image: &str) -> Self {
        Self {
            template: Template::single(name, image),
            ..Self::default()
        }
    }

    /// Adds what every store's pod has in common. It is stored this way, so that no upgrade of rollwave can
    /// change a template and so restart a store.
    pub fn prepare(&mut self, rollout: &str) -> Result<(), FieldError> {
        let needs = self.sketch("0").needs("")?;
        if !needs.spec.node_name.is_empty() {
            let cause = "remove it: rollwave pins each store's pod itself".to_owned();
            return Err(FieldError {
                field: "spec.nodeName".to_owned(),
                cause,
            });
        }
        let mut labels = self.template.labels();
        labels.retain(is_the_users);
        labels.set(labels::ROLLOUT, rollout);
        self.template.set_labels(&labels);
        if self.kind == Kind::DaemonSet {
            // What its controller would add, less the cordon: a drain must still be able to empty a store. Those for
            // pressure then stay only where taking them out would be the one reason for a restart.
            let network = needs
                .spec
                .host_network
                .then_some("node.kubernetes.io/network-unavailable");
            for taint in PRESSURE_TAINTS.into_iter().chain(network) {
                self.template.tolerate(taint, Effect::NoSchedule);
            }
        }
        self.template.tolerate(NOT_READY, Effect::NoExecute);
        self.template.tolerate(UNREACHABLE, Effect::NoExecute);
        Ok(())
    }

    /// A DaemonSet's pods tolerate pressure, and its controller backs off when the kubelet evicts them. A ReplicaSet
    /// does not: it sends pod after pod. The kubelet never evicts a critical pod, which so keeps the tolerations.
    pub fn without_pressure_tolerations(&self) -> Self {
        let mut workload = self.clone();
        if self.kind == Kind::DaemonSet && !self.is_critical() {
            workload.template.stop_tolerating(&PRESSURE_TAINTS);
        }
        workload
    }

    pub fn is_critical(&self) -> bool {
        self.sketch("0")
            .needs("")
            .is_ok_and(|needs| system_priority(&needs.spec.priority_class_name).is_some())
    }

    /// A field of the template as a field of the manifest that it came from.
    pub fn manifest_field(&self, template_field: &str) -> String {
        if self.kind == Kind::Pod {
            template_field.to_owned()
        } else {
            format!("spec.template.{template_field}")
        }
    }

    /// The template with the same stand-in for every detail.
    pub fn sketch(&self, stand_in: &str) -> Template {
        self.filled(&|_| Some(stand_in)).template
    }

    pub(super) fn filled<'a>(&self, value: &dyn Fn(&Detail) -> Option<&'a str>) -> Self {
        let fill =
            |text: &str, expanded| placeholder::fill(text, expanded, &|detail| value(detail));
        let fill_all = |pairs: &Labels| {
            pairs
                .iter()
                .map(|(key, text)| (key, fill(text, false)))
                .collect()
        };
        let mut template = self.template.clone();
        template.edit_strings(&mut |spot, text| {
            if text.contains("${") {
                *text = fill(text, spot.is_expanded());
            }
        });
        let mut configs = self.configs.clone();
        configs
            .iter_mut()
            .flat_map(|config| config.data.values_mut())
            .for_each(|text| *text = fill(text, false));
        Self {
            labels: fill_all(&self.labels),
            annotations: fill_all(&self.annotations),
            configs,
            template,
            ..*self
        }
    }

    pub(super) fn holes(&self) -> Holes {
        let mut holes = Holes::default();
        self.template
            .clone()
            .edit_strings(&mut |spot, text| holes.scan(Some(spot.field), text));
        self.labels
            .iter()
            .chain(self.annotations.iter())
            .for_each(|(_, text)| holes.scan(None, text));
        self.configs
            .iter()
            .flat_map(|config| config.data.values())
            .for_each(|text| holes.scan(None, text));
        holes
    }

    /// The app's images without their registry and path, as in `pos:1.5.0`.
    pub fn short_images(&self) -> Vec<String> {
        let short = |image: &str| {
            let last = image.rsplit('/').next().unwrap_or(image);
            last.split_once("@sha256:").map_or_else(
                || last.to_owned(),
                |(name, sum)| format!("{name}@{}", sum.get(..7).unwrap_or(sum)),
            )
        };
        self.template
            .images()
            .into_iter()
            .map(|(_, image)| short(image))
            .collect()
    }
}

/// The details that a workload asks for.
#[derive(Debug, Default)]
pub(super) struct Holes {
    pub used: BTreeSet<Detail>,
    /// Those with no default, and the template's field that first asks for each.
    pub required: BTreeMap<Detail, Option<String>>,
    pub lookalikes: BTreeSet<String>,
}

impl Holes {
    pub fn scan(&mut self, field: Option<&str>, text: &str) {
        for piece in placeholder::pieces(text) {
            match piece {
                Piece::Hole { detail, default } => {
                    if default.is_none() {
                        self.required
                            .entry(detail.clone())
                            .or_insert(field.map(str::to_owned));
                    }
                    self.used.insert(detail);
                }
                Piece::Lookalike(text) => drop(self.lookalikes.insert(text.to_owned())),
                Piece::Text(_) => {}
            }
        }
    }
}

pub(super) fn is_the_users(key: &str) -> bool {
    !LEFT_BY_TOOLS.iter().any(|prefix| key.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(yaml: &str) -> Workload {
        Workload::read(&serde_saphyr::from_str::<serde_json::Value>(yaml).unwrap())
            .unwrap()
            .0
    }

    #[test]
    fn a_manifest_asks_for_kill_first_only_in_so_many_words() {
        let asks = |kind: &str, spec: &str| {
            read(&format!("{{kind: {kind}, spec: {{{spec}}}}}")).asks_kill_first
        };
        assert!(asks("Deployment", "strategy: {type: Recreate}"));
        assert!(asks(
            "Deployment",
            "strategy: {rollingUpdate: {maxSurge: 0%}}"
        ));
        assert!(asks(
            "DaemonSet",
            "updateStrategy: {rollingUpdate: {maxUnavailable: 1}}"
        ));
        assert!(!asks(
            "Deployment",
            "strategy: {rollingUpdate: {maxUnavailable: 1}}"
        ));
        assert!(!asks(
            "DaemonSet",
            "updateStrategy: {rollingUpdate: {maxSurge: 1}}"
        ));
        assert!(!asks("DaemonSet", ""));
    }

    #[test]
    fn preparing_twice_changes_nothing() {
        let mut once = read(
            "{kind: DaemonSet, spec: {template: {spec: {hostNetwork: true, tolerations: [{key: a}]}}}}",
        );
        once.prepare("pos").unwrap();
        let mut twice = once.clone();
        twice.prepare("pos").unwrap();
        assert_eq!(once, twice);
    }
}
