//! Discovery, and the single looks that a stack needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use k8s_openapi::ByteString;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use serde::Deserialize;

use super::call::Call;
use super::handle::Cluster;
use super::resource::{self, Resource};
use super::wire::Metadata;
use crate::fleet::stack::ApiResource;
use crate::fleet::{Meta, Selector, labels};
use crate::port::{Catalog, PortError, Secrets, ServedKind, StoredSecret};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    metadata: Metadata,
    #[serde(rename = "type")]
    kind: String,
    data: BTreeMap<String, ByteString>,
}

#[async_trait]
impl Catalog for Cluster {
    async fn kinds(&self, api_version: &str) -> Result<Vec<ServedKind>, PortError> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        // It comes from a manifest, and goes into a path.
        let is_a_group = group.is_empty() || group.split('.').all(labels::is_dns_word);
        if !is_a_group || !labels::is_dns_word(version) {
            return Ok(Vec::new());
        }
        let list: APIResourceList = match self.call(Call::discover(api_version)).await {
            Err(PortError::Conflict(_)) => return Ok(Vec::new()),
            answer => answer?.parse()?,
        };
        let whole_objects = list
            .resources
            .into_iter()
            .filter(|served| !served.name.contains('/'));
        let kinds = whole_objects.map(|served| ServedKind {
            resource: Arc::new(ApiResource::new(group, version, &served.kind, &served.name)),
            is_namespaced: served.namespaced,
        });
        Ok(kinds.collect())
    }

    async fn find_everywhere(
        &self,
        resource: &ApiResource,
        name: &str,
    ) -> Result<Vec<Meta>, PortError> {
        let call = Call::select(
            &Resource::from(resource),
            None,
            &format!("metadata.name={name}"),
        );
        let found: Vec<Item> = self.items(call.only_metadata()).await?;
        Ok(found.into_iter().map(|item| item.metadata.slim()).collect())
    }

    async fn secrets(&self, wanted: Secrets<'_>) -> Result<Vec<StoredSecret>, PortError> {
        let here = Some(self.place.namespace.as_str());
        let call = match wanted {
            Secrets::Named(name) => {
                Call::select(&resource::SECRETS, here, &format!("metadata.name={name}"))
            }
            Secrets::Labelled(labels) => Call::labelled(
                &resource::SECRETS,
                here,
                &Selector::from(labels).to_string(),
            ),
        };
        let found: Vec<Item> = self.items(call).await?;
        let stored = |item: Item| StoredSecret {
            meta: item.metadata.slim(),
            kind: item.kind,
            data: item
                .data
                .into_iter()
                .map(|(key, value)| (key, value.0))
                .collect(),
        };
        Ok(found.into_iter().map(stored).collect())
    }
}
