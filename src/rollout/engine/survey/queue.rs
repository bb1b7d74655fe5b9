//! What a queued store waits for before it may have a slot: its images, its window, a decision on a moved tag, the
//! first store of its zone, or an adopted workload that can take it back.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::store::{Images, State, Store, Work};
use crate::fleet::ReleaseNumber;
use crate::rollout::engine::fit::Fit;
use crate::rollout::engine::hours::{Closed, Hours};
use crate::rollout::health::{MovedTag, Observed, RunningJob, Sight};
use crate::rollout::record::{ByStore, Entry, Record};
use crate::rollout::spec::{Site, StoreId, Zone};

pub struct Queue<'a> {
    record: &'a Record,
    hours: Hours<'a>,
    moved_tag: Option<&'a MovedTag>,
}

impl<'a> Queue<'a> {
    pub fn new(record: &'a Record, moved_tags: &'a [MovedTag], now: Timestamp) -> Self {
        Self {
            record,
            hours: Hours::new(&record.release.spec, now),
            moved_tag: moved_tags.first(),
        }
    }

    pub fn hold_back(
        &mut self,
        store: &mut Store,
        entry: &Entry,
        observed: &Observed,
        fit: Option<&Fit>,
    ) {
        wait_for_a_job(store);
        // These details come ahead of the release that the store waits for, and wait for nothing of that.
        if self.record.next_release(entry) != self.record.target(entry) {
            return self.wait_for_a_trial(store, entry);
        }
        if let Some(site) = &observed.site
            && is_queued_forward(store)
        {
            let pre_pull = self.record.policy().pre_pull;
            if fit.is_some_and(|fit| fit.needs_a_pull(pre_pull, observed)) {
                wait_for_images(store, entry, site);
            }
            if is_queued_forward(store)
                && !self.record.ignores_window(entry)
                && let Some(closed) = self.hours.closed(site)
            {
                wait_for_window(store, closed);
            }
        }
        // No further store gets a tag that has moved, until a person has decided.
        if let Some(moved) = self.moved_tag
            && is_queued_forward(store)
            && store.target == Some(self.record.release.number)
        {
            block(store, format!("{} was pushed again", moved.image));
        }
        keep_own_pod_if_no_way_back(store, entry, observed);
        self.wait_for_a_trial(store, entry);
    }

    /// A cluster's own API server judges a release before the store is admitted to it, or pulls its images.
    fn wait_for_a_trial(&self, store: &mut Store, entry: &Entry) {
        let is_next = is_queued_forward(store)
            && (store.admissible.is_some() || store.images == Images::ToPull);
        let Some(news) = store.cluster.as_mut().filter(|_| is_next) else {
            return;
        };
        let next = self.record.next_release(entry);
        if news.sight == Sight::Clear && (next.is_none() || news.has_tried == next) {
            return;
        }
        news.awaits_trial = true;
        store.admissible = None;
        store.images = Images::NotAwaited;
    }
}

/// A rollback waits too, unless the Job is overdue or the tills are down: it may be waiting for what the rollback mends.
fn wait_for_a_job(store: &mut Store) {
    let job = store
        .verdict
        .stack
        .as_ref()
        .and_then(|stack| stack.running_job.clone());
    let Some(RunningJob { title, is_overdue }) = job.filter(|_| store.work == Work::Queued) else {
        return;
    };
    if store.returning && (is_overdue || !store.serving || !store.online) {
        return;
    }
    if is_overdue {
        return block(
            store,
            format!("{title} still runs after its deadline; delete it to go on"),
        );
    }
    store.admissible = None;
    explain(store, format!("waiting for {title} to end"));
}

/// A rollback waits for none of these things.
fn is_queued_forward(store: &Store) -> bool {
    store.work == Work::Queued && !store.returning
}

fn wait_for_images(store: &mut Store, entry: &Entry, site: &Site) {
    let pull = entry
        .pull
        .as_ref()
        .filter(|pull| Some(pull.release) == store.target);
    if pull.is_some_and(|pull| pull.is_done()) {
        return;
    }
    if let Some(pressure) = site.pressure() {
        block(store, format!("its node is under {pressure}"));
        return;
    }
    let fits = store.admissible.is_some();
    store.admissible = None;
    match pull {
        Some(pull) => {
            store.images = Images::Pulling;
            let again = if pull.error_since.is_some() {
                ", after an error"
            } else {
                ""
            };
            explain(store, format!("fetching its images{again}"));
        }
        None if fits => store.images = Images::ToPull,
        None => {}
    }
}

fn wait_for_window(store: &mut Store, closed: Closed) {
    store.admissible = None;
    store.until = closed.until;
    explain(store, closed.reason);
}

/// The first reason stands, and so does that of a worse state.
fn explain(store: &mut Store, reason: String) {
    if store.state == State::Queued {
        store.reason.get_or_insert(reason);
    }
}

fn block(store: &mut Store, reason: String) {
    store.work = Work::Idle;
    store.admissible = None;
    store.images = Images::NotAwaited;
    store.until = None;
    if store.state == State::Queued {
        store.state = State::Blocked;
        store.reason = Some(reason);
    }
}

/// A pod that serves is not stopped unless the way back is open.
fn keep_own_pod_if_no_way_back(store: &mut Store, entry: &Entry, observed: &Observed) {
    let is_being_handed_back =
        store.is_busy() && store.target == Some(ReleaseNumber::ADOPTED) && !entry.is_held();
    if is_being_handed_back && observed.cannot_be_handed_back() {
        store.admissible = None;
        store.cannot_be_handed_back = true;
        store.reason = Some(
            "the adopted workload was changed by someone else, and cannot take it back".to_owned(),
        );
    }
}

/// A zone that comes back with no updated store has proved nothing, so one of its stores goes first.
pub fn send_one_store_ahead(record: &Record, stores: &mut ByStore<Store>) {
    let mut proven: HashSet<Zone> = HashSet::new();
    let mut going_first: HashMap<Zone, StoreId> = HashMap::new();
    for (entry, store) in record.stores.iter().zip(&*stores) {
        if store.state == State::Updated {
            proven.insert(store.zone.clone());
        }
        if entry.is_in_flight() && store.work == Work::Updating {
            going_first.insert(store.zone.clone(), store.name.clone());
        }
    }
    for (entry, store) in record.stores.iter().zip(stores.iter_mut()) {
        let is_late = entry.late && store.target == Some(record.release.number);
        if !is_late || store.admissible.is_none() || store.returning || proven.contains(&store.zone)
        {
            continue;
        }
        let first = going_first
            .entry(store.zone.clone())
            .or_insert_with(|| store.name.clone());
        if *first != store.name {
            store.admissible = None;
            store.reason.get_or_insert_with(|| {
                format!("its zone has no updated store, so {first} goes first")
            });
        }
    }
}
