//! Which of the stores that are clusters a driver should visit, and what for.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::gate::Gate;
use super::store::{State, Store, Work};
use super::whole::Survey;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::health::Sight;
use crate::rollout::record::format::news;
use crate::rollout::record::{Entry, Pull};
use crate::rollout::spec::{StoreId, later};

/// Every store is visited once in a round, which leaves a minute to store its news before that is five minutes old.
const ROUND_SECONDS: i64 = 240;
const TURNS: u32 = 16;
/// The stores that a stage rests on, or that are kept from their release or stuck in it, are visited this often while they are few.
const CLOSELY: SignedDuration = SignedDuration::from_secs(20);
const FEW: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errand {
    pub store: StoreId,
    pub purpose: Purpose,
    pub haste: Haste,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To read its pods and its nodes, and the rest only if those have changed.
    Glance,
    /// To read all that the rollout has there.
    Look,
    /// To read all that bears on placement too, and to have its API server judge this release.
    Try(ReleaseNumber),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Haste {
    /// It is under way, and so is watched, and visited whenever something may have changed.
    Follow,
    /// The rollout waits for the visit.
    Soon,
    InTurn,
}

impl Survey {
    /// The most pressing come first.
    pub fn errands(&self, now: Timestamp) -> Vec<Errand> {
        let for_a_gate = self.awaited_by_a_gate(now);
        let next_in_line = self.next_in_line();
        let is_of_interest = |entry: &Entry, store: &Store| {
            let is_kept_back = matches!(store.state, State::Blocked | State::Offline)
                && self.record.needs_an_admission(entry);
            is_kept_back
                || entry.is_in_flight()
                || entry.has_admission(|admission| self.record.is_proving(admission))
        };
        let are_few = self.select(is_of_interest).len() <= FEW;

        let mut errands = Vec::new();
        for (entry, store) in self.entries() {
            let Some(cluster) = &store.cluster else {
                continue;
            };
            let trial = self.record.next_release(entry).map(Purpose::Try);
            let is_overdue =
                store.verdict.due.is_some_and(|due| due <= now) && cluster.sight == Sight::Clear;
            let is_close = are_few
                && is_of_interest(entry, store)
                && cluster.tried < Some(later(now, -CLOSELY));
            let (purpose, haste) = if is_under_way(entry, store) {
                (Purpose::Look, Haste::Follow)
            } else if next_in_line.contains(&store.name) {
                (trial.unwrap_or(Purpose::Look), Haste::Soon)
            } else if cluster.sight == Sight::Awaited || is_overdue {
                (
                    Purpose::Look,
                    if store.released {
                        Haste::Soon
                    } else {
                        Haste::InTurn
                    },
                )
            } else if for_a_gate.contains(&store.name) {
                (self.look_for_a_gate(), Haste::Soon)
            } else if is_close || cluster.tried < Some(last_turn(&store.name, now)) {
                (self.purpose_of_a_routine_visit(entry, store), Haste::InTurn)
            } else {
                continue;
            };
            errands.push(Errand {
                store: store.name.clone(),
                purpose,
                haste,
            });
        }
        errands.sort_by_key(|errand| errand.haste);
        errands
    }

    /// Only another trial can show that a blocked store no longer is.
    pub fn purpose_of_a_routine_visit(&self, entry: &Entry, store: &Store) -> Purpose {
        let is_blocked = store.state == State::Blocked && self.record.needs_an_admission(entry);
        let release = self.record.next_release(entry).filter(|_| is_blocked);
        let awaited = Some(self.record.release.number).filter(|_| entry.blocked.is_some());
        release.or(awaited).map_or(Purpose::Glance, Purpose::Try)
    }

    /// Says which released stores the driver has no way to, if there are any.
    pub fn beyond_the_driver(&self) -> Option<String> {
        let is_beyond = |store: &Store| {
            store
                .cluster
                .as_ref()
                .is_some_and(|news| news.is_beyond_the_driver)
        };
        let stores =
            self.names(|store| store.released && store.state != State::Gone && is_beyond(store));
        (!stores.is_empty()).then(|| {
            let count = text::count(stores.len(), "released store");
            format!(
                "the driver has no kubeconfig for {count}: {}",
                text::some_of(&stores, 3)
            )
        })
    }

    fn awaited_by_a_gate(&self, now: Timestamp) -> HashSet<&StoreId> {
        let is_awaited = match self.gate() {
            Some(Gate::Unvisited { .. }) => true,
            Some(Gate::Soaking { until, .. }) => until <= now,
            _ => false,
        };
        let stores = if is_awaited {
            self.unvisited(now)
        } else {
            Vec::new()
        };
        stores.into_iter().map(|store| &store.name).collect()
    }

    /// Pods and nodes tell how a stack is, unless it has objects that say so themselves.
    fn look_for_a_gate(&self) -> Purpose {
        if self
            .record
            .stack_resources()
            .iter()
            .any(|kind| kind.is_custom())
        {
            Purpose::Look
        } else {
            Purpose::Glance
        }
    }

    /// Enough of the queue is tried ahead to fill the slots as they come free.
    fn next_in_line(&self) -> HashSet<&StoreId> {
        let awaits_trial =
            |store: &Store| store.cluster.as_ref().is_some_and(|news| news.awaits_trial);
        let mut queue = self
            .select(|entry, store| awaits_trial(store) && self.record.lets_through(entry))
            .stores();
        queue.sort_by_key(|store| store.wave);
        let slots = self.record.settings().max_in_flight.get();
        let taken = self
            .stores
            .count(|store| store.work == Work::Updating || store.admissible.is_some());
        let wanted = (2 * slots).saturating_sub(taken);
        queue
            .into_iter()
            .take(wanted)
            .map(|store| &store.name)
            .collect()
    }
}

fn is_under_way(entry: &Entry, store: &Store) -> bool {
    let stack = store.verdict.stack.as_ref();
    let has_more_to_come =
        stack.is_some_and(|stack| stack.running_job.is_some() || !stack.chores.is_empty());
    let is_pulling = entry.pull.as_ref().is_some_and(Pull::is_running);
    store.work == Work::Updating
        || (store.online && (is_pulling || (has_more_to_come && !entry.is_held())))
}

/// When the store's turn last came. The stores of one page of news have theirs together, so that it is written once.
fn last_turn(store: &str, now: Timestamp) -> Timestamp {
    let turn = i64::from(news::page_of(store) % TURNS);
    let offset = turn * ROUND_SECONDS / i64::from(TURNS);
    let ago = (now.as_second() - offset).rem_euclid(ROUND_SECONDS);
    Timestamp::from_second(now.as_second() - ago).unwrap_or(now)
}
