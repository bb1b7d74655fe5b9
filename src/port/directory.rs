//! Reaching the stores that are whole clusters.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::catalog::Catalog;
use super::clock::Clock;
use super::error::PortError;
use super::identity::Identity;
use super::inspect::Inspector;
use super::watch::{Feed, Watcher};
use super::write::Writer;
use crate::fleet::{Event, Kubeconfigs, Trouble};

/// This machine's kubeconfigs, as they are at each call.
#[async_trait]
pub trait Directory: Send + Sync {
    async fn list(&self) -> Result<Kubeconfigs, PortError>;

    /// It signs in, and sends nothing yet. The connections end when the result is dropped.
    async fn connect(&self, store: &str) -> Result<Arc<dyn StoreApi>, Trouble>;
}

/// The API server of one store.
#[async_trait]
pub trait StoreApi: Clock + Watcher + Writer + Identity + Inspector + Catalog {
    /// That of the namespace `kube-system`, which lasts as long as the cluster.
    async fn uid(&self) -> Result<String, PortError>;

    /// A feed's first list, and no watch.
    async fn list(&self, feed: Feed) -> Result<Event, PortError>;

    fn certificate_expiry(&self) -> Option<Timestamp>;
}

/// For where no store is a cluster.
pub struct NoKubeconfigs;

#[async_trait]
impl Directory for NoKubeconfigs {
    async fn list(&self) -> Result<Kubeconfigs, PortError> {
        Ok(Kubeconfigs::new())
    }

    async fn connect(&self, _: &str) -> Result<Arc<dyn StoreApi>, Trouble> {
        Err(Trouble::NoKubeconfig)
    }
}
