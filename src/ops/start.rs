//! From an operator's files to a release that the API server has checked.

use super::error::Error;
use super::files::{Loaded, Manifest};
use super::proposal::Proposal;
use super::session::Session;
use super::stack::start::{Gathered, Purpose};
use super::workload::Reference;
use super::{adopt, stack, stack_dry_run};
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Write, text};
use crate::port::{PortError, Writer};
use crate::rollout::engine::preview::Previewer;
use crate::rollout::engine::{self};
use crate::rollout::health::Observed;
use crate::rollout::intent::{Intent, Origin, Rejection, Start};
use crate::rollout::record::Record;
use crate::rollout::spec::{Components, Site};

/// Works out a new release from `start` and the files. It only reads.
pub async fn plan(
    session: &Session,
    name: &str,
    mut start: Start,
    files: &Loaded,
    reason: Option<String>,
    purpose: Purpose,
) -> Result<Proposal, Error> {
    let view = &session.view;
    if start.adopt.is_some() {
        view.ready_with_workloads().await?;
    }
    // They load side by side with the rest, which is worth it even if the record then has no use for them.
    if start.settings.clusters.is_none() {
        view.load_neighbours();
    }
    let snapshot = view.ready().await?;
    let old = snapshot.find(name)?.map(|found| &*found.stored);
    if start.settings_after(old).clusters.is_none() {
        view.ready_with_neighbours().await?;
    }
    start.namespace.clone_from(&snapshot.namespace);
    start.inventory.clone_from(&files.inventory);
    let mut gathered = Gathered::default();
    if start.checked_settings_after(old)?.stack {
        gathered = stack::start::gather(session, name, old, &mut start, files, purpose).await?;
    } else if let Some(manifest) = files.single()? {
        take_manifest(&mut start, &manifest)?;
        tell_of_what_is_ignored(&manifest, &mut gathered);
    }

    let snapshot = view.rule_out_lag(view.ready().await?).await?;
    snapshot.check_not_ahead(name)?;
    let intent = Intent::Start(Box::new(start));
    let proposal = Proposal::with_vault(&snapshot, name, intent, reason, gathered.vault);
    let mut proposal = proposal.map_err(|error| files.locate(error))?;
    if proposal.new_release().is_some() {
        proposal.effect.notes.extend(gathered.notes);
        proposal.effect.warnings.extend(gathered.warnings);
    }
    Ok(proposal)
}

/// The same, and has Prometheus check its queries and the API server one store's Deployment.
pub async fn propose(
    session: &Session,
    name: &str,
    start: Start,
    files: Loaded,
    reason: Option<String>,
) -> Result<Proposal, Error> {
    let adopted = start
        .adopt
        .clone()
        .map(|(kind, name)| Reference { kind, name });
    let mut proposal = plan(session, name, start, &files, reason, Purpose::Commit).await?;
    let makes_a_release = proposal.new_release().is_some();
    let Some(next) = &proposal.next else {
        return Ok(proposal);
    };

    let snapshot = session.view.snapshot();
    let notes = &mut proposal.effect.notes;
    let warnings = &mut proposal.effect.warnings;
    warnings.extend(session.checker.validate(next).await?);
    if !makes_a_release {
        return Ok(proposal);
    }
    let single = next.release.spec.components().single();
    if let Some((adopted, single)) = adopted.as_ref().zip(single) {
        let labels = single.workload.template.labels();
        let reader = &*session.ports.workloads;
        warnings.extend(adopt::check_can_take_over(reader, adopted, &labels).await?);
    }
    let provided = stack::provided::check(&*session.ports.catalog, next, &snapshot.fleet).await;
    provided.map_err(|error| files.locate(error))?;
    for config in single.iter().flat_map(|single| &single.config_maps) {
        notes.push(format!("ConfigMap/{} is staged with it", config.name));
    }
    if session.place().read_only {
        notes.push("the API server has not checked it, as this context is read-only".to_owned());
    } else if next.is_stack() {
        let vault = proposal.request.vault.as_ref();
        let checked =
            stack_dry_run::check(&*session.ports.writer, next, &snapshot.fleet, vault).await;
        warnings.extend(checked.map_err(|error| files.locate(error))?);
    } else {
        let writer = &*session.ports.writer;
        let checked = dry_run_store(writer, next, &snapshot.fleet).await;
        warnings.extend(checked.map_err(|error| files.locate(error))?);
        warnings.extend(dry_run_pull(writer, next, &snapshot.fleet).await);
    }

    Ok(proposal)
}

