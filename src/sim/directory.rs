//! The simulated stores' clusters, behind the same interface as real ones.

use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, future};
use jiff::Timestamp;
use serde_json::Value;

use super::clusters;
use super::port::Sim;
use crate::fleet::stack::ApiResource;
use crate::fleet::{Change, Event, Kubeconfig, Kubeconfigs, Meta, Trouble, Write};
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{
    Catalog, Clock, Directory, Events, Feed, Identity, Inspector, LogRequest, PortError, Ports,
    Right, Secrets, ServedKind, StoreApi, StoredSecret, Watcher, Writer,
};

/// Gives these ports of a simulated cluster a kubeconfig for each of its nodes.
pub fn with_clusters(sim: &Arc<Sim>, ports: Ports) -> Ports {
    let directory = Arc::new(SimDirectory {
        sim: Arc::clone(sim),
        ports: ports.clone(),
    });
    Ports { directory, ..ports }
}

#[derive(Clone)]
struct SimDirectory {
    sim: Arc<Sim>,
    ports: Ports,
}

struct SimStore {
    of: SimDirectory,
    name: String,
}

#[async_trait]
impl Directory for SimDirectory {
    async fn list(&self) -> Result<Kubeconfigs, PortError> {
        Ok(self.sim.with(|world| {
            world
                .fleet
                .nodes
                .iter()
                .map(|node| (node.name.clone(), Kubeconfig::Context(node.name.clone())))
                .collect()
        }))
    }

    async fn connect(&self, store: &str) -> Result<Arc<dyn StoreApi>, Trouble> {
        Ok(Arc::new(SimStore {
            of: self.clone(),
            name: store.to_owned(),
        }))
    }
}

impl SimStore {
    fn in_the_world(&self, about: &About) -> About {
        About {
            namespace: about
                .namespace
                .as_ref()
                .map(|namespace| format!("{}.{namespace}", self.name)),
            ..about.clone()
        }
    }
}

#[async_trait]
impl StoreApi for SimStore {
    async fn uid(&self) -> Result<String, PortError> {
        let uid = self.of.sim.with(|world| world.cluster_uid(&self.name));
        uid.map_err(|trouble| PortError::Unreachable(trouble.to_string()))
    }

    async fn list(&self, feed: Feed) -> Result<Event, PortError> {
        self.uid().await?;
        Ok(self
            .of
            .sim
            .with(|world| world.list_in_cluster(&self.name, &feed)))
    }

    fn certificate_expiry(&self) -> Option<Timestamp> {
        None
    }
}

impl Clock for SimStore {
    fn now(&self) -> Timestamp {
        self.of.ports.clock.now()
    }
}

impl Watcher for SimStore {
    /// Only its pods are ever watched, and only to know that one has changed.
    fn watch(&self, feed: Feed) -> Events {
        let name = self.name.clone();
        let is_of_another = move |event: &Result<Event, PortError>| matches!(event, Ok(Event::StackPod(Change::Put(pod) | Change::Gone(pod))) if !pod.is_on(&name));
        self.of
            .sim
            .watch(feed)
            .filter(move |event| future::ready(!is_of_another(event)))
            .boxed()
    }
}

#[async_trait]
impl Writer for SimStore {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        self.uid().await?;
        self.of
            .ports
            .writer
            .write(&clusters::in_the_world(write))
            .await
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        self.uid().await?;
        self.of
            .ports
            .writer
            .dry_run(&clusters::in_the_world(write))
            .await
    }
}

#[async_trait]
impl Identity for SimStore {
    async fn user(&self) -> String {
        self.of.ports.identity.user().await
    }

    async fn may(&self, right: &Right<'_>) -> Result<bool, PortError> {
        self.of.ports.identity.may(right).await
    }

    async fn server_version(&self) -> Result<String, PortError> {
        Ok(clusters::VERSION.to_owned())
    }
}

#[async_trait]
impl Inspector for SimStore {
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>> {
        self.of.ports.inspector.logs(request)
    }

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        self.of.ports.inspector.conditions(node).await
    }

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        self.of
            .ports
            .inspector
            .events(&self.in_the_world(about))
            .await
    }

    async fn object(&self, about: &About) -> Result<Option<Value>, PortError> {
        self.of
            .ports
            .inspector
            .object(&self.in_the_world(about))
            .await
    }

    async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        self.of.ports.inspector.namespaces().await
    }

    async fn namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError> {
        Ok(Vec::new())
    }
}

/// A simulated store has nothing but what the rollout has written.
#[async_trait]
impl Catalog for SimStore {
    async fn kinds(&self, api_version: &str) -> Result<Vec<ServedKind>, PortError> {
        self.of.ports.catalog.kinds(api_version).await
    }

    async fn find_everywhere(&self, _: &ApiResource, _: &str) -> Result<Vec<Meta>, PortError> {
        Ok(Vec::new())
    }

    async fn secrets(&self, _: Secrets<'_>) -> Result<Vec<StoredSecret>, PortError> {
        Ok(Vec::new())
    }
}
