//! Watches the cluster, and publishes a snapshot whenever something has changed.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::clusters::{kubeconfigs, take_news};
use super::denial::until_denied;
use super::subject::{Subject, WORKLOADS};
use crate::fleet::{Change, Event, Fleet, Report, Selector};
use crate::ops::snapshot::{Link, Snapshot, Trackers};
use crate::ops::timer::wake_at;
use crate::port::{Clock, Directory, Events, Feed, PortError, Ports, Watcher};

/// Changes that come within this of a snapshot share the next one.
const SETTLE: Duration = Duration::from_millis(20);

pub enum Request {
    Watch(Vec<Feed>),
    /// What visits to a rollout's clusters have found.
    Take(String, Vec<Report>),
}

#[derive(Clone, PartialEq)]
enum Purpose {
    /// The view is not live without it.
    Required,
    /// It was asked for later, and is done without if the user may not list it.
    Optional(Feed),
    Kubeconfigs,
    /// It stands in for the neighbours that the user may not list, and says why.
    OwnNamespace(String),
}

struct Watch {
    purpose: Purpose,
    listed: bool,
    error: Option<PortError>,
}

pub struct Observer {
    watcher: Arc<dyn Watcher>,
    clock: Arc<dyn Clock>,
    directory: Arc<dyn Directory>,
    snapshot: Snapshot,
    /// Each item comes with its watch's index in `watches`.
    streams: SelectAll<BoxStream<'static, (usize, Result<Event, PortError>)>>,
    watches: Vec<Watch>,
    subject: Subject,
    trackers: Trackers,
    /// Whether the surveys are out of date.
    changed: bool,
}

impl Observer {
    pub fn new(ports: &Ports, snapshot: Snapshot, subject: &Subject) -> Self {
        let mut observer = Self {
            watcher: Arc::clone(&ports.watcher),
            clock: Arc::clone(&ports.clock),
            directory: Arc::clone(&ports.directory),
            snapshot,
            streams: SelectAll::new(),
            watches: Vec::new(),
            subject: subject.clone(),
            trackers: Trackers::new(),
            changed: false,
        };
        for feed in subject.feeds() {
            observer.watch(feed, Purpose::Required);
        }
        observer
    }

    pub async fn run(
        mut self,
        publish: watch::Sender<Arc<Snapshot>>,
        mut requests: mpsc::UnboundedReceiver<Request>,
    ) {
        loop {
            let due = self.next_due();
            let mut has_news = tokio::select! {
                biased;
                () = publish.closed() => return,
                Some(request) = requests.recv() => self.answer(request),
                Some((index, item)) = self.streams.next() => self.take(index, item),
                () = wake_at(due, self.clock.now()) => true,
            };
            // Whatever else has arrived goes into the same snapshot.
            while let Some(Some((index, item))) = self.streams.next().now_or_never() {
                has_news |= self.take(index, item);
            }
            while let Ok(request) = requests.try_recv() {
                has_news |= self.answer(request);
            }
            if has_news {
                let began = Instant::now();
                self.refresh();
                let before = publish.send_replace(Arc::new(self.snapshot.clone()));
                log_link(&before.link, &self.snapshot.link);
                log_leases(&before.fleet, &self.snapshot.fleet);
                drop(before);
                // However large the fleet, surveys take at most a fifth of one core, and a driver's steps as much again.
                if self.snapshot.link != Link::Loading {
                    sleep(SETTLE.max(began.elapsed() * 4)).await;
                }
            }
        }
    }

    /// Returns whether the request brings news.
    fn answer(&mut self, request: Request) -> bool {
        match request {
            Request::Watch(feeds) => {
                self.watch_optional(&feeds);
                false
            }
            Request::Take(rollout, reports) => {
                reports
                    .into_iter()
                    .for_each(|report| self.snapshot.fleet.take_report(&rollout, report));
                self.changed = true;
                true
            }
        }
    }

