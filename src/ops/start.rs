//! From an operator's files to a release that the API server has checked.

use std::path::PathBuf;

use super::preview::Reference;
use super::{Error, Proposal, Session, Snapshot};
use crate::fleet::template::FieldError;
use crate::fleet::{Write, text};
use crate::input::{self, Document, InputError, Source};
use crate::port::PortError;
use crate::rollout::configs::{self, Config};
use crate::rollout::inventory::Inventory;
use crate::rollout::workload::Workload;
use crate::rollout::{self, Intent, Origin, Record, Rejection, Site, Start};

#[derive(Clone, Debug, Default)]
pub struct Files {
    pub manifest: Option<PathBuf>,
    /// Picks among the manifest's workloads.
    pub workload: Option<String>,
    pub inventory: Option<PathBuf>,
}

/// What the files hold.
#[derive(Default)]
pub struct Loaded {
    manifest: Option<Manifest>,
    inventory: Option<Inventory>,
}

pub struct Manifest {
    pub workload: Workload,
    pub replicas: Option<usize>,
    pub document: Document,
    /// The documents that are not staged, as `Kind/name`.
    others: Vec<String>,
    /// The names of the ConfigMaps among them.
    unstaged_configs: Vec<String>,
}

impl Files {
    pub fn load(&self) -> Result<Loaded, InputError> {
        let manifest = self
            .manifest
            .as_deref()
            .map(|path| Manifest::read(&Source::read(path)?, self.workload.as_deref()));
        let inventory = self
            .inventory
            .as_deref()
            .map(|path| read_inventory(&Source::read(path)?));
        Ok(Loaded {
            manifest: manifest.transpose()?,
            inventory: inventory.transpose()?,
        })
    }
}

pub fn read_inventory(source: &Source) -> Result<Inventory, InputError> {
    let sheet = input::read_inventory(source)?;
    Ok(Inventory {
        rows: sheet.rows().map(|row| (row.node, row.cells)).collect(),
        columns: sheet.columns,
    })
}

fn read_config(document: &Document) -> Result<Config, InputError> {
    const FIELDS: [&str; 6] = [
        "apiVersion",
        "kind",
        "metadata",
        "data",
        "binaryData",
        "immutable",
    ];
    let body = document.body()?;
    let mut keys = body.as_object().into_iter().flatten().map(|(key, _)| key);
    if let Some(unknown) = keys.find(|key| !FIELDS.contains(&key.as_str())) {
        return Err(document.error_at(
            unknown,
            format!(
                "a ConfigMap has no field {unknown}{}",
                text::suggest(unknown, FIELDS)
            ),
        ));
    }
    let read = |field: &str| {
        let entry = |(key, value): (&String, &serde_json::Value)| match value
            .as_str()
            .or(value.is_null().then_some(""))
        {
            Some(text) => Ok((key.clone(), text.to_owned())),
            None => Err(document.error_at(
                &format!("{field}[{key}]"),
                format!("{field}.{key} must be text: put it in quotes"),
            )),
        };
        body[field]
            .as_object()
            .into_iter()
            .flatten()
            .map(entry)
            .collect::<Result<_, _>>()
    };
    Ok(Config {
        name: document.name.clone(),
        data: read("data")?,
        binary_data: read("binaryData")?,
    })
}

impl Manifest {
    pub fn read(source: &Source, wanted: Option<&str>) -> Result<Self, InputError> {
        let manifest = input::read_manifest(source)?;
        let document = manifest.workload(wanted)?;
        let (mut workload, replicas) = Workload::read(&document.body()?)
            .map_err(|error| document.error_at(&error.field, error.cause))?;
        let (referenced, mut others) = (configs::referenced(&workload.template), Vec::new());
        let mut unstaged_configs = Vec::new();
        for other in manifest
            .documents
            .iter()
            .filter(|other| !std::ptr::eq(*other, document))
        {
            let beside = other.namespace.is_none()
                || document.namespace.is_none()
                || other.namespace == document.namespace;
            if other.kind != "ConfigMap" || !beside || !referenced.contains(&other.name) {
                others.push(format!("{}/{}", other.kind, other.name));
                unstaged_configs.extend((other.kind == "ConfigMap").then(|| other.name.clone()));
            } else if workload
                .configs
                .iter()
                .any(|config| config.name == other.name)
            {
                return Err(other.error_at(
                    "metadata.name",
                    format!("there are two ConfigMaps named {}", other.name),
                ));
            } else {
                workload.configs.push(read_config(other)?);
            }
        }
        Ok(Self {
            workload,
            replicas,
            document: document.clone(),
            others,
            unstaged_configs,
        })
    }

    pub fn locate(&self, error: &FieldError) -> Error {
        self.document
            .error_at(&error.field, error.to_string())
            .into()
    }
}

impl Loaded {
    /// The namespace that the manifest names.
    pub fn namespace(&self) -> Option<&str> {
        self.manifest.as_ref()?.document.namespace.as_deref()
    }

    pub fn into_manifest(self) -> Option<Manifest> {
        self.manifest
    }
}

