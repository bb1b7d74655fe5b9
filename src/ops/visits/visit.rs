//! One visit to one cluster.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::brief::Brief;
use super::trial;
use crate::fleet::stack::{ApiResource, Category, JobState, Live, LiveState};
use crate::fleet::{
    Change, ClusterId, Event, Findings, Fleet, Look, Pod, Report, Selector, Trouble, labels,
};
use crate::ops::connections::{self, Connection, Knock};
use crate::ops::session::Session;
use crate::port::{Feed, PortError, StoreApi};
use crate::rollout::engine::{Haste, Purpose};
use crate::rollout::spec::later;
use crate::rollout::spec::stack::Component;

/// For all that follows a cluster's first answer.
const DEADLINE: Duration = Duration::from_secs(40);
/// Not every change by hand shows in a pod, so a glance will not do for longer.
const LONGEST_WITHOUT_A_LOOK: SignedDuration = SignedDuration::from_mins(30);
/// Each takes a connection, with a handshake that an idle store's link is spared.
const REQUESTS_AT_ONCE: usize = 3;

pub struct Visit {
    pub brief: Arc<Brief>,
    pub store: String,
    pub purpose: Purpose,
    pub haste: Haste,
    pub last: Option<Look>,
}

impl Visit {
    /// The report on a cluster that has been knocked at. It reads nothing until it has one of the `turns`, which a
    /// silent cluster so never takes.
    pub async fn report(&self, session: &Session, knock: Knock, turns: &Semaphore) -> Report {
        let Knock {
            outcome: knocked,
            expires,
        } = knock;
        let _turn = match &knocked {
            Ok(_) => turns.acquire().await.ok(),
            Err(_) => None,
        };
        let at = session.now();

        let outcome = match knocked {
            Ok(connection) => self.read_in_time(session, &connection, at).await,
            Err(trouble) => Err(trouble),
        };
        if let Err(trouble) = &outcome {
            tracing::warn!(
                store = self.store,
                cause = trouble.to_string(),
                "a visit has failed"
            );
        }
        Report {
            store: self.store.clone(),
            at,
            outcome,
            expires,
        }
    }

    async fn read_in_time(
        &self,
        session: &Session,
        connection: &Connection,
        at: Timestamp,
    ) -> Result<Look, Trouble> {
        let read = timeout(DEADLINE, self.read(session, connection, at)).await;
        let look = read
            .map_err(|_| connections::no_answer(DEADLINE))?
            .map_err(connections::trouble_of)?;
        if self.haste == Haste::Follow {
            session.connections.keep(&self.store, connection);
        }
        Ok(look)
    }

    async fn read(
        &self,
        session: &Session,
        connection: &Connection,
        at: Timestamp,
    ) -> Result<Look, PortError> {
        let api = &*connection.api;
        let mut feeds = vec![Feed::Nodes, Feed::StackPods(self.brief.own(&self.store))];
        let mut lists = Lists::default();
        let last = self
            .last
            .as_ref()
            .filter(|last| last.id.uid == connection.uid);
        if let Some(last) = last.filter(|last| {
            self.purpose == Purpose::Glance && at < later(last.whole_at, LONGEST_WITHOUT_A_LOOK)
        }) {
            self.list(api, std::mem::take(&mut feeds), &mut lists)
                .await?;
            if lists.show_no_change_from(last) {
                return Ok(Look { at, ..last.clone() });
            }
        }
        feeds.push(Feed::Namespaces);
        feeds.extend(self.brief.kinds.iter().map(|kind| self.feed_of(kind)));
        if matches!(self.purpose, Purpose::Try(_)) {
            feeds.extend([
                Feed::Neighbours,
                Feed::Disks,
                Feed::StorageClasses,
                Feed::PriorityClasses,
            ]);
        }
        self.list(api, feeds, &mut lists).await?;
        let Lists { mut found, fleet } = lists;
        found.existing = self.find_existing(api, &found, &fleet).await?;
        let version = match last.filter(|_| self.haste == Haste::Follow) {
            Some(last) => Arc::clone(&last.version),
            None => api.server_version().await?.into(),
        };
        set_clocks(&mut found, session.now().duration_since(api.now()));

        let id = ClusterId {
            store: self.store.clone(),
            uid: connection.uid.clone(),
        };
        let mut look = Look::new(id, at, version, found, fleet);
        if let (Purpose::Try(release), Some(record)) = (self.purpose, &self.brief.record) {
            look.trial = trial::run(api, record, release, &look, session.place().read_only).await?;
        }
        Ok(look)
    }

    fn feed_of(&self, kind: &Arc<ApiResource>) -> Feed {
        let selector = match kind.category {
            Category::Claim => Selector::default(),
            _ => self.brief.own(&self.store),
        };
        Feed::StackObjects(Arc::clone(kind), selector)
    }