    /// When the snapshot goes out of date by time alone.
    fn next_due(&self) -> Option<Timestamp> {
        if !self.snapshot.is_live() {
            return None;
        }
        let due = [self.snapshot.status_due(), self.snapshot.lease_due()];
        due.into_iter().flatten().min()
    }

    fn watch(&mut self, feed: Feed, purpose: Purpose) {
        let mut items = self.watcher.watch(feed);
        if matches!(purpose, Purpose::Optional(_)) {
            items = until_denied(items);
        }
        self.follow(items, purpose);
    }

    fn follow(&mut self, items: Events, purpose: Purpose) {
        let index = self.watches.len();
        self.streams
            .push(items.map(move |item| (index, item)).boxed());
        self.watches.push(Watch {
            purpose,
            listed: false,
            error: None,
        });
    }

    fn watch_optional(&mut self, feeds: &[Feed]) {
        for feed in feeds {
            let is_it = |known: &Watch| matches!(&known.purpose, Purpose::Optional(known) if known.is_same_as(feed));
            if !self.watches.iter().any(is_it) {
                self.watch(feed.clone(), Purpose::Optional(feed.clone()));
            }
        }
    }

    /// Returns whether the item is news.
    fn take(&mut self, index: usize, item: Result<Event, PortError>) -> bool {
        match item {
            Ok(event) => self.take_event(index, event),
            Err(error) => self.take_error(index, error),
        }
    }

    fn take_event(&mut self, index: usize, event: Event) -> bool {
        let watch = &mut self.watches[index];
        let fleet = &mut self.snapshot.fleet;
        // Most of what a kubelet reports changes nothing that is kept.
        let is_known = match &event {
            Event::Node(Change::Put(node)) => fleet.nodes.get(&node.name) == Some(node),
            Event::Neighbour(Change::Put(pod)) => fleet.neighbours.get(&pod.meta.uid) == Some(pod),
            _ => false,
        };
        if is_known {
            return false;
        }
        let event = match (event, &watch.purpose) {
            (Event::Pod(change), Purpose::OwnNamespace(why)) => {
                if !watch.listed {
                    fleet.neighbours.deny(why.clone());
                }
                Event::Neighbour(change)
            }
            (event, _) => event,
        };
        watch.listed = true;
        watch.error = None;
        self.changed |= match &event {
            Event::Lease(_) => false,
            Event::Record(change) => take_news(fleet, change),
            _ => true,
        };
        fleet.apply(event);
        true
    }

    fn take_error(&mut self, index: usize, error: PortError) -> bool {
        let watch = &mut self.watches[index];
        if let Purpose::Optional(feed) = watch.purpose.clone()
            && matches!(error, PortError::Forbidden { .. })
        {
            watch.error = None;
            self.do_without(&feed, error.to_string());
            return true;
        }
        // An old release may have a kind whose definition has since been deleted, and all its objects with it.
        if let (Purpose::Optional(Feed::StackObjects(kind, _)), PortError::Conflict(_)) =
            (&watch.purpose, &error)
        {
            let none = Event::StackObject(Arc::clone(kind), Change::Listed(Vec::new()));
            return self.take_event(index, none);
        }
        let is_new = watch.error.as_ref() != Some(&error);
        watch.error = Some(error);
        is_new
    }

    fn do_without(&mut self, feed: &Feed, why: String) {
        tracing::warn!(cause = why, "doing without a watch");
        let fleet = &mut self.snapshot.fleet;
        match feed {
            Feed::Namespaces => fleet.namespaces.deny(why),
            Feed::LimitRanges => fleet.limit_ranges.deny(why),
            Feed::Claims => fleet.claims.deny(why),
            Feed::Disks => fleet.disks.deny(why),
            Feed::PriorityClasses => fleet.priority_classes.deny(why),
            Feed::PlainDeployments => fleet.plain_deployments.deny(why),
            Feed::DaemonSets => fleet.daemon_sets.deny(why),
            Feed::PlainSets => fleet.plain_sets.deny(why),
            Feed::PlainPods => fleet.plain_pods.deny(why),
            Feed::StackObjects(kind, _) => fleet.stacks.table_mut(kind).deny(why),
            Feed::StackPods(_) => fleet.stacks.pods.deny(why),
            Feed::StorageClasses => fleet.stacks.storage_classes.deny(why),
            _ => self.watch(Feed::Pods(Selector::default()), Purpose::OwnNamespace(why)),
        }
        self.changed = true;
    }

