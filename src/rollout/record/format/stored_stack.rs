//! A stack's components and its Jobs' runs, as they are stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::{ApiResource, Digest, Object};
use crate::fleet::{Blob, Template, labels};
use crate::rollout::record::run::{Run, RunState};
use crate::rollout::spec::names;
use crate::rollout::spec::stack::{Component, Scope};

/// The role of the ConfigMap that outlives a stack's head while the stack is being deleted.
const LEFTOVERS: &str = "leftovers";

#[derive(Serialize, Deserialize)]
pub struct StoredResource {
    group: String,
    version: String,
    kind: String,
    plural: String,
}

impl From<&ApiResource> for StoredResource {
    fn from(resource: &ApiResource) -> Self {
        let ApiResource {
            group,
            version,
            kind,
            plural,
            ..
        } = resource.clone();
        Self {
            group,
            version,
            kind,
            plural,
        }
    }
}

impl StoredResource {
    pub fn read(&self) -> Arc<ApiResource> {
        Arc::new(ApiResource::new(
            &self.group,
            &self.version,
            &self.kind,
            &self.plural,
        ))
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredComponent {
    resource: StoredResource,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    namespace: Option<Arc<str>>,
    object: Object,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    template: Option<Template>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, String>,
}

impl From<&Component> for StoredComponent {
    fn from(component: &Component) -> Self {
        Self {
            resource: StoredResource::from(&*component.resource),
            namespace: match &component.scope {
                Scope::Store => None,
                Scope::Namespace(namespace) => Some(Arc::clone(namespace)),
            },
            object: component.object.clone(),
            template: component.template.clone(),
            values: component.values.clone(),
        }
    }
}

impl From<StoredComponent> for Component {
    fn from(stored: StoredComponent) -> Self {
        Self::new(
            stored.resource.read(),
            stored.object,
            stored.template,
            stored.values,
        )
        .within(stored.namespace.map_or(Scope::Store, Scope::Namespace))
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredRun(#[serde(with = "RunFields")] pub Run);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Run")]
struct RunFields {
    job: Fingerprint,
    of: Digest,
    #[serde(with = "StoredRunState")]
    state: RunState,
}

#[derive(Serialize, Deserialize)]
#[serde(
    remote = "RunState",
    rename_all = "kebab-case",
    rename_all_fields = "camelCase"
)]
enum StoredRunState {
    Started {
        uid: Fingerprint,
        at: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error_since: Option<Timestamp>,
    },
    Succeeded,
    Failed(String),
    Vanished,
}

/// The note of which kinds of object a stack has, so that a delete which was interrupted can find the rest.
pub fn leftovers(rollout: &str, resources: &[Arc<ApiResource>]) -> Blob {
    let stored: Vec<StoredResource> = resources
        .iter()
        .map(|it| StoredResource::from(&**it))
        .collect();
    let text = serde_json::to_string(&stored).unwrap_or_default();
    super::chunks::blob(
        rollout,
        format!("{}.{LEFTOVERS}", names::head(rollout)),
        LEFTOVERS,
        &text,
        &[],
    )
}

/// It is empty for any other ConfigMap.
pub fn kinds_left_over(blob: &Blob) -> Vec<Arc<ApiResource>> {
    if blob.meta.labels.get(labels::RECORD) != Some(LEFTOVERS) {
        return Vec::new();
    }
    let stored: Vec<StoredResource> = serde_json::from_str(&blob.text).unwrap_or_default();
    stored.iter().map(StoredResource::read).collect()
}
