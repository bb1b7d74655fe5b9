//! How a rollout stands: the one reading of the record and the cluster that every view and decision shares.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::exam::{self, Delivery, Exam, Health};
use super::fit::{Fit, Fitter};
use super::history::Action;
use super::record::{BrakeKind, Course, Entry, ITSELF, Method, Progress, Record};
use super::release::Outcome;
use super::site::{Site, Sites};
use super::{Name, observe};
use crate::fleet::{Fleet, text};

#[derive(Clone, Debug)]
pub struct Survey {
    /// The stored record with all that the cluster has to add, whether or not a driver has stored that yet.
    pub record: Record,
    pub phase: Phase,
    /// In the order of `record.stores`.
    pub stores: Vec<Store>,
    /// When time alone will change something.
    pub due: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Planned,
    Rolling,
    Waiting,
    Paused,
    Halted,
    RollingBack,
    RolledBack,
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Gone,
    Held,
    Failing,
    Offline,
    Drifted,
    Blocked,
    RolledBack,
    Waiting,
    Queued,
    Updating,
    Updated,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl State {
    /// Whether an operator would want to look at it.
    pub fn is_trouble(self) -> bool {
        matches!(self, Self::Gone | Self::Failing | Self::Offline | Self::Drifted | Self::Blocked)
    }
}

/// What is under way on a store, whichever state it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Idle,
    Queued,
    Updating,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Store {
    pub name: Name,
    pub zone: Name,
    pub wave: usize,
    pub state: State,
    pub reason: Option<String>,
    pub online: bool,
    pub running: Option<u32>,
    pub target: Option<u32>,
    pub baseline: Option<u32>,
    pub released: bool,
    /// Since when it has been failing or offline.
    pub since: Option<Timestamp>,
    #[serde(skip)]
    pub work: Work,
    /// Whether the work is a rollback.
    #[serde(skip)]
    pub returning: bool,
    /// Whether it was rolled back from this release, however far that has got.
    #[serde(skip)]
    pub taken_back: bool,
    #[serde(skip)]
    pub(super) exam: Exam,
    /// How it would be updated, if it could be admitted now.
    #[serde(skip)]
    pub(super) admissible: Option<Method>,
}

impl Store {
    pub fn is_busy(&self) -> bool {
        self.work != Work::Idle
    }
}

/// What keeps the next stage from being promoted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gate {
    #[error("stage {stage} has not settled: {} queued or updating", text::count(*busy, "store"))]
    Unsettled { stage: usize, busy: usize },
    #[error("no store of wave {wave} is updated, so nothing is proven")]
    Unproven { wave: usize },
}

/// One stage, counted with all the waves before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub stage: usize,
    pub stores: usize,
    pub updated: usize,
    pub busy: usize,
    pub failing: usize,
}

impl Survey {
    pub fn take(stored: &Record, fleet: &Fleet, now: Timestamp) -> Self {
        let mut record = stored.clone();
        observe::enrol_joiners(&mut record, fleet);
        let (sites, fitter) = (Sites::new(fleet), Fitter::new(fleet, &record.namespace));
        let judged = (record.release.outcome != Outcome::RolledBack).then_some(record.release.number);
        let mut entries = std::mem::take(&mut record.stores);
        let mut stores = Vec::with_capacity(entries.len());
        for entry in &mut entries {
            let site = sites.of(&record, &entry.name);
            let exam = exam::examine(&record, entry, &site, now);
            observe::note(entry, &exam, judged);
            let fit = prospect(&record, entry, &site, &fitter);
            if fleet.knows_surroundings() {
                let hidden = fit.as_ref().filter(|fit| !fit.is_plain_to_see()).and_then(Fit::obstacle);
                // The first wording is kept, or every pod that came and went would rewrite the record.
                entry.blocked = hidden.map(|fresh| entry.blocked.take().unwrap_or(fresh));
            }
            stores.push(describe(&record, entry, &site, exam, fit));
        }
        record.stores = entries;
        observe::halt_if_over_budget(&mut record, now);
        let due = stores.iter().filter_map(|store| store.exam.due).min();
        let mut survey = Self { record, phase: Phase::Planned, stores, due };
        survey.complete_if_done(now);
        survey.phase = survey.find_phase();
        survey
    }

    fn complete_if_done(&mut self, now: Timestamp) {
        let (record, updated) = (&self.record, self.count(State::Updated));
        let last = record.release.outcome == Outcome::Open && record.stage >= record.waves && record.brake.is_none();
        if last && self.unsettled() == 0 && updated > 0 {
            let text = format!("Complete: {updated} of {} updated", text::count(self.stores.len(), "store"));
            self.record.release.outcome = Outcome::Complete;
            self.record.log(now, ITSELF, Action::Complete, text, None);
        }
    }