fn take_manifest(start: &mut Start, manifest: &Manifest) -> Result<(), Error> {
    let document = &manifest.document;
    if let Some(other) = &document.namespace
        && *other != start.namespace
    {
        let cause = format!(
            "the workload is for the namespace {other}, but the rollout would be in {}",
            start.namespace
        );
        return Err(document.error_at("metadata.namespace", cause).into());
    }
    start.origin = Origin::Manifest(Components::Single(manifest.components.clone()));
    start.unstaged_configs = manifest.unstaged_configs.clone();
    Ok(())
}

fn tell_of_what_is_ignored(
    manifest: &Manifest,
    Gathered {
        notes, warnings, ..
    }: &mut Gathered,
) {
    if let Some(replicas) = manifest.replicas {
        notes.push(format!(
            "replicas: {replicas} is ignored: each store runs one pod"
        ));
    }
    if !manifest.others.is_empty() {
        let others = text::some_of(&manifest.others, 30);
        notes.push(format!("not staged, and left alone: {others}"));
        notes.push("--stack stages every object, in a namespace for each store".to_owned());
    }
    for service in &manifest.spanning_services {
        warnings.push(format!("Service/{service} selects the pods of every store, and would send one store's traffic to another: --stack gives each store its own"));
    }
}

/// A refusal is only a warning: a quota may have room by the time that a store is released, and a driver may have
/// other rights.
async fn dry_run_pull(writer: &dyn Writer, record: &Record, fleet: &Fleet) -> Option<String> {
    let write = engine::sample_pull_pod(record, fleet)?;
    match writer.dry_run(&write).await {
        Err(PortError::Refused { message, .. }) => Some(format!(
            "the API server refuses the pod that fetches images, which will fail each store that needs one; \
                 --pre-pull=never does without: {message}"
        )),
        _ => None,
    }
}

/// The site of the earliest store that the release covers.
fn first_site<'a>(record: &Record, fleet: &'a Fleet) -> Option<Site<'a>> {
    let sites = record.sites(fleet);
    let mut entries: Vec<_> = record.stores.iter().collect();
    entries.sort_by_key(|entry| entry.wave);
    entries
        .into_iter()
        .filter_map(|entry| sites.of(&entry.name))
        .find(|site| record.release.spec.covers(site))
}

/// Has the API server judge the first store's objects, and returns its warnings.
async fn dry_run_store(
    writer: &dyn Writer,
    record: &Record,
    fleet: &Fleet,
) -> Result<Vec<String>, Error> {
    let Some(site) = first_site(record, fleet) else {
        return Ok(Vec::new());
    };
    let objects = Previewer::new(record, fleet)
        .objects(&record.release, &site)
        .map_err(|unfit| Error::invalid(unfit.to_string()))?;
    for config in &objects.config_maps {
        let write = Write::Config(Box::new(config.clone()));
        match writer.dry_run(&write).await {
            Ok(_) | Err(PortError::Conflict(_)) => {}
            Err(PortError::Refused { message, .. }) => {
                return Err(Error::invalid(format!(
                    "the API server refuses a ConfigMap: {message}"
                )));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let body = objects.deployment;
    let name = body.metadata.name.clone();
    let over = Observed::of(record, fleet, site.store())
        .deployment
        .map(|deployment| deployment.meta.seen());
    let creates = over.is_none();
    let write = Write::Deployment {
        body: Box::new(body),
        over,
    };
    match writer.dry_run(&write).await {
        Err(PortError::Conflict(_)) if creates => Err(Error::invalid(format!(
            "a Deployment named {name} exists and is not this rollout's"
        ))),
        // The store changed this instant, which says nothing against the workload.
        Err(PortError::Conflict(_)) => Ok(Vec::new()),
        Ok(warnings) => Ok(warnings
            .into_iter()
            .map(|warning| format!("the API server warns: {warning}"))
            .collect()),
        Err(PortError::Refused { message, fields }) => Err(match fields.into_iter().next() {
            Some(FieldError { field, cause }) => Rejection::Manifest(FieldError {
                field,
                cause: format!("the API server refuses it for {}: {cause}", site.store()),
            })
            .into(),
            None => Error::invalid(format!(
                "the API server refuses the workload for {}: {message}",
                site.store()
            )),
        }),
        Err(error) => Err(error.into()),
    }
}
