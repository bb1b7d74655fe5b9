//! Watches the cluster, and publishes a snapshot whenever something has changed.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::{OnceCell, broadcast, mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::announce::Outbox;
use super::{Error, Link, Snapshot};
use crate::config::notify::Notify;
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::{Change, Event, Fleet, Selector, labels};
use crate::port::{Feed, Place, Port, PortError};
use crate::rollout::names;

/// Changes that come within this of a snapshot share the next one.
const SETTLE: Duration = Duration::from_millis(20);
/// How long a command waits for an API server that answers, but not yet with the lists.
const WARM_UP: Duration = Duration::from_secs(10);
const WORKLOADS: &[Feed] = &[Feed::PlainDeployments, Feed::DaemonSets, Feed::PlainSets, Feed::PlainPods];
const REMARKS_KEPT: usize = 1024;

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
    remarks: broadcast::Sender<Remark>,
    pub(super) outbox: Outbox,
    user: Arc<OnceCell<String>>,
}

/// A driver's decision, for a log.
#[derive(Clone, Debug)]
pub struct Remark {
    pub subject: String,
    pub words: String,
}

impl Session {
    pub fn open(port: Arc<dyn Port>, subject: &Subject) -> Self {
        let snapshot = Snapshot { at: port.now(), namespace: port.place().namespace.clone(), ..Snapshot::default() };
        let (publish, snapshots) = watch::channel(Arc::new(snapshot.clone()));
        let mut observer = Observer {
            port: Arc::clone(&port),
            snapshot,
            streams: SelectAll::new(),
            feeds: Vec::new(),
            changed: false,
        };
        let having = |key: &str| Requirement::new::<&str>(key, Operator::Exists, []);
        let owned = match subject {
            Subject::Rollout(name) => names::owned(name).into(),
            Subject::All | Subject::Nodes => {
                Selector { match_expressions: vec![having(labels::ROLLOUT)], ..Selector::default() }
            }
        };
        let mut records = owned.clone();
        records.match_expressions.push(having(labels::RECORD));
        let workloads = [Feed::Deployments, Feed::ReplicaSets, Feed::Pods].map(|feed| feed(owned.clone()));
        for feed in [Feed::Nodes, Feed::Leases(owned)]
            .into_iter()
            .chain(workloads.into_iter().chain([Feed::Records(records)]).filter(|_| *subject != Subject::Nodes))
        {
            observer.follow(feed, Purpose::View);
        }
        let (demands, demanded) = mpsc::unbounded_channel();
        tokio::spawn(observer.run(publish, demanded));
        let remarks = broadcast::channel(REMARKS_KEPT).0;
        let outbox = Outbox::open(&port, &Notify::default(), &remarks);
        Self { port, snapshots, demands, remarks, outbox, user: Arc::default() }
    }

    pub fn notifying(self, notify: &Notify) -> Self {
        Self { outbox: Outbox::open(&self.port, notify, &self.remarks), ..self }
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
        let _ = self.demands.send(&[Feed::Neighbours, Feed::Namespaces, Feed::LimitRanges, Feed::Claims, Feed::Disks]);
    }

    /// The same for the namespace's workloads that are no rollout's.
    pub fn load_workloads(&self) {
        let _ = self.demands.send(WORKLOADS);
    }

    pub fn remarks(&self) -> broadcast::Receiver<Remark> {
        self.remarks.subscribe()
    }

    pub(super) fn remark(&self, subject: &str, words: &str) {
        let _ = self.remarks.send(Remark { subject: subject.to_owned(), words: words.to_owned() });
    }

    /// The first snapshot of which `wanted` holds.
    pub async fn until(&self, wanted: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        let found = self.snapshots().wait_for(|snapshot| wanted(snapshot)).await.map(|snapshot| Arc::clone(&snapshot));
        found.unwrap_or_else(|_| self.snapshot())
    }

    /// A live snapshot, or why there is none.
    pub async fn ready(&self) -> Result<Arc<Snapshot>, Error> {
        let mut snapshot = self.until(|snapshot| snapshot.link != Link::Loading).await;
        if matches!(snapshot.link, Link::Failing(PortError::Failed(_)) | Link::Stale { .. }) {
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
            self.until(|snapshot| known(&snapshot.fleet) || snapshot.link != Link::Live).await;
        }
    }
}

#[derive(Clone, PartialEq)]
enum Purpose {
    View,
    /// Asked for later, and done without if the user may not list it.
    Optional(Feed),
    /// Stands in for the neighbours that the user may not list, and says why.
    Namespace(String),
}

struct Followed {
    purpose: Purpose,
    listed: bool,
    error: Option<PortError>,
}

struct Observer {
    port: Arc<dyn Port>,
    snapshot: Snapshot,
    streams: SelectAll<BoxStream<'static, (usize, Result<Event, PortError>)>>,
    feeds: Vec<Followed>,
    /// Whether the surveys are out of date.
    changed: bool,
}

impl Observer {
    fn follow(&mut self, feed: Feed, purpose: Purpose) {
        let (index, optional) = (self.feeds.len(), matches!(purpose, Purpose::Optional(_)));
        let stream = self.port.watch(feed).flat_map(move |item| {
            let denied = optional && matches!(item, Err(PortError::Forbidden { .. }));
            futures::stream::iter([Some((index, item))].into_iter().chain(denied.then_some(None)))
        });
        self.streams.push(stream.scan((), |(), item| std::future::ready(item)).boxed());
        self.feeds.push(Followed { purpose, listed: false, error: None });
    }