    fn find_phase(&self) -> Phase {
        let returning = self.stores.iter().any(|store| store.returning);
        let advancing = self.record.goal.is_some() && self.gate().is_none();
        match (self.record.release.outcome, self.record.brake.as_ref().map(|brake| brake.kind)) {
            (Outcome::RolledBack, _) if returning => Phase::RollingBack,
            (_, Some(BrakeKind::Halted)) => Phase::Halted,
            (_, Some(BrakeKind::Paused)) => Phase::Paused,
            (Outcome::RolledBack, _) => Phase::RolledBack,
            (Outcome::Complete, _) => Phase::Complete,
            _ if self.unsettled() > 0 || advancing => Phase::Rolling,
            _ if self.record.stage == 0 && !self.stores.iter().any(|store| store.released) => Phase::Planned,
            _ if returning => Phase::Rolling,
            _ => Phase::Waiting,
        }
    }

    pub fn store(&self, name: &str) -> Option<&Store> {
        self.record.position(name).map(|at| &self.stores[at])
    }

    pub fn count(&self, state: State) -> usize {
        self.stores.iter().filter(|store| store.state == state).count()
    }

    pub fn names(&self, wanted: impl Fn(&Store) -> bool) -> Vec<Name> {
        self.stores.iter().filter(|store| wanted(store)).map(|store| store.name.clone()).collect()
    }

    /// How many released stores are queued or updating.
    pub fn unsettled(&self) -> usize {
        self.stores.iter().filter(|store| store.released && store.is_busy()).count()
    }

    /// Stores that do not run what they should, and on which nothing is under way.
    pub fn behind(&self) -> usize {
        let concerned = |store: &Store| store.released || store.running != store.target;
        self.stores.iter().filter(|store| concerned(store) && store.state != State::Updated && !store.is_busy()).count()
    }

    pub fn gate(&self) -> Option<Gate> {
        let (stage, busy) = (self.record.stage, self.unsettled());
        let proven = stage == 0 || self.stores.iter().any(|store| store.wave == stage && store.state == State::Updated);
        if busy > 0 {
            Some(Gate::Unsettled { stage, busy })
        } else {
            (!proven).then_some(Gate::Unproven { wave: stage })
        }
    }

    /// The stage that a promotion with no target means. It does not queue behind a closed gate.
    pub fn next_stage(&self, force: bool) -> Result<usize, Gate> {
        let record = &self.record;
        let closed = self.gate().filter(|_| !force && record.stage < record.waves && record.brake.is_none());
        closed.map_or(Ok(record.waves.min(record.stage + 1)), Err)
    }

    /// Whether anything would happen if there were a driver.
    pub fn wants_driver(&self) -> bool {
        let mut stores = self.record.stores.iter().zip(&self.stores);
        let due = stores.any(|(entry, store)| match store.work {
            Work::Idle => false,
            Work::Queued => may_admit(&self.record, entry),
            Work::Updating => store.exam.delivery == Delivery::Unwritten || is_open(entry),
        });
        due || (self.record.brake.is_none() && self.record.goal.is_some() && self.gate().is_none())
    }

    pub fn tallies(&self) -> Vec<Tally> {
        let mut tallies: Vec<_> = (1..=self.record.waves).map(|stage| Tally { stage, ..Tally::default() }).collect();
        for store in &self.stores {
            for tally in tallies.iter_mut().skip(store.wave.saturating_sub(1)) {
                tally.stores += 1;
                tally.updated += usize::from(store.state == State::Updated);
                tally.busy += usize::from(store.is_busy());
                tally.failing += usize::from(store.state == State::Failing);
            }
        }
        tallies
    }

    pub fn find_store(&self, name: &str) -> Result<Name, String> {
        self.store(name).map(|store| store.name.clone()).ok_or_else(|| self.unknown("store", name, |store| &store.name))
    }

    pub fn find_zone(&self, zone: &str) -> Result<Vec<Name>, String> {
        let stores = self.names(|store| *store.zone == *zone);
        if stores.is_empty() { Err(self.unknown("zone", zone, |store| &store.zone)) } else { Ok(stores) }
    }

    fn unknown(&self, kind: &str, name: &str, of: fn(&Store) -> &str) -> String {
        format!("{} has no {kind} {name}{}", self.record.name, text::suggest(name, self.stores.iter().map(of)))
    }
}

pub(super) fn is_open(entry: &Entry) -> bool {
    entry.order.as_ref().is_some_and(|order| order.progress == Progress::Open)
}

/// Whether the brakes let a store through. A retry is an operator's answer to a halt, so only a pause stops it.
pub(super) fn may_admit(record: &Record, entry: &Entry) -> bool {
    let again = entry.order.as_ref().filter(|order| order.aim == record.target(entry));
    let retry = again.is_some_and(|order| order.progress == Progress::Retry);
    record.is_returning(entry) || record.brake.as_ref().is_none_or(|brake| retry && brake.kind == BrakeKind::Halted)
}

/// Whether a store needs an admission to reach its target.
fn is_due(record: &Record, entry: &Entry) -> bool {
    let target = record.target(entry);
    let again = |progress: &Progress| matches!(progress, Progress::Void | Progress::Retry);
    entry.recalled
        || entry.order.as_ref().map_or(target.is_some(), |order| order.aim != target || again(&order.progress))
}

