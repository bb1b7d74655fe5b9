//! Reading the view, and waiting for it.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::observer::{Observer, Request};
use super::subject::{NEIGHBOURS, Subject, WORKLOADS};
use crate::fleet::stack::ApiResource;
use crate::fleet::{Blob, Change, Event, Fleet, Labels, Report, labels};
use crate::ops::error::Error;
use crate::ops::snapshot::{Link, Rollout, Snapshot};
use crate::port::{Feed, PortError, Ports, Watcher};
use crate::rollout::engine::Freshness;
use crate::rollout::record::format;

/// How long a watch gets to show a write that has landed.
pub const CATCH_UP: Duration = Duration::from_secs(5);
/// How long a command waits for an API server that answers, but not yet with the lists.
const WARM_UP: Duration = Duration::from_secs(10);

/// A handle on the watches, which end when the last handle is dropped.
#[derive(Clone)]
pub struct View {
    watcher: Arc<dyn Watcher>,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    requests: mpsc::UnboundedSender<Request>,
    subject: Subject,
}

impl View {
    pub fn open(ports: &Ports, subject: &Subject) -> Self {
        let snapshot = Snapshot {
            at: ports.clock.now(),
            namespace: ports.place.namespace.clone(),
            ..Snapshot::default()
        };
        let (publish, snapshots) = watch::channel(Arc::new(snapshot.clone()));
        let (requests, requested) = mpsc::unbounded_channel();
        let observer = Observer::new(ports, snapshot, subject);
        tokio::spawn(observer.run(publish, requested));
        Self {
            watcher: Arc::clone(&ports.watcher),
            snapshots,
            requests,
            subject: subject.clone(),
        }
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshots.borrow())
    }

    pub fn snapshots(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.snapshots.clone()
    }

    /// Starts to watch the pods of all namespaces and all else that bears on placement, if it does not yet.
    pub fn load_neighbours(&self) {
        let _ = self.requests.send(Request::Watch(NEIGHBOURS.to_vec()));
    }

    /// Starts to watch the namespace's workloads that are no rollout's, if it does not yet.
    pub fn load_workloads(&self) {
        let _ = self.requests.send(Request::Watch(WORKLOADS.to_vec()));
    }

    /// Tells the view what visits to a rollout's clusters have found. The result resolves once its snapshots show that.
    pub fn report(&self, rollout: &str, reports: Vec<Report>) -> impl Future<Output = ()> {
        let times: Vec<_> = reports
            .iter()
            .map(|report| (report.store.clone(), report.at))
            .collect();
        if !reports.is_empty() {
            let _ = self
                .requests
                .send(Request::Take(rollout.to_owned(), reports));
        }
        async move {
            let tried_at =
                |snapshot: &Snapshot, store| snapshot.fleet.cluster(rollout, store)?.tried_at();
            self.until(|snapshot| {
                times
                    .iter()
                    .all(|(store, at)| tried_at(snapshot, store) >= Some(*at))
            })
            .await;
        }
    }

    /// The first snapshot of which `wanted` holds.
    pub async fn until(&self, wanted: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        let mut snapshots = self.snapshots();
        match snapshots.wait_for(|snapshot| wanted(snapshot)).await {
            Ok(snapshot) => Arc::clone(&snapshot),
            Err(_) => self.snapshot(),
        }
    }

    /// Waits until `wanted` holds, but for no longer than `limit`.
    pub async fn wait_up_to(&self, limit: Duration, wanted: impl Fn(&Snapshot) -> bool) {
        let _ = timeout(limit, self.until(wanted)).await;
    }

    /// A live snapshot, or why there is none.
    pub async fn ready(&self) -> Result<Arc<Snapshot>, Error> {
        let mut snapshot = self.until(|snapshot| snapshot.link != Link::Loading).await;
        let may_pass = matches!(
            snapshot.link,
            Link::Failing(PortError::Failed(_)) | Link::Stale { .. }
        );
        if may_pass {
            let live = timeout(WARM_UP, self.until(Snapshot::is_live)).await;
            snapshot = live.unwrap_or_else(|_| self.snapshot());
        }
        if let Link::Failing(cause) = &snapshot.link {
            return Err(cause.clone().into());
        }
        snapshot.check_live()?;
        Ok(snapshot)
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

    /// A live snapshot that holds a stack's objects of these kinds, before any record names them.
    pub async fn ready_with_stack(
        &self,
        kinds: &[Arc<ApiResource>],
    ) -> Result<Arc<Snapshot>, Error> {
        let _ = self.requests.send(Request::Watch(
            self.subject.stack_feeds(&self.snapshot().namespace, kinds),
        ));
        self.ready_with(|fleet| fleet.stacks.has_answered(kinds))
            .await
    }

    async fn ready_with(&self, known: impl Fn(&Fleet) -> bool) -> Result<Arc<Snapshot>, Error> {
        loop {
            let snapshot = self.ready().await?;
            if known(&snapshot.fleet) {
                return Ok(snapshot);
            }
            self.until(|snapshot| known(&snapshot.fleet) || !snapshot.is_live())
                .await;
        }
    }

    /// A live snapshot in which each record is either current or known to be outdated.
    pub async fn ready_without_lag(&self) -> Result<Arc<Snapshot>, Error> {
        self.rule_out_lag(self.ready().await?).await
    }

    /// Tells a record that is older than the cluster from a watch that lags for a moment. Returns the snapshot, or a
    /// later one, in which each record is either current or known to be outdated.
    pub async fn rule_out_lag(&self, mut snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>, Error> {
        loop {
            let in_doubt: Vec<&Rollout> = snapshot
                .readable_rollouts()
                .filter(|found| is_in_doubt(found))
                .collect();
            if in_doubt.is_empty() {
                return Ok(snapshot);
            }
            // These are read after the stamps were seen, so they hold every admission that led to one.
            let heads = self.read_heads().await?;
            if in_doubt.iter().all(|rollout| is_newest(rollout, &heads)) {
                let mut certain = Snapshot::clone(&snapshot);
                for rollout in certain.rollouts.values_mut().flatten() {
                    rollout.status = Arc::new(rollout.status.without_lag());
                }
                return Ok(Arc::new(certain));
            }
            let has_new_records =
                |later: &Snapshot| !later.fleet.records.same_as(&snapshot.fleet.records);
            self.wait_up_to(CATCH_UP, has_new_records).await;
            snapshot = self.ready().await?;
        }
    }

    /// Asks the cluster for a later version of this record. If it has one, this fails once the watch has caught up.
    pub async fn check_is_newest(&self, rollout: &Rollout) -> Result<(), Error> {
        let heads = self.read_heads().await?;
        if is_newest(rollout, &heads) {
            return Ok(());
        }
        self.wait_up_to(CATCH_UP, |later| later.has_replaced(rollout))
            .await;
        Err(Error::Outdated)
    }

    async fn read_heads(&self) -> Result<Vec<Arc<Blob>>, Error> {
        let is_head: Labels = [(labels::RECORD, format::HEAD)].into_iter().collect();
        // A watch begins with a fresh list.
        let mut events = self.watcher.watch(Feed::Records(is_head.into()));
        match events.next().await.transpose()? {
            Some(Event::Record(Change::Listed(heads))) => Ok(heads),
            _ => Err(Error::Stale(
                "the record could not be read again".to_owned(),
            )),
        }
    }
}

fn is_newest(rollout: &Rollout, heads: &[Arc<Blob>]) -> bool {
    heads.iter().any(|head| head.meta.seen() == rollout.head)
}

fn is_in_doubt(rollout: &Rollout) -> bool {
    matches!(rollout.status.freshness, Freshness::InDoubt(_))
}
