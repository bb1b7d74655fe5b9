//! What a queued store waits for before it may have a slot: its images, its window, or the first store of its zone.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::calendar::Calendar;
use super::record::{Entry, Fetch, Method, Record};
use super::survey::{Work, is_open};
use super::{Name, State, Store, Survey};
use crate::fleet::{Fleet, Node};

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
        Self { record, now, known: HashMap::new() }
    }

    pub fn check(&mut self, node: &Node) -> Result<(), Closed> {
        let (release, policy, now) = (&self.record.release, self.record.policy(), self.now);
        if !policy.has_calendar() {
            return Ok(());
        }
        let zone = release.time_zone(node).map_err(|unfit| Closed { reason: unfit.to_string(), until: None })?;
        let look = || {
            let calendar = Calendar { windows: &policy.windows, freezes: &policy.freezes, zone: &zone };
            let until = if calendar.is_open(now) { return Ok(()) } else { calendar.next_opening(now) };
            let local =
                |until: Timestamp| until.to_zoned(zone.clone()).strftime("until %a %-d %b %H:%M %Z").to_string();
            Err(Closed { reason: format!("outside its window {}", until.map_or("for good".to_owned(), local)), until })
        };
        self.known.entry(zone.iana_name().unwrap_or_default().to_owned()).or_insert_with(look).clone()
    }
}

/// `brings_images` says whether the store is to get an image that no working pod there has.
pub fn hold_back(
    record: &Record,
    entry: &Entry,
    store: &mut Store,
    node: &Node,
    brings_images: bool,
    hours: &mut Hours,
) {
    if store.work != Work::Queued || store.returning {
        return;
    }
    let pull = entry.pull.as_ref().filter(|pull| Some(pull.release) == store.target).map(|pull| &pull.state);
    let at_stake = store.admissible == Some(Method::KillFirst) && store.is_served;
    let mut reason = None;
    if brings_images && (record.policy().pre_pull || at_stake) && pull != Some(&Fetch::Done) {
        store.wants_pull = store.admissible.take().is_some() && pull.is_none();
        reason = pull.map(|_| "fetching its images".to_owned());
    }
    if let Err(closed) = hours.check(node) {
        (store.admissible, store.until, reason) = (None, closed.until, reason.or(Some(closed.reason)));
    }
    if store.state == State::Queued {
        store.reason = reason;
    }
}

impl Survey {
    /// A zone that comes back with no updated store has proved nothing, so one of its stores goes first.
    pub(super) fn send_scouts(&mut self, fleet: &Fleet) {
        let record = &self.record;
        let is_late = |store: &Store| {
            let back = fleet.nodes.get(&store.name).and_then(|node| node.since);
            let promoted = record.promoted.get(store.wave.saturating_sub(1));
            store.target == Some(record.release.number)
                && back.zip(promoted).is_some_and(|(back, promoted)| back > *promoted)
        };
        let updated = self.stores.iter().filter(|store| store.state == State::Updated);
        let proven: HashSet<Name> = updated.map(|store| store.zone.clone()).collect();
        let under_way = record
            .stores
            .iter()
            .zip(&self.stores)
            .filter(|(entry, store)| is_open(entry) && store.work == Work::Updating);
        let mut scouts: HashMap<Name, Name> =
            under_way.map(|(_, store)| (store.zone.clone(), store.name.clone())).collect();
        for store in &mut self.stores {
            if store.admissible.is_some() && !store.returning && !proven.contains(&store.zone) && is_late(store) {
                let scout = scouts.entry(store.zone.clone()).or_insert_with(|| store.name.clone());
                if *scout != store.name {
                    store.admissible = None;
                    store.reason.get_or_insert_with(|| format!("its zone has no updated store, so {scout} goes first"));
                }
            }
        }
    }
}
