//! A command's or the console's hold on one cluster.

mod observer;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{OnceCell, mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};

use self::observer::Observer;
use super::announce::Outbox;
pub use super::announce::Remark;
use super::{Error, Link, Snapshot};
use crate::config::Config;
use crate::config::notify::Notify;
use crate::config::prometheus::Servers;
use crate::fleet::Fleet;
use crate::port::{Feed, Place, Port, PortError};

/// How long a command waits for an API server that answers, but not yet with the lists.
const WARM_UP: Duration = Duration::from_secs(10);
const WORKLOADS: &[Feed] = &[
    Feed::PlainDeployments,
    Feed::DaemonSets,
    Feed::PlainSets,
    Feed::PlainPods,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Rollout(String),
    /// Every rollout in the namespace.
    All,
    /// The nodes, and who drives.
    Nodes,
}

/// A handle on the watches, which end when the last handle is dropped.
#[derive(Clone)]
pub struct Session {
    pub(super) port: Arc<dyn Port>,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    demands: mpsc::UnboundedSender<&'static [Feed]>,
    pub(super) outbox: Outbox,
    pub(super) prometheus: Arc<Servers>,
    user: Arc<OnceCell<String>>,
}

impl Session {
    pub fn open(port: Arc<dyn Port>, subject: &Subject) -> Self {
        let snapshot = Snapshot {
            at: port.now(),
            namespace: port.place().namespace.clone(),
            ..Snapshot::default()
        };
        let (publish, snapshots) = watch::channel(Arc::new(snapshot.clone()));
        let observer = Observer::new(Arc::clone(&port), snapshot, subject);
        let (demands, demanded) = mpsc::unbounded_channel();
        tokio::spawn(observer.run(publish, demanded));
        let outbox = Outbox::open(&port, &Notify::default());
        Self {
            port,
            snapshots,
            demands,
            outbox,
            prometheus: Arc::default(),
            user: Arc::default(),
        }
    }

    /// With the config's webhook, and its logins to Prometheus.
    pub fn configured(self, config: &Config) -> Self {
        let outbox = Outbox::open(&self.port, &config.notify);
        Self {
            outbox,
            prometheus: Arc::new(config.prometheus.clone()),
            ..self
        }
    }

    /// A session like this one, on every rollout of the namespace.
    pub fn widened(&self) -> Self {
        let wide = Self::open(Arc::clone(&self.port), &Subject::All);
        Self {
            outbox: self.outbox.clone(),
            prometheus: Arc::clone(&self.prometheus),
            ..wide
        }
    }

    pub fn place(&self) -> &Place {
        self.port.place()
    }

    pub fn now(&self) -> Timestamp {
        self.port.now()
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshots.borrow())
    }

    pub fn snapshots(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.snapshots.clone()
    }

    pub(super) async fn user(&self) -> &str {
        self.user.get_or_init(|| self.port.user()).await
    }

    /// Starts to watch the pods of all namespaces and all else that bears on placement, if it does not yet.
    pub fn load_neighbours(&self) {
        let _ = self.demands.send(&[
            Feed::Neighbours,
            Feed::Namespaces,
            Feed::LimitRanges,
            Feed::Claims,
            Feed::Disks,
            Feed::PriorityClasses,
        ]);
    }

    /// The same for the namespace's workloads that are no rollout's.
    pub fn load_workloads(&self) {
        let _ = self.demands.send(WORKLOADS);
    }

    /// The first snapshot of which `wanted` holds.
    pub async fn until(&self, wanted: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        let found = self
            .snapshots()
            .wait_for(|snapshot| wanted(snapshot))
            .await
            .map(|snapshot| Arc::clone(&snapshot));
        found.unwrap_or_else(|_| self.snapshot())
    }

    /// A live snapshot, or why there is none.
    pub async fn ready(&self) -> Result<Arc<Snapshot>, Error> {
        let mut snapshot = self.until(|snapshot| snapshot.link != Link::Loading).await;
        if matches!(
            snapshot.link,
            Link::Failing(PortError::Failed(_)) | Link::Stale { .. }
        ) {
            snapshot = timeout(WARM_UP, self.until(|snapshot| snapshot.link == Link::Live))
                .await
                .unwrap_or_else(|_| self.snapshot());
        }
        match &snapshot.link {
            Link::Failing(cause) => Err(cause.clone().into()),
            _ => snapshot.check_live().map(|()| snapshot),
        }
    }

    /// A live snapshot that holds other teams' pods too.
    pub async fn ready_with_neighbours(&self) -> Result<Arc<Snapshot>, Error> {
        self.load_neighbours();
        self.ready_with(Fleet::knows_surroundings).await
    }

    pub async fn ready_with_workloads(&self) -> Result<Arc<Snapshot>, Error> {
        self.load_workloads();
        self.ready_with(Fleet::knows_workloads).await
    }

    async fn ready_with(&self, known: fn(&Fleet) -> bool) -> Result<Arc<Snapshot>, Error> {
        loop {
            let snapshot = self.ready().await?;
            if known(&snapshot.fleet) {
                return Ok(snapshot);
            }
            self.until(|snapshot| known(&snapshot.fleet) || snapshot.link != Link::Live)
                .await;
        }
    }
}

/// Sleeps until a time on the cluster's clock, or for ever.
pub(super) async fn wake_at(due: Option<Timestamp>, now: Timestamp) {
    match due.and_then(|due| {
        Instant::now().checked_add(due.duration_since(now).try_into().unwrap_or_default())
    }) {
        Some(instant) => sleep_until(instant).await,
        None => std::future::pending().await,
    }
}
