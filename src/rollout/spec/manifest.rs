//! Reading a workload from a Deployment, a DaemonSet or a Pod.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::workload::{Kind, Workload, is_the_users};
use crate::fleet::template::FieldError;
use crate::fleet::{Labels, Template};

/// The parts that carry over.
#[derive(Deserialize)]
struct Manifest {
    #[serde(with = "ManifestKind")]
    kind: Kind,
    #[serde(default)]
    metadata: ManifestMeta,
    #[serde(default)]
    spec: ManifestSpec,
}

#[derive(Deserialize)]
#[serde(remote = "Kind")]
enum ManifestKind {
    Deployment,
    DaemonSet,
    Pod,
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
        if matches!(self.kind.as_deref(), Some("Recreate" | "OnDelete")) {
            return true;
        }
        let Some(rolling) = &self.rolling_update else {
            return false;
        };
        match &rolling.max_surge {
            Some(Amount::Count(count)) => *count == 0,
            Some(Amount::Percent(percent)) => percent == "0%",
            None => kind == Kind::DaemonSet,
        }
    }
}

impl Workload {
    /// Also returns the manifest's `replicas`, which a rollout has no use for.
    pub fn read<'de, D: Deserializer<'de> + Copy>(
        document: D,
    ) -> Result<(Self, Option<usize>), FieldError> {
        let unreadable = |error: D::Error| FieldError {
            field: String::new(),
            cause: error.to_string(),
        };
        let Manifest {
            kind,
            metadata,
            spec,
        } = Manifest::deserialize(document).map_err(unreadable)?;
        let mut workload = Self {
            kind,
            labels: users_own(metadata.labels),
            annotations: users_own(metadata.annotations),
            min_ready_seconds: spec.min_ready_seconds.unwrap_or(0),
            asks_kill_first: spec
                .strategy
                .is_some_and(|strategy| strategy.forbids_overlap(kind)),
            template: spec.template,
        };
        if kind == Kind::Pod {
            workload.template = Template::deserialize(document).map_err(unreadable)?;
            workload.annotations = Labels::default();
        }
        Ok((workload, spec.replicas))
    }
}

fn users_own(found: Option<BTreeMap<String, Option<String>>>) -> Labels {
    found
        .unwrap_or_default()
        .into_iter()
        .filter(|(key, _)| is_the_users(key))
        .map(|(key, value)| (key, value.unwrap_or_default()))
        .collect()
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
