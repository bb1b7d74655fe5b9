//! Previews of workloads that are not rollouts: a manifest, or a live Deployment or DaemonSet.

use super::start::Manifest;
use super::{Error, Session, Snapshot};
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, PlainWorkload, labels};
use crate::placement::Scene;
use crate::placement::preview::{Preview, Verdict};
use crate::placement::recipes::{self, Recipe, Request};
use crate::rollout::workload;

/// `deployment/NAME` or `daemonset/NAME`, in any of kubectl's spellings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub kind: Kind,
    pub name: String,
}

impl From<&PlainWorkload> for Reference {
    fn from(workload: &PlainWorkload) -> Self {
        Self {
            kind: workload.kind,
            name: workload.meta.name.clone(),
        }
    }
}

impl std::str::FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').unwrap_or_default();
        let kind = match kind.to_lowercase().trim_end_matches(".apps") {
            "deployment" | "deployments" | "deploy" => Some(Kind::Deployment),
            "daemonset" | "daemonsets" | "ds" => Some(Kind::DaemonSet),
            _ => None,
        };
        let kind = kind.filter(|_| name.split('.').all(labels::is_dns_word));
        let usage = || format!("`{text}` is neither deployment/NAME nor daemonset/NAME");
        Ok(Self {
            kind: kind.ok_or_else(usage)?,
            name: name.to_owned(),
        })
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{}/{}",
            format!("{:?}", self.kind).to_lowercase(),
            self.name
        )
    }
}

impl Session {
    pub async fn fetch(
        &self,
        Reference { kind, name }: &Reference,
    ) -> Result<PlainWorkload, Error> {
        let missing = || {
            Error::invalid(format!(
                "there is no {kind:?} {name} in the namespace {}",
                self.place().namespace
            ))
        };
        self.port.fetch(*kind, name).await?.ok_or_else(missing)
    }

    /// Loads the namespace's workloads, and says why if this one is not among them.
    pub async fn check_watchable(&self, reference: &Reference) -> Result<(), Error> {
        let fleet = &self.ready_with_workloads().await?.fleet;
        let table = if reference.kind == Kind::DaemonSet {
            &fleet.daemon_sets
        } else {
            &fleet.plain_deployments
        };
        match table.gap().or(fleet.plain_pods.gap()) {
            Some(why) => Err(Error::invalid(why)),
            None if table.get(&reference.name).is_some() => Ok(()),
            None => match self
                .fetch(reference)
                .await?
                .meta
                .labels
                .get(labels::ROLLOUT)
            {
                Some(rollout) => Err(Error::invalid(format!(
                    "{reference} is one store of the rollout {rollout}: open that"
                ))),
                None => Ok(()),
            },
        }
    }
}

/// As it would be with the recipe, its own pods being gone.
pub fn of_workload(
    workload: &PlainWorkload,
    recipe: &Recipe,
    fleet: &Fleet,
) -> Result<Preview, Error> {
    let preview = match workload.kind {
        Kind::DaemonSet if recipe.only_looks() => {
            Preview::of_daemon_set(workload, fleet, recipe.zone_label.as_deref())
        }
        Kind::DaemonSet => Err(
            "a DaemonSet runs on every node that it can: replicas and recipes are for a Deployment"
                .to_owned(),
        ),
        _ => {
            recipes::plan(workload, &Request::Apply(recipe.clone()), fleet).map(|plan| plan.preview)
        }
    };
    preview.map_err(Error::invalid)
}

pub fn of_manifest(
    manifest: &Manifest,
    recipe: &Recipe,
    snapshot: &Snapshot,
) -> Result<Preview, Error> {
    let (workload, fleet, document) = (&manifest.workload, &snapshot.fleet, &manifest.document);
    let [needs, varied] =
        ["1", "2"].map(|stand_in| workload.sketch(stand_in).needs(&snapshot.namespace));
    let needs = needs.map_err(|mut error| {
        error.field = workload.manifest_field(&error.field);
        manifest.locate(&error)
    })?;
    let meta = Meta {
        name: document.name.clone(),
        namespace: snapshot.namespace.clone(),
        ..Meta::default()
    };
    let kind = if workload.kind == workload::Kind::DaemonSet {
        Kind::DaemonSet
    } else {
        Kind::Deployment
    };
    let mut draft = PlainWorkload::new(kind, meta, document.body()?);
    draft.set_template(&workload.sketch("1"));
    let mut preview = if workload.kind == workload::Kind::Pod && recipe.to_string().is_empty() {
        let mut preview = Preview::of(&Scene::new(fleet), &needs, recipe.zone_label.as_deref());
        preview.pending = usize::from(!preview.nodes.iter().any(Verdict::can_land));
        preview
    } else {
        of_workload(&draft, recipe, fleet)?
    };
    if varied.is_ok_and(|varied| varied != needs) {
        preview
            .unchecked
            .push("store details, which only the preview of a started release fills in".to_owned());
    }
    Ok(preview)
}