/// How the next release that a store is to get would fit it.
fn prospect(record: &Record, entry: &Entry, site: &Site, fitter: &Fitter) -> Option<Fit> {
    let awaits_wave = record.release.outcome == Outcome::Open && entry.course == Course::WithWave && !entry.admitted;
    let number =
        if is_due(record, entry) { record.target(entry) } else { awaits_wave.then_some(record.release.number) };
    Some(fitter.judge(record.find_release(number?)?, site.node?, site))
}

fn describe(record: &Record, entry: &Entry, site: &Site, exam: Exam, fit: Option<Fit>) -> Store {
    let (order, online, released) = (entry.order.as_ref(), site.is_online(), record.is_released(entry));
    let in_fleet = site.node.is_some_and(|node| entry.recalled || record.release.covers(node, &record.namespace));
    let on_release = order.is_some_and(|order| order.aim == Some(record.release.number));
    // An unfinished update is taken back at once: its store may be offline or cordoned, but has nothing to wait for.
    let urgent = order.filter(|order| entry.recalled && order.progress != Progress::Done);
    let due = is_due(record, entry) && in_fleet && !entry.held;
    let obstacle =
        fit.as_ref().and_then(|fit| fit.obstacle().or_else(|| entry.blocked.clone())).filter(|_| urgent.is_none());

    let work = match (&exam.health, order) {
        _ if due && urgent.is_some() => Work::Queued,
        (Health::Fault { .. }, _) if !due => Work::Idle,
        (Health::Starting(_), Some(_)) if is_open(entry) => Work::Updating,
        (Health::Offline, Some(order)) if is_open(entry) && order.recall => {
            let unanswered = order.aim.is_some() && site.current.is_none();
            let unfinished =
                exam.delivery == Delivery::Unwritten || unanswered || !exam::withdrawn(order, site).is_empty();
            if unfinished && exam.drift().is_none() { Work::Updating } else { Work::Idle }
        }
        _ if due && online && obstacle.is_none() => Work::Queued,
        (Health::Starting(_), Some(order)) if !due && !entry.held && order.progress == Progress::Done => {
            let relapsed = released && in_fleet && exam.drift().is_none() && entry.failure.is_none();
            if relapsed || exam.delivery == Delivery::Unwritten { Work::Updating } else { Work::Idle }
        }
        _ => Work::Idle,
    };
    let admissible = match (work, urgent, &fit) {
        (Work::Queued, Some(order), _) => Some(order.method),
        (Work::Queued, _, Some(fit)) => fit.is_clear().then(|| fit.method()),
        (Work::Queued, _, None) => Some(Method::Surge),
        _ => None,
    };

    let remembered =
        entry.failure.as_ref().filter(|failure| on_release && !is_open(entry) && (online || !failure.waived));
    let failing = match (&exam.health, remembered) {
        (Health::Fault { reason, since }, _) => Some((reason, remembered.map_or(*since, |failure| failure.since))),
        (Health::Arrived, _) => None,
        (_, failure) => failure.map(|failure| (&failure.reason, failure.since)),
    };
    let holdup = if let Health::Starting(holdup) = &exam.health { Some(holdup.clone()) } else { None };
    let withdrawing = work == Work::Updating && is_open(entry) && order.is_some_and(|order| order.recall);
    let returning = withdrawing || (work != Work::Idle && record.is_returning(entry));
    let rolled_back = entry.course == Course::RolledBack && work == Work::Idle;
    let (state, reason) = match (site.node, failing, exam.drift()) {
        (None, ..) => (State::Gone, Some("its node is gone".to_owned())),
        _ if !in_fleet && work == Work::Idle => (State::Gone, Some("its node is no longer in the fleet".to_owned())),
        _ if entry.held => (State::Held, failing.map(|(reason, _)| reason.clone())),
        (_, Some((reason, _)), _) => (State::Failing, Some(reason.clone())),
        _ if !online => (State::Offline, None),
        (.., Some(drift)) => (State::Drifted, Some(drift.to_owned())),
        _ if obstacle.is_some() && work == Work::Idle => (State::Blocked, obstacle),
        _ if rolled_back => (State::RolledBack, None),
        _ if work == Work::Queued => (State::Queued, None),
        _ if work == Work::Updating => (State::Updating, holdup),
        _ if on_release && exam.health == Health::Arrived => (State::Updated, None),
        _ => (State::Waiting, holdup),
    };
    let zone = site.node.map(|node| record.release.zone(node)).filter(|zone| **zone != *entry.zone);
    Store {
        name: entry.name.clone(),
        zone: zone.map_or_else(|| entry.zone.clone(), Name::from),
        wave: entry.wave,
        state,
        reason,
        online,
        running: site.serving().and_then(|pod| site.release_of(pod, record)),
        target: if entry.held { order.and_then(|order| order.aim) } else { record.target(entry) },
        baseline: record.baseline(entry),
        released,
        since: failing.map(|(_, since)| since).or(site.node.filter(|_| !online).and_then(|node| node.since)),
        work,
        returning,
        taken_back: entry.course == Course::RolledBack,
        exam,
        admissible,
    }
}
