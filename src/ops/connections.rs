//! The connections to the stores that are clusters, and sending each write and question to the cluster that it is for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use crate::fleet::{ClusterId, Trouble, Write};
use crate::port::inspect::{About, ClusterEvent, Condition};
use crate::port::{Directory, Inspector, LogRequest, PortError, Ports, StoreApi, Writer};
use jiff::Timestamp;

/// A cluster that has not said who it is by then is offline.
pub const DEADLINE: Duration = Duration::from_secs(8);
/// With a few sockets for each, these leave most of the usual 1024 files to the visits.
const MOST_KEPT: usize = 64;
const KEPT_FOR: Duration = Duration::from_secs(12);

pub struct Connections {
    directory: Arc<dyn Directory>,
    /// They are those of the stores that are under way.
    kept: Mutex<HashMap<String, (Connection, Instant)>>,
}

#[derive(Clone)]
pub struct Connection {
    pub api: Arc<dyn StoreApi>,
    pub uid: String,
}

pub struct Knock {
    pub outcome: Result<Connection, Trouble>,
    /// When the client certificate expires, which is known without an answer.
    pub expires: Option<Timestamp>,
}

impl From<Trouble> for Knock {
    fn from(trouble: Trouble) -> Self {
        let expires = match trouble {
            Trouble::Expired(at) => Some(at),
            _ => None,
        };
        Self {
            outcome: Err(trouble),
            expires,
        }
    }
}

impl Connections {
    /// Asks a store's cluster who it is, on a connection that is at hand or on a new one.
    pub async fn knock(&self, store: &str) -> Knock {
        let kept = self.kept().remove(store);
        if let Some((Connection { api, .. }, _)) = kept {
            let knock = ask_uid(api).await;
            // Its kubeconfig or its login may have been renewed since.
            if !matches!(knock.outcome, Err(Trouble::Refused(_))) {
                return knock;
            }
        }
        match timeout(DEADLINE, self.directory.connect(store)).await {
            Ok(Ok(api)) => ask_uid(api).await,
            Ok(Err(trouble)) => trouble.into(),
            Err(_) => Trouble::Refused("its credential helper has yet to finish".to_owned()).into(),
        }
    }

    /// For a store that is likely to be asked again in a moment.
    pub fn keep(&self, store: &str, connection: &Connection) {
        let mut kept = self.kept();
        if kept.len() < MOST_KEPT || kept.contains_key(store) {
            kept.insert(store.to_owned(), (connection.clone(), Instant::now()));
        }
    }

    /// It fails if the store's name now leads to another cluster.
    pub async fn to(&self, cluster: &ClusterId) -> Result<Arc<dyn StoreApi>, PortError> {
        let ClusterId { store, uid } = cluster;
        let kept = self
            .kept()
            .get(store)
            .map(|(connection, _)| connection.clone());
        let connection = match kept {
            Some(connection) => connection,
            None => self
                .knock(store)
                .await
                .outcome
                .map_err(|trouble| explain(store, &trouble))?,
        };
        if connection.uid != *uid {
            return Err(PortError::Unreachable(format!(
                "{store} is no longer the cluster that was last seen"
            )));
        }
        self.keep(store, &connection);
        Ok(connection.api)
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<String, (Connection, Instant)>> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|_, (_, used)| used.elapsed() < KEPT_FOR);
        kept
    }
}

async fn ask_uid(api: Arc<dyn StoreApi>) -> Knock {
    let expires = api.certificate_expiry();
    let outcome = match timeout(DEADLINE, api.uid()).await {
        Ok(Ok(uid)) => Ok(Connection { api, uid }),
        Ok(Err(error)) => Err(trouble_of(error)),
        Err(_) => Err(no_answer(DEADLINE)),
    };
    Knock { outcome, expires }
}

pub fn no_answer(limit: Duration) -> Trouble {
    Trouble::Unreachable(format!("no answer within {}s", limit.as_secs()))
}

pub fn trouble_of(error: PortError) -> Trouble {
    match error {
        PortError::Unauthorized(_) | PortError::Forbidden { .. } | PortError::ReadOnly => {
            Trouble::Refused(error.to_string())
        }
        _ => Trouble::Unreachable(error.to_string()),
    }
}

fn explain(store: &str, trouble: &Trouble) -> PortError {
    PortError::Unreachable(match trouble {
        Trouble::NoKubeconfig => format!("this machine has no kubeconfig for {store}"),
        trouble => format!("{store}: {trouble}"),
    })
}

/// Has the ports send on whatever names a store's cluster.
pub fn route(ports: &mut Ports) -> Arc<Connections> {
    let connections = Arc::new(Connections {
        directory: Arc::clone(&ports.directory),
        kept: Mutex::default(),
    });
    let router = Arc::new(Router {
        connections: Arc::clone(&connections),
        writer: Arc::clone(&ports.writer),
        inspector: Arc::clone(&ports.inspector),
    });
    ports.writer = router.clone();
    ports.inspector = router;
    connections
}

#[derive(Clone)]
struct Router {
    connections: Arc<Connections>,
    /// These two are for the record's cluster.
    writer: Arc<dyn Writer>,
    inspector: Arc<dyn Inspector>,
}

impl Router {
    async fn writer(&self, write: &Write) -> Result<Arc<dyn Writer>, PortError> {
        match write.cluster() {
            Some(cluster) => Ok(self.connections.to(cluster).await?),
            None => Ok(Arc::clone(&self.writer)),
        }
    }

    async fn inspector(
        &self,
        cluster: Option<&ClusterId>,
    ) -> Result<Arc<dyn Inspector>, PortError> {
        match cluster {
            Some(cluster) => Ok(self.connections.to(cluster).await?),
            None => Ok(Arc::clone(&self.inspector)),
        }
    }
}

#[async_trait]
impl Writer for Router {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        self.writer(write).await?.write(write).await
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        self.writer(write).await?.dry_run(write).await
    }
}

#[async_trait]
impl Inspector for Router {
    fn logs(&self, request: &LogRequest) -> BoxStream<'static, Result<String, PortError>> {
        let (router, request) = (self.clone(), request.clone());
        let lines = async move {
            Ok(router
                .inspector(request.cluster.as_deref())
                .await?
                .logs(&request))
        };
        lines.try_flatten_stream().boxed()
    }

    async fn conditions(&self, node: &str) -> Result<Vec<Condition>, PortError> {
        self.inspector.conditions(node).await
    }

    async fn events(&self, about: &About) -> Result<Vec<ClusterEvent>, PortError> {
        self.inspector(about.cluster.as_deref())
            .await?
            .events(about)
            .await
    }

    async fn object(&self, about: &About) -> Result<Option<Value>, PortError> {
        self.inspector(about.cluster.as_deref())
            .await?
            .object(about)
            .await
    }

    async fn namespaces(&self) -> Result<Vec<String>, PortError> {
        self.inspector.namespaces().await
    }

    async fn namespaces_with_rollouts(&self) -> Result<Vec<String>, PortError> {
        self.inspector.namespaces_with_rollouts().await
    }
}