    fn refresh(&mut self) {
        let now = self.clock.now();
        self.snapshot.at = now;
        self.snapshot.edition += u64::from(self.changed);
        self.snapshot.link = self.link(now);
        match self.snapshot.link {
            Link::Live => {
                let is_due = self.snapshot.status_due().is_some_and(|due| due <= now);
                self.snapshot
                    .read_rollouts(self.changed || is_due, &mut self.trackers);
                self.changed = false;
            }
            Link::Stale { .. } => self.snapshot.read_rollouts(false, &mut self.trackers),
            Link::Loading | Link::Failing(_) => {}
        }
        if self.lacks_an_adopted_workload() {
            self.wait_for(WORKLOADS);
        }
        let has_clusters = self
            .snapshot
            .readable_rollouts()
            .any(|found| found.stored.has_clusters());
        if has_clusters && self.snapshot.fleet.kubeconfigs.is_none() {
            self.wait_for(&[]);
            if self
                .watches
                .iter()
                .all(|watch| watch.purpose != Purpose::Kubeconfigs)
            {
                self.follow(
                    kubeconfigs(Arc::clone(&self.directory)),
                    Purpose::Kubeconfigs,
                );
            }
        }
        let kinds = self.snapshot.stack_kinds();
        if !kinds.is_empty() && !self.snapshot.fleet.stacks.has_answered(&kinds) {
            self.wait_for(&self.subject.stack_feeds(&self.snapshot.namespace, &kinds));
        }
    }

    /// For feeds without which a rollout cannot be judged.
    fn wait_for(&mut self, feeds: &[Feed]) {
        if self.snapshot.is_live() {
            self.snapshot.link = Link::Loading;
        }
        self.watch_optional(feeds);
    }

    fn link(&self, now: Timestamp) -> Link {
        let Some(cause) = self.watches.iter().find_map(|watch| watch.error.clone()) else {
            let is_awaited = |watch: &Watch| watch.purpose == Purpose::Required && !watch.listed;
            if self.watches.iter().any(is_awaited) {
                return Link::Loading;
            }
            return Link::Live;
        };
        match self.snapshot.link {
            Link::Loading | Link::Failing(_) => Link::Failing(cause),
            Link::Stale { since, .. } => Link::Stale { since, cause },
            Link::Live => Link::Stale { since: now, cause },
        }
    }

    fn lacks_an_adopted_workload(&self) -> bool {
        let mut rollouts = self.snapshot.readable_rollouts();
        !self.snapshot.fleet.knows_workloads()
            && rollouts.any(|found| found.stored.adoption.is_some())
    }
}

fn log_link(before: &Link, after: &Link) {
    if before == after {
        return;
    }
    match after {
        Link::Live => tracing::info!("the view is live"),
        Link::Loading => tracing::info!("the view is loading"),
        Link::Failing(cause) => tracing::warn!(cause = cause.to_string(), "the view cannot load"),
        Link::Stale { cause, .. } => tracing::warn!(cause = cause.to_string(), "the view is stale"),
    }
}

fn log_leases(before: &Fleet, after: &Fleet) {
    for current in after.leases.iter() {
        let lease: &str = &current.meta.name;
        let last_holder = before.leases.get(lease).and_then(|old| old.holder.as_ref());
        if last_holder == current.holder.as_ref() {
            continue;
        }
        match &current.holder {
            Some(holder) => tracing::info!(lease, holder, "the Lease is held"),
            None => tracing::info!(lease, "the Lease is free"),
        }
    }
}
