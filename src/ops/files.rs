//! Reads an operator's manifest and inventory into what a release is made of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::error::Error;
use crate::fleet::stack::Object;
use crate::fleet::template::FieldError;
use crate::fleet::text;
use crate::input::{self, Document, InputError, Source};
use crate::rollout::intent::Rejection;
use crate::rollout::render::config_map;
use crate::rollout::spec::{ConfigMap, Inventory, NamedWave, SingleWorkload, Workload};

#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Each is a file or a folder.
    pub manifests: Vec<PathBuf>,
    /// Picks among the manifest's workloads.
    pub workload: Option<String>,
    pub inventory: Option<PathBuf>,
}

/// What the files hold.
#[derive(Clone, Default)]
pub struct Loaded {
    /// Whether it is one workload or a stack is for the rollout to say.
    pub manifest: Option<input::Manifest>,
    pub workload: Option<String>,
    pub inventory: Option<Inventory>,
}

/// A manifest, read as one workload.
#[derive(Clone)]
pub struct Manifest {
    pub components: SingleWorkload,
    pub replicas: Option<usize>,
    pub document: Document,
    /// The documents that are not staged, as `Kind/name`.
    pub(super) others: Vec<String>,
    /// The names of the ConfigMaps among them.
    pub(super) unstaged_configs: Vec<String>,
    /// The Services among them that would send one store's traffic to another's pod.
    pub(super) spanning_services: Vec<String>,
}

impl Files {
    pub fn load(&self) -> Result<Loaded, InputError> {
        let manifest = (!self.manifests.is_empty()).then(|| input::read_manifests(&self.manifests));
        let inventory = self
            .inventory
            .as_deref()
            .map(|path| read_inventory(&Source::read(path)?));
        Ok(Loaded {
            manifest: manifest.transpose()?,
            workload: self.workload.clone(),
            inventory: inventory.transpose()?,
        })
    }
}

pub fn read_inventory(source: &Source) -> Result<Inventory, InputError> {
    let sheet = input::read_inventory(source)?;
    Ok(Inventory {
        rows: sheet.rows().map(|row| (row.node, row.cells)).collect(),
        columns: sheet.columns,
        ..Inventory::default()
    })
}

fn read_config(document: &Document) -> Result<ConfigMap, InputError> {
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
    Ok(ConfigMap {
        name: document.name.clone(),
        data: read_entries(document, &body, "data")?,
        binary_data: read_entries(document, &body, "binaryData")?,
    })
}

fn read_entries(
    document: &Document,
    body: &Value,
    field: &str,
) -> Result<BTreeMap<String, String>, InputError> {
    let mut entries = BTreeMap::new();
    for (key, value) in body[field].as_object().into_iter().flatten() {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            _ => {
                let cause = format!("{field}.{key} must be text: put it in quotes");
                return Err(document.error_at(&format!("{field}[{key}]"), cause));
            }
        };
        entries.insert(key.clone(), text);
    }
    Ok(entries)
}

impl Manifest {
    pub fn read(source: &Source, wanted: Option<&str>) -> Result<Self, InputError> {
        Self::pick(&input::read_manifest(source)?, wanted)
    }

    fn pick(manifest: &input::Manifest, wanted: Option<&str>) -> Result<Self, InputError> {
        let document = manifest.workload(wanted)?;
        let (workload, replicas) = Workload::read(&document.body()?)
            .map_err(|error| document.error_at(&error.field, error.cause))?;
        let referenced = config_map::referenced(&workload.template);
        let mut config_maps: Vec<ConfigMap> = Vec::new();
        let mut others = Vec::new();
        let mut unstaged_configs = Vec::new();
        for other in manifest
            .documents
            .iter()
            .filter(|other| !std::ptr::eq(*other, document))
        {
            let shares_namespace = other.namespace.is_none()
                || document.namespace.is_none()
                || other.namespace == document.namespace;
            if other.kind != "ConfigMap" || !shares_namespace || !referenced.contains(&other.name) {
                others.push(format!("{}/{}", other.kind, other.name));
                if other.kind == "ConfigMap" {
                    unstaged_configs.push(other.name.clone());
                }
            } else if config_maps.iter().any(|config| config.name == other.name) {
                return Err(other.error_at(
                    "metadata.name",
                    format!("there are two ConfigMaps named {}", other.name),
                ));
            } else {
                config_maps.push(read_config(other)?);
            }
        }
        let services = manifest
            .documents
            .iter()
            .filter(|other| other.kind == "Service");
        let spans_stores = |service: &&Document| {
            service
                .body()
                .is_ok_and(|body| Object::from(body).spreads_over(&workload.template.labels()))
        };
        Ok(Self {
            spanning_services: services
                .filter(spans_stores)
                .map(|service| service.name.clone())
                .collect(),
            components: SingleWorkload {
                workload,
                config_maps,
            },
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
    /// Gives an error in the manifest its line.
    pub(super) fn locate(&self, error: Error) -> Error {
        let Error::Rejected(Rejection::Manifest(at_fault)) = &error else {
            return error;
        };
        if let Some((document, field)) = self.object_of_a_stack(&at_fault.field) {
            return document.error_at(field, at_fault.to_string()).into();
        }
        match self.single() {
            Ok(Some(manifest)) => manifest.locate(at_fault),
            _ => error,
        }
    }

    /// A stack's field is named as in `Job/migrate spec.template`.
    fn object_of_a_stack<'a>(&self, field: &'a str) -> Option<(&Document, &'a str)> {
        let (title, field) = field.split_once(' ')?;
        let (kind, name) = title.split_once('/')?;
        let mut documents = self.manifest.as_ref()?.documents.iter();
        Some((
            documents.find(|it| it.kind == kind && it.name == name)?,
            field,
        ))
    }

    /// The manifest, read as one workload.
    pub fn single(&self) -> Result<Option<Manifest>, InputError> {
        let manifest = self.manifest.as_ref();
        manifest
            .map(|manifest| Manifest::pick(manifest, self.workload.as_deref()))
            .transpose()
    }

    /// Finds what is wrong with the manifest as far as that takes no cluster.
    pub fn check(&self, is_stack: bool) -> Result<(), InputError> {
        match &self.manifest {
            Some(manifest) if is_stack => manifest
                .documents
                .iter()
                .try_for_each(|it| it.checked_body().map(drop)),
            _ => self.single().map(drop),
        }
    }

    /// The namespace that the one workload names. Those of a stack say nothing of where its record is.
    pub fn namespace(&self, is_stack: bool) -> Option<String> {
        self.single()
            .ok()?
            .filter(|_| !is_stack)?
            .document
            .namespace
    }
}

/// `--env KEY=VALUE`
pub fn read_variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY=VALUE")
}

/// `--wave K=STORES`, where `@FILE` is a list of names in a file whose path is relative to `folder`.
pub fn read_wave(text: &str, folder: &Path) -> Result<NamedWave, String> {
    let Some((wave, file)) = text
        .split_once("=@")
        .filter(|(wave, _)| !wave.contains('='))
    else {
        return text.parse();
    };
    let source = Source::read(&folder.join(file)).map_err(|error| error.to_string())?;
    let names: Vec<String> = input::read_names(&source)
        .into_iter()
        .map(|(_, name)| name)
        .collect();
    if names.is_empty() {
        return Err(format!("{} names nothing", source.name));
    }
    format!("{wave}={}", names.join(",")).parse()
}