    fn width(&self) -> usize {
        if self.haste == Haste::InTurn {
            1
        } else {
            REQUESTS_AT_ONCE
        }
    }

    async fn list(
        &self,
        api: &dyn StoreApi,
        feeds: Vec<Feed>,
        lists: &mut Lists,
    ) -> Result<(), PortError> {
        let asked = stream::iter(feeds).map(|feed| list_if_there(api, feed));
        let events: Vec<Option<Event>> = asked.buffered(self.width()).try_collect().await?;
        for event in events.into_iter().flatten() {
            match event {
                Event::Node(Change::Listed(nodes)) => lists.found.nodes = owned(nodes),
                Event::StackPod(Change::Listed(pods)) => lists.found.pods = owned(pods),
                Event::StackObject(kind, Change::Listed(mut all)) => {
                    all.retain(|live| {
                        !live.is_claim() || self.brief.has_namespace(&live.meta.namespace)
                    });
                    lists.found.objects.push((kind, owned(all)));
                }
                other => lists.fleet.apply(other),
            }
        }
        Ok(())
    }

    /// Asks by name for each of the stack's objects that the rollout does not have there.
    async fn find_existing(
        &self,
        api: &dyn StoreApi,
        found: &Findings,
        fleet: &Fleet,
    ) -> Result<Vec<Live>, PortError> {
        let is_the_rollouts = |component: &Component| {
            let mut all = found.objects.iter().flat_map(|(_, all)| all);
            all.any(|live| component.describes(live) && live.stamp.is_some())
        };
        let mut feeds = Vec::new();
        for component in self.brief.components(&self.store) {
            let namespace = component.scope.namespace_or("");
            let may_be_there = namespace.is_empty() || fleet.namespaces.get(namespace).is_some();
            if may_be_there && !is_the_rollouts(component) {
                feeds.push(Feed::Named(
                    Arc::clone(&component.resource),
                    namespace.to_owned(),
                    component.name.to_string(),
                ));
            }
        }
        let mut lists = Lists::default();
        self.list(api, feeds, &mut lists).await?;
        let mut existing: Vec<Live> = lists
            .found
            .objects
            .into_iter()
            .flat_map(|(_, all)| all)
            .collect();
        // A write of the rollout's own may have landed since its objects were listed.
        let own = self.brief.own(&self.store);
        existing.retain(|live| {
            let is_labelled = |key, value: &str| own.match_labels.get(key) == Some(value);
            live.stamp.is_none()
                || !is_labelled(labels::ROLLOUT, &live.rollout)
                || !is_labelled(labels::STORE, &live.store)
        });
        Ok(existing)
    }
}

#[derive(Default)]
struct Lists {
    found: Findings,
    /// All that is not the rollout's.
    fleet: Fleet,
}

impl Lists {
    fn show_no_change_from(&self, last: &Look) -> bool {
        let Findings { nodes, pods, .. } = &self.found;
        let known = &last.fleet;
        let is_as_it_was = |pod: &Pod| {
            known
                .stacks
                .pods
                .get(&pod.meta.uid)
                .is_some_and(|it| it.meta.version == pod.meta.version)
        };
        nodes.len() == known.nodes.len()
            && nodes
                .iter()
                .all(|node| known.nodes.get(&node.name) == Some(node))
            && pods.len() == known.stacks.pods.iter().count()
            && pods.iter().all(is_as_it_was)
    }
}

fn owned<T: Clone>(listed: Vec<Arc<T>>) -> Vec<T> {
    listed.into_iter().map(Arc::unwrap_or_clone).collect()
}

/// A kind that the cluster lacks has no objects there. What only bears on placement is done without if it is denied.
async fn list_if_there(api: &dyn StoreApi, feed: Feed) -> Result<Option<Event>, PortError> {
    let is_of_a_kind = matches!(feed, Feed::StackObjects(..) | Feed::Named(..));
    let is_optional = matches!(
        feed,
        Feed::Neighbours | Feed::Disks | Feed::StorageClasses | Feed::PriorityClasses
    );
    match api.list(feed).await {
        Err(PortError::Conflict(_)) if is_of_a_kind => Ok(None),
        Err(PortError::Forbidden { .. }) if is_optional => Ok(None),
        other => other.map(Some),
    }
}

/// Puts the times that the cluster's own control plane has written onto the clock of the record's.
fn set_clocks(found: &mut Findings, behind: SignedDuration) {
    if behind.abs() < SignedDuration::from_secs(1) {
        return;
    }
    for pod in &mut found.pods {
        pod.meta.created = later(pod.meta.created, behind);
    }
    for live in found.objects.iter_mut().flat_map(|(_, all)| all) {
        live.meta.created = later(live.meta.created, behind);
        if let LiveState::Job(JobState::Active(Some(started))) = &mut live.state {
            *started = later(*started, behind);
        }
    }
}
