//! The single looks that a stack needs: which kinds there are, where an object exists, and Secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use super::error::PortError;
use crate::fleet::stack::ApiResource;
use crate::fleet::{Labels, Meta};

pub struct ServedKind {
    pub resource: Arc<ApiResource>,
    pub is_namespaced: bool,
}

#[derive(Clone)]
pub struct StoredSecret {
    pub meta: Meta,
    /// Its `type`.
    pub kind: String,
    pub data: BTreeMap<String, Vec<u8>>,
}

/// The values stay out of every log.
impl std::fmt::Debug for StoredSecret {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Secret/{}", self.meta.name)
    }
}

pub enum Secrets<'a> {
    Named(&'a str),
    Labelled(Labels),
}

#[async_trait]
pub trait Catalog: Send + Sync {
    /// It is empty for a group or a version that the cluster lacks.
    async fn kinds(&self, api_version: &str) -> Result<Vec<ServedKind>, PortError>;

    /// The objects of this name, in every namespace.
    async fn find_everywhere(
        &self,
        resource: &ApiResource,
        name: &str,
    ) -> Result<Vec<Meta>, PortError>;

    /// They are in the place's namespace.
    async fn secrets(&self, wanted: Secrets<'_>) -> Result<Vec<StoredSecret>, PortError>;
}
