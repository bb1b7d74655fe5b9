//! Previews of workloads that are not rollouts: a manifest, or a live Deployment or DaemonSet.

use super::error::Error;
use super::files::{Loaded, Manifest};
use super::session::Session;
use super::snapshot::Snapshot;
use super::stack::start::Purpose;
use super::start;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, PlainWorkload};
use crate::placement::Scene;
use crate::placement::preview::{Preview, Verdict};
use crate::placement::recipes::{self, Recipe, Request};
use crate::rollout::engine;
use crate::rollout::intent::Start;
use crate::rollout::spec::{SettingsPatch, WorkloadKind};

/// The name that a stack is previewed under.
const UNSTARTED: &str = "preview";

/// Judges the workload as it would be with the recipe, once its own pods are gone.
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

/// Judges a stack that has not been started, as the first release of a rollout that does not exist.
pub async fn of_stack(
    session: &Session,
    files: &Loaded,
    settings: SettingsPatch,
) -> Result<Preview, Error> {
    let mut start = Start {
        settings,
        ..Start::default()
    };
    start.settings.stack = Some(true);
    let proposal = start::plan(session, UNSTARTED, start, files, None, Purpose::Preview).await?;
    let record = proposal
        .next
        .ok_or_else(|| Error::invalid("the stack makes no release"))?;
    Ok(engine::preview::of(&record, &session.view.snapshot().fleet))
}

pub fn of_manifest(
    manifest: &Manifest,
    recipe: &Recipe,
    snapshot: &Snapshot,
) -> Result<Preview, Error> {
    let Manifest {
        components,
        document,
        ..
    } = manifest;
    let workload = &components.workload;
    let fleet = &snapshot.fleet;
    // Two stand-ins for the store details show whether those bear on placement.
    let needs = workload.sketch("1").needs(&snapshot.namespace);
    let varied = workload.sketch("2").needs(&snapshot.namespace);
    let needs = needs.map_err(|mut error| {
        error.field = workload.manifest_field(&error.field);
        manifest.locate(&error)
    })?;
    let meta = Meta {
        name: document.name.clone(),
        namespace: snapshot.namespace.clone(),
        ..Meta::default()
    };
    let kind = if workload.kind == WorkloadKind::DaemonSet {
        Kind::DaemonSet
    } else {
        Kind::Deployment
    };
    let mut draft = PlainWorkload::new(kind, meta, document.body()?);
    draft.set_template(&workload.sketch("1"));
    let mut preview = if workload.kind == WorkloadKind::Pod && recipe.to_string().is_empty() {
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
