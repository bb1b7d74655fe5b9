//! Watches the cluster, and publishes a snapshot whenever something has changed.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::{Notify, OnceCell, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Error, Link, Snapshot};
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::{Change, Event, OnDemand, Selector, Table, labels};
use crate::port::{Feed, Place, Port, PortError};
use crate::rollout::names;

/// Changes that come within this of a snapshot share the next one.
const SETTLE: Duration = Duration::from_millis(20);
/// How long a command waits for an API server that answers, but not yet with the lists.
const WARM_UP: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Rollout(String),
    /// Every rollout in the namespace.
    All,
    /// The nodes alone.
    Nodes,
}

/// A handle on the watches, which end when the last handle is dropped.
#[derive(Clone)]
pub struct Session {
    pub(super) port: Arc<dyn Port>,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    want_neighbours: Arc<Notify>,
    user: Arc<OnceCell<String>>,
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
        let workloads =
            [Feed::Deployments, Feed::ReplicaSets, Feed::Pods, Feed::Leases].map(|feed| feed(owned.clone()));
        for feed in std::iter::once(Feed::Nodes)
            .chain(workloads.into_iter().chain([Feed::Records(records)]).filter(|_| *subject != Subject::Nodes))
        {
            observer.follow(feed, Purpose::View);
        }
        let want_neighbours = Arc::new(Notify::new());
        tokio::spawn(observer.run(publish, Arc::clone(&want_neighbours)));
        Self { port, snapshots, want_neighbours, user: Arc::default() }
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

    /// Starts to watch the pods of all namespaces, if that has not been asked for yet.
    pub fn load_neighbours(&self) {
        self.want_neighbours.notify_one();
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
        loop {
            let snapshot = self.ready().await?;
            if snapshot.fleet.neighbours.answered() {
                return Ok(snapshot);
            }
            self.until(|snapshot| snapshot.fleet.neighbours.answered() || snapshot.link != Link::Live).await;
        }
    }
}

#[derive(Clone, PartialEq)]
enum Purpose {
    View,
    Neighbours,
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
        let (index, optional) = (self.feeds.len(), purpose == Purpose::Neighbours);
        let stream = self.port.watch(feed).flat_map(move |item| {
            let denied = optional && matches!(item, Err(PortError::Forbidden { .. }));
            futures::stream::iter([Some((index, item))].into_iter().chain(denied.then_some(None)))
        });
        self.streams.push(stream.scan((), |(), item| std::future::ready(item)).boxed());
        self.feeds.push(Followed { purpose, listed: false, error: None });
    }

    async fn run(mut self, publish: watch::Sender<Arc<Snapshot>>, want_neighbours: Arc<Notify>) {
        loop {
            let live = self.snapshot.link == Link::Live;
            let due =
                [self.snapshot.survey_due(), self.snapshot.lease_due()].into_iter().flatten().min().filter(|_| live);
            let asked = self.feeds.iter().any(|feed| feed.purpose != Purpose::View);
            let mut news = tokio::select! {
                biased;
                () = publish.closed() => return,
                () = want_neighbours.notified(), if !asked => {
                    self.follow(Feed::Neighbours, Purpose::Neighbours);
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
            (Err(denied @ PortError::Forbidden { .. }), Purpose::Neighbours) => {
                feed.error = None;
                self.follow(Feed::Pods(Selector::default()), Purpose::Namespace(denied.to_string()));
                return false;
            }
            (Err(error), _) => return feed.error.replace(error.clone()) != Some(error),
            (Ok(Event::Pod(change)), Purpose::Namespace(why)) => {
                if !feed.listed {
                    fleet.neighbours = OnDemand::Partial(Table::default(), why.clone());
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
    }
}

/// Sleeps until a time on the cluster's clock, or for ever.
pub(super) async fn wake_at(due: Option<Timestamp>, now: Timestamp) {
    match due.and_then(|due| Instant::now().checked_add(due.duration_since(now).try_into().unwrap_or_default())) {
        Some(instant) => sleep_until(instant).await,
        None => std::future::pending().await,
    }
}
