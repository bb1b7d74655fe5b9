//! What a queued store waits for before it may have a slot: its images, its window, the first store of its zone, or
//! an adopted workload that can take it back.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::calendar::Calendar;
use super::digests::MovedTag;
use super::record::{Entry, Fetch, Pull, Record};
use super::site::Site;
use super::survey::{Work, is_open};
use super::{Name, State, Store, Survey, adoption};
use crate::fleet::Node;

/// Whether stores are open, worked out once for each time zone.
pub struct Hours<'a> {
    record: &'a Record,
    now: Timestamp,
    known: HashMap<String, Result<(), Closed>>,
}

#[derive(Clone)]
pub struct Closed {
    reason: String,
    until: Option<Timestamp>,
}

impl<'a> Hours<'a> {
    pub fn new(record: &'a Record, now: Timestamp) -> Self {
        Self {
            record,
            now,
            known: HashMap::new(),
        }
    }

    pub fn check(&mut self, node: &Node) -> Result<(), Closed> {
        let (release, policy, now) = (&self.record.release, self.record.policy(), self.now);
        if !policy.has_calendar() {
            return Ok(());
        }
        let zone = release.time_zone(node).map_err(|unfit| Closed {
            reason: unfit.to_string(),
            until: None,
        })?;
        let look = || {
            let calendar = Calendar {
                windows: &policy.windows,
                freezes: &policy.freezes,
                zone: &zone,
            };
            let until = if calendar.is_open(now) {
                return Ok(());
            } else {
                calendar.next_opening(now)
            };
            let local = |until: Timestamp| {
                until
                    .to_zoned(zone.clone())
                    .strftime("until %a %-d %b %H:%M %Z")
                    .to_string()
            };
            Err(Closed {
                reason: format!(
                    "outside its window {}",
                    until.map_or("for good".to_owned(), local)
                ),
                until,
            })
        };
        self.known
            .entry(zone.iana_name().unwrap_or_default().to_owned())
            .or_insert_with(look)
            .clone()
    }
}

pub fn hold_back(
    entry: &Entry,
    store: &mut Store,
    node: &Node,
    must_fetch: bool,
    hours: &mut Hours,
) {
    if store.work != Work::Queued || store.returning {
        return;
    }
    let pull = entry
        .pull
        .as_ref()
        .filter(|pull| Some(pull.release) == store.target);
    let mut reason = None;
    if must_fetch && pull.is_none_or(|pull| pull.state != Fetch::Done) {
        if let Some(pressure) = node.pressure {
            return block(store, format!("its node is under {pressure}"));
        }
        store.wants_pull = store.admissible.take().is_some() && pull.is_none();
        store.is_fetching = store.wants_pull || pull.is_some();
        let again = |pull: &Pull| {
            if pull.faulted.is_some() {
                ", after an error"
            } else {
                ""
            }
        };
        reason = pull.map(|pull| format!("fetching its images{}", again(pull)));
    }
    if let Err(closed) = hours.check(node) {
        (store.admissible, store.until, reason) =
            (None, closed.until, reason.or(Some(closed.reason)));
    }
    if store.state == State::Queued {
        store.reason = reason;
    }
}

/// No further store gets a tag that has moved, until a person has decided.
pub fn block_for_moved_tag(record: &Record, store: &mut Store, moved: &MovedTag) {
    if store.work == Work::Queued && !store.returning && store.target == Some(record.release.number)
    {
        block(store, format!("{} was pushed again", moved.image));
    }
}

fn block(store: &mut Store, reason: String) {
    store.work = Work::Idle;
    store.admissible = None;
    store.wants_pull = false;
    store.is_fetching = false;
    store.until = None;
    if store.state == State::Queued {
        store.state = State::Blocked;
        store.reason = Some(reason);
    }
}

/// A pod that serves is not stopped unless the way back is open.
pub fn bar_return(entry: &Entry, store: &mut Store, site: &Site) {
    let is_homeward = store.is_busy() && store.target == Some(adoption::RELEASE) && !entry.held;
    if is_homeward && site.is_barred() {
        (store.admissible, store.is_barred) = (None, true);
        store.reason = Some(
            "the adopted workload was changed by someone else, and cannot take it back".to_owned(),
        );
    }
}

impl Survey {
    /// A zone that comes back with no updated store has proved nothing, so one of its stores goes first.
    pub(super) fn send_scouts(&mut self) {
        let record = &self.record;
        let updated = self
            .stores
            .iter()
            .filter(|store| store.state == State::Updated);
        let proven: HashSet<Name> = updated.map(|store| store.zone.clone()).collect();
        let under_way = record
            .stores
            .iter()
            .zip(&self.stores)
            .filter(|(entry, store)| is_open(entry) && store.work == Work::Updating);
        let mut scouts: HashMap<Name, Name> = under_way
            .map(|(_, store)| (store.zone.clone(), store.name.clone()))
            .collect();
        for (entry, store) in record.stores.iter().zip(&mut self.stores) {
            let is_late = entry.late && store.target == Some(record.release.number);
            if store.admissible.is_some()
                && !store.returning
                && !proven.contains(&store.zone)
                && is_late
            {
                let scout = scouts
                    .entry(store.zone.clone())
                    .or_insert_with(|| store.name.clone());
                if *scout != store.name {
                    store.admissible = None;
                    store.reason.get_or_insert_with(|| {
                        format!("its zone has no updated store, so {scout} goes first")
                    });
                }
            }
        }
    }
}