impl Session {
    /// Works out a new release from `start` and the files, and has the API server check one store's Deployment.
    pub async fn propose_start(
        &self,
        name: &str,
        mut start: Start,
        files: Loaded,
        reason: Option<String>,
    ) -> Result<Proposal, Error> {
        let adopted = start
            .adopt
            .clone()
            .map(|(kind, name)| Reference { kind, name });
        if adopted.is_some() {
            self.ready_with_workloads().await?;
        }
        let snapshot = self
            .rule_out_lag(self.ready_with_neighbours().await?)
            .await?;
        snapshot
            .find(name)?
            .map(|found| found.survey.check_not_ahead())
            .transpose()?;
        let Loaded {
            manifest,
            inventory,
        } = files;
        start.namespace.clone_from(&snapshot.namespace);
        start.inventory = inventory;
        if let Some(manifest) = &manifest {
            if let Some(other) = manifest
                .document
                .namespace
                .as_ref()
                .filter(|namespace| **namespace != start.namespace)
            {
                let cause = format!(
                    "the workload is for the namespace {other}, but the rollout would be in {}",
                    start.namespace
                );
                return Err(manifest
                    .document
                    .error_at("metadata.namespace", cause)
                    .into());
            }
            start.origin = Origin::Manifest(manifest.workload.clone());
            start
                .unstaged_configs
                .clone_from(&manifest.unstaged_configs);
        }
        let locate = |error: Error| match (error, &manifest) {
            (Error::Rejected(Rejection::Manifest(error)), Some(manifest)) => {
                manifest.locate(&error)
            }
            (error, _) => error,
        };
        let mut proposal = Self::propose(
            &snapshot,
            name,
            None,
            Intent::Start(Box::new(start)),
            reason,
        )
        .map_err(locate)?;
        let Some(next) = &proposal.next else {
            return Ok(proposal);
        };
        proposal
            .effect
            .warnings
            .extend(self.try_checks(next).await?);
        if let Some(adopted) = &adopted {
            proposal.effect.warnings.extend(
                self.vet_adoption(adopted, &next.release.workload.template.labels())
                    .await?,
            );
        }
        let notes = &mut proposal.effect.notes;
        notes.extend(
            next.release
                .workload
                .configs
                .iter()
                .map(|config| format!("ConfigMap/{} is staged with it", config.name)),
        );
        if self.place().read_only {
            notes
                .push("the API server has not checked it, as this context is read-only".to_owned());
        } else {
            proposal
                .effect
                .warnings
                .extend(self.rehearse(next, &snapshot).await.map_err(locate)?);
            proposal
                .effect
                .warnings
                .extend(self.rehearse_fetch(next, &snapshot).await);
        }
        if let Some(manifest) = &manifest {
            notes.extend(manifest.replicas.map(|replicas| {
                format!("replicas: {replicas} is ignored: each store runs one pod")
            }));
            notes.extend((!manifest.others.is_empty()).then(|| {
                format!(
                    "not staged, and left alone: {}",
                    text::some_of(&manifest.others, 30)
                )
            }));
        }
        Ok(proposal)
    }

    /// Only a warning: a quota may have room by the time that a store is released, and a driver may have other rights.
    async fn rehearse_fetch(&self, record: &Record, snapshot: &Snapshot) -> Option<String> {
        match self
            .port
            .rehearse(&rollout::pull::sample(record, &snapshot.fleet)?)
            .await
        {
            Err(PortError::Refused { message, .. }) => Some(format!(
                "the API server refuses the pod that fetches images, which will fail each store that needs one; \
                 --pre-pull=never does without: {message}"
            )),
            _ => None,
        }
    }

    async fn rehearse(&self, record: &Record, snapshot: &Snapshot) -> Result<Vec<String>, Error> {
        let nodes = record
            .stores
            .iter()
            .filter_map(|entry| Some((entry.wave, snapshot.fleet.nodes.get(&entry.name)?)));
        let Some((_, node)) = nodes
            .filter(|(_, node)| record.release.covers(node, &record.namespace))
            .min_by_key(|(wave, _)| *wave)
        else {
            return Ok(Vec::new());
        };
        let body = rollout::preview::Renderer::new(record, &snapshot.fleet)
            .render(&record.release, node)
            .map_err(|unfit| Error::invalid(unfit.to_string()))?;
        for config in &body.configs {
            match self
                .port
                .rehearse(&Write::Config(Box::new(config.clone())))
                .await
            {
                Ok(_) | Err(PortError::Conflict(_)) => {}
                Err(PortError::Refused { message, .. }) => {
                    return Err(Error::invalid(format!(
                        "the API server refuses a ConfigMap: {message}"
                    )));
                }
                Err(error) => return Err(error.into()),
            }
        }
        let name = body.metadata.name.clone();
        let over = Site::of(record, &snapshot.fleet, &node.name)
            .deployment
            .map(|deployment| deployment.meta.seen());
        let creates = over.is_none();
        match self
            .port
            .rehearse(&Write::Deployment {
                body: Box::new(body),
                over,
            })
            .await
        {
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
                    cause: format!("the API server refuses it for {}: {cause}", node.name),
                })
                .into(),
                None => Error::invalid(format!(
                    "the API server refuses the workload for {}: {message}",
                    node.name
                )),
            }),
            Err(error) => Err(error.into()),
        }
    }
}
