//! Watches the cluster, and publishes a snapshot whenever something has changed.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::{Subject, WORKLOADS, wake_at};
use crate::fleet::selector::{Operator, Requirement};
use crate::fleet::{Change, Event, Selector, labels};
use crate::ops::{Link, Snapshot};
use crate::port::{Feed, Port, PortError};
use crate::rollout::names;

/// Changes that come within this of a snapshot share the next one.
const SETTLE: Duration = Duration::from_millis(20);
/// An API server that has just started denies everything until it has loaded its roles.
const DOUBT_A_DENIAL_FOR: Duration = Duration::from_secs(20);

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

pub struct Observer {
    port: Arc<dyn Port>,
    snapshot: Snapshot,
    streams: SelectAll<BoxStream<'static, (usize, Result<Event, PortError>)>>,
    feeds: Vec<Followed>,
    /// Whether the surveys are out of date.
    changed: bool,
}

impl Observer {
    pub fn new(port: Arc<dyn Port>, snapshot: Snapshot, subject: &Subject) -> Self {
        let mut observer = Self {
            port,
            snapshot,
            streams: SelectAll::new(),
            feeds: Vec::new(),
            changed: false,
        };
        let having = |key: &str| Requirement::new::<&str>(key, Operator::Exists, []);
        let owned = match subject {
            Subject::Rollout(name) => names::owned(name).into(),
            Subject::All | Subject::Nodes => Selector {
                match_expressions: vec![having(labels::ROLLOUT)],
                ..Selector::default()
            },
        };
        let mut records = owned.clone();
        records.match_expressions.push(having(labels::RECORD));
        let workloads =
            [Feed::Deployments, Feed::ReplicaSets, Feed::Pods].map(|feed| feed(owned.clone()));
        for feed in [Feed::Nodes, Feed::Leases(owned)].into_iter().chain(
            workloads
                .into_iter()
                .chain([Feed::Records(records)])
                .filter(|_| *subject != Subject::Nodes),
        ) {
            observer.follow(feed, Purpose::View);
        }
        observer
    }

    fn follow(&mut self, feed: Feed, purpose: Purpose) {
        let index = self.feeds.len();
        let mut items = self.port.watch(feed);
        if matches!(purpose, Purpose::Optional(_)) {
            items = until_denied(items);
        }
        self.streams
            .push(items.map(move |item| (index, item)).boxed());
        self.feeds.push(Followed {
            purpose,
            listed: false,
            error: None,
        });
    }

    fn demand(&mut self, feeds: &[Feed]) {
        for feed in feeds {
            let purpose = Purpose::Optional(feed.clone());
            if self.feeds.iter().all(|known| known.purpose != purpose) {
                self.follow(feed.clone(), purpose);
            }
        }
    }

    pub async fn run(
        mut self,
        publish: watch::Sender<Arc<Snapshot>>,
        mut demanded: mpsc::UnboundedReceiver<&'static [Feed]>,
    ) {
        loop {
            let live = self.snapshot.link == Link::Live;
            let due = [self.snapshot.survey_due(), self.snapshot.lease_due()]
                .into_iter()
                .flatten()
                .min()
                .filter(|_| live);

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
                    Feed::PriorityClasses => fleet.priority_classes.deny(why),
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
            (Ok(Event::Node(Change::Put(node))), _)
                if fleet.nodes.get(&node.name) == Some(&node) =>
            {
                return false;
            }
            (Ok(event), _) => event,
        };
        (feed.listed, feed.error) = (true, None);
        self.changed |= !matches!(event, Event::Lease(_));
        fleet.apply(event);
        true
    }

    fn refresh(&mut self) {
        let now = self.port.now();
        let loaded = self
            .feeds
            .iter()
            .all(|feed| feed.listed || feed.purpose != Purpose::View);
        let snapshot = &mut self.snapshot;
        snapshot.at = now;
        snapshot.edition += u64::from(self.changed);
        snapshot.link = match (
            self.feeds.iter().find_map(|feed| feed.error.clone()),
            &snapshot.link,
        ) {
            (Some(cause), Link::Loading | Link::Failing(_)) => Link::Failing(cause),
            (Some(cause), Link::Stale { since, .. }) => Link::Stale {
                since: *since,
                cause,
            },
            (Some(cause), Link::Live) => Link::Stale { since: now, cause },
            (None, _) if loaded => Link::Live,
            (None, _) => Link::Loading,
        };
        match snapshot.link {
            Link::Live => snapshot.read_rollouts(
                std::mem::take(&mut self.changed)
                    || snapshot.survey_due().is_some_and(|due| due <= now),
            ),
            Link::Stale { .. } => snapshot.read_rollouts(false),
            Link::Loading | Link::Failing(_) => {}
        }
        // A rollout cannot be judged without the workload that it has adopted.
        if !snapshot.fleet.knows_workloads()
            && snapshot
                .rollouts
                .values()
                .flatten()
                .any(|found| found.stored.adoption.is_some())
        {
            snapshot.link = if snapshot.link == Link::Live {
                Link::Loading
            } else {
                snapshot.link.clone()
            };
            self.demand(WORKLOADS);
        }
    }
}

/// Ends with the denial that is believed: the first if the feed was never allowed, or else one that has lasted.
fn until_denied(
    items: BoxStream<'static, Result<Event, PortError>>,
) -> BoxStream<'static, Result<Event, PortError>> {
    let (mut was_allowed, mut denied_since) = (false, None);
    let judged = items.flat_map(move |item| {
        let Err(denied @ PortError::Forbidden { .. }) = &item else {
            was_allowed |= item.is_ok();
            denied_since = None;
            return futures::stream::iter(vec![Some(item)]);
        };
        let since = denied_since.get_or_insert_with(Instant::now);
        if was_allowed && since.elapsed() < DOUBT_A_DENIAL_FOR {
            return futures::stream::iter(vec![Some(Err(PortError::Unreachable(
                denied.to_string(),
            )))]);
        }
        futures::stream::iter(vec![Some(item), None])
    });
    judged.scan((), |(), item| std::future::ready(item)).boxed()
}