    fn demand(&mut self, feeds: &[Feed]) {
        for feed in feeds {
            let purpose = Purpose::Optional(feed.clone());
            if self.feeds.iter().all(|known| known.purpose != purpose) {
                self.follow(feed.clone(), purpose);
            }
        }
    }

    async fn run(
        mut self,
        publish: watch::Sender<Arc<Snapshot>>,
        mut demanded: mpsc::UnboundedReceiver<&'static [Feed]>,
    ) {
        loop {
            let live = self.snapshot.link == Link::Live;
            let due =
                [self.snapshot.survey_due(), self.snapshot.lease_due()].into_iter().flatten().min().filter(|_| live);

            let mut news = tokio::select! {
                biased;
                () = publish.closed() => return,
                Some(feeds) = demanded.recv() => {
                    self.demand(feeds);
                    false
                }
                Some((feed, item)) = self.streams.next() => self.take(feed, item),
                () = wake_at(due, self.port.now()) => true,
            };
            while let Some(Some((feed, item))) = self.streams.next().now_or_never() {
                news |= self.take(feed, item);
            }
            if news {
                let began = Instant::now();
                self.refresh();
                publish.send_replace(Arc::new(self.snapshot.clone()));
                // However large the fleet, surveys take at most a third of one core.
                sleep(SETTLE.max(began.elapsed() * 2)).await;
            }
        }
    }

    /// Returns whether the item is news.
    fn take(&mut self, index: usize, item: Result<Event, PortError>) -> bool {
        let (feed, fleet) = (&mut self.feeds[index], &mut self.snapshot.fleet);
        let event = match (item, &feed.purpose) {
            (Err(denied @ PortError::Forbidden { .. }), Purpose::Optional(which)) => {
                let why = denied.to_string();
                feed.error = None;
                match which {
                    Feed::Namespaces => fleet.namespaces.deny(why),
                    Feed::LimitRanges => fleet.limit_ranges.deny(why),
                    Feed::Claims => fleet.claims.deny(why),
                    Feed::Disks => fleet.disks.deny(why),
                    Feed::PlainDeployments => fleet.plain_deployments.deny(why),
                    Feed::DaemonSets => fleet.daemon_sets.deny(why),
                    Feed::PlainSets => fleet.plain_sets.deny(why),
                    Feed::PlainPods => fleet.plain_pods.deny(why),
                    _ => self.follow(Feed::Pods(Selector::default()), Purpose::Namespace(why)),
                }
                self.changed = true;
                return true;
            }
            (Err(error), _) => return feed.error.replace(error.clone()) != Some(error),
            (Ok(Event::Pod(change)), Purpose::Namespace(why)) => {
                if !feed.listed {
                    fleet.neighbours.deny(why.clone());
                }
                Event::Neighbour(change)
            }
            // Most of what a kubelet reports changes nothing that is kept.
            (Ok(Event::Node(Change::Put(node))), _) if fleet.nodes.get(&node.name) == Some(&node) => return false,
            (Ok(event), _) => event,
        };
        (feed.listed, feed.error) = (true, None);
        self.changed |= !matches!(event, Event::Lease(_));
        fleet.apply(event);
        true
    }

    fn refresh(&mut self) {
        let now = self.port.now();
        let loaded = self.feeds.iter().all(|feed| feed.listed || feed.purpose != Purpose::View);
        let snapshot = &mut self.snapshot;
        snapshot.at = now;
        snapshot.edition += u64::from(self.changed);
        snapshot.link = match (self.feeds.iter().find_map(|feed| feed.error.clone()), &snapshot.link) {
            (Some(cause), Link::Loading | Link::Failing(_)) => Link::Failing(cause),
            (Some(cause), Link::Stale { since, .. }) => Link::Stale { since: *since, cause },
            (Some(cause), Link::Live) => Link::Stale { since: now, cause },
            (None, _) if loaded => Link::Live,
            (None, _) => Link::Loading,
        };
        match snapshot.link {
            Link::Live => snapshot.read_rollouts(
                std::mem::take(&mut self.changed) || snapshot.survey_due().is_some_and(|due| due <= now),
            ),
            Link::Stale { .. } => snapshot.read_rollouts(false),
            Link::Loading | Link::Failing(_) => {}
        }
        // A rollout cannot be judged without the workload that it has adopted.
        if !snapshot.fleet.knows_workloads()
            && snapshot.rollouts.values().flatten().any(|found| found.stored.adoption.is_some())
        {
            snapshot.link = if snapshot.link == Link::Live { Link::Loading } else { snapshot.link.clone() };
            self.demand(WORKLOADS);
        }
    }
}

/// Sleeps until a time on the cluster's clock, or for ever.
pub(super) async fn wake_at(due: Option<Timestamp>, now: Timestamp) {
    match due.and_then(|due| Instant::now().checked_add(due.duration_since(now).try_into().unwrap_or_default())) {
        Some(instant) => sleep_until(instant).await,
        None => std::future::pending().await,
    }
}
