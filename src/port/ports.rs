//! Every port of one cluster.

use std::sync::Arc;

use super::access::Place;
use super::catalog::Catalog;
use super::clock::Clock;
use super::directory::{Directory, NoKubeconfigs};
use super::identity::Identity;
use super::inspect::Inspector;
use super::metrics::Metrics;
use super::watch::Watcher;
use super::webhook::Webhook;
use super::workloads::WorkloadReader;
use super::write::Writer;

/// Each port can be replaced by itself, as with a writer that fails or a watcher that lags.
#[derive(Clone)]
pub struct Ports {
    pub place: Place,
    pub clock: Arc<dyn Clock>,
    pub watcher: Arc<dyn Watcher>,
    pub writer: Arc<dyn Writer>,
    pub identity: Arc<dyn Identity>,
    pub inspector: Arc<dyn Inspector>,
    pub workloads: Arc<dyn WorkloadReader>,
    pub catalog: Arc<dyn Catalog>,
    pub metrics: Arc<dyn Metrics>,
    pub webhook: Arc<dyn Webhook>,
    pub directory: Arc<dyn Directory>,
}

impl Ports {
    pub fn new<C>(place: Place, cluster: Arc<C>) -> Self
    where
        C: Clock
            + Watcher
            + Writer
            + Identity
            + Inspector
            + WorkloadReader
            + Catalog
            + Metrics
            + Webhook
            + 'static,
    {
        Self {
            place,
            clock: cluster.clone(),
            watcher: cluster.clone(),
            writer: cluster.clone(),
            identity: cluster.clone(),
            inspector: cluster.clone(),
            workloads: cluster.clone(),
            catalog: cluster.clone(),
            metrics: cluster.clone(),
            webhook: cluster,
            directory: Arc::new(NoKubeconfigs),
        }
    }
}
