//! How a rollout stands: the one reading of the record and the cluster that every view and decision shares.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::ahead::Freshness;
use super::describe::{describe, prospect};
use super::digests::{self, MovedTag};
use super::fit::{Fit, Fitter};
use super::gate::Gate;
use super::health::{self, Delivery, Fault, Verdict};
use super::history::Action;
use super::policy::OnFailure;
use super::queue::{self, Hours};
use super::record::{BrakeKind, Entry, ITSELF, Method, Progress, Record};
use super::release::Outcome;
use super::site::Sites;
use super::upkeep::Upkeep;
use super::{Name, baseline, configs, failures, handover, observe, pull, tampering, waves};
use crate::fleet::{Fleet, text};

#[derive(Clone, Debug)]
pub struct Survey {
    /// The stored record with all that the cluster has to add, whether or not a driver has stored that yet.
    pub record: Record,
    pub at: Timestamp,
    pub phase: Phase,
    /// Whether a store needs upkeep, something spent is yet to be deleted, or an adopted workload brought into line.
    chores: bool,
    /// Whether a wait has begun that runs only from when a driver stores it.
    has_unstored_wait: bool,
    pub moved_tags: Vec<MovedTag>,
    /// Whether somebody else has changed the adopted workload.
    pub tampered: bool,
    pub freshness: Freshness,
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
        matches!(
            self,
            Self::Gone | Self::Failing | Self::Offline | Self::Drifted | Self::Blocked
        )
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
    /// Whose fault it is, if it does not run its target.
    pub fault: Option<Fault>,
    /// Whether it counts against the release's failure budget.
    pub counted: bool,
    pub online: bool,
    /// Whether it has a ready pod, of any release. For one that is offline, whether it had when it was last heard of.
    pub serving: bool,
    pub running: Option<u32>,
    pub target: Option<u32>,
    pub baseline: Option<u32>,
    pub released: bool,
    /// Since when it has been failing or offline.
    pub since: Option<Timestamp>,
    /// When its window opens, if it is queued for that.
    pub until: Option<Timestamp>,
    /// Whether rollwave itself sent it back to its baseline.
    pub reverted: bool,
    /// The last lines of the pod that failed there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    /// A staged ConfigMap that somebody has deleted, and that a driver puts back.
    #[serde(rename = "missingConfig", skip_serializing_if = "Option::is_none")]
    pub missing_config: Option<String>,
    #[serde(skip)]
    pub(super) wants_pull: bool,
    /// Whether it waits for its images, which it fetches outside its window too.
    #[serde(skip)]
    pub is_fetching: bool,
    /// Whether it keeps its own pod because the adopted workload cannot take it back.
    #[serde(skip)]
    pub(super) is_barred: bool,
    #[serde(skip)]
    pub work: Work,
    /// Whether the work is a rollback.
    #[serde(skip)]
    pub returning: bool,
    /// Whether it was rolled back from this release, however far that has got.
    #[serde(skip)]
    pub taken_back: bool,
    #[serde(skip)]
    pub(super) verdict: Verdict,
    /// How it would be updated, if it could be admitted now.
    #[serde(skip)]
    pub(super) admissible: Option<Method>,
}

impl Store {
    pub fn is_busy(&self) -> bool {
        self.work != Work::Idle
    }

    /// Whether it serves nothing although it has had a release to serve.
    pub fn is_down(&self) -> bool {
        let has_served = self.baseline.is_some()
            || self
                .verdict
                .watch
                .as_ref()
                .is_some_and(|watch| watch.went_down);
        !self.serving && self.target.is_some() && has_served
    }

    /// Its reason, and whatever else an operator should know of it.
    pub fn remarks(&self) -> String {
        let missing = self
            .missing_config
            .as_ref()
            .map(|name| format!("ConfigMap {name} was deleted; a driver puts it back"));
        let remarks = [
            self.reason.clone(),
            self.reverted.then(|| "reverted".to_owned()),
            missing,
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    pub fn up_since(&self) -> Option<Timestamp> {
        self.verdict.healthy_since()
    }

    pub fn is_behind(&self) -> bool {
        let concerned = self.released || self.reverted || self.running != self.target;
        concerned && self.state != State::Updated && !self.is_busy()
    }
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
        baseline::fill_missing(&mut record, fleet);
        waves::fill_short_waves(&mut record, fleet);
        let (sites, fitter) = (
            Sites::new(&record, fleet),
            Fitter::new(fleet, &record.namespace),
        );
        let moved_tags = digests::find(&record, fleet);
        let mut entries = std::mem::take(&mut record.stores);
        let mut stores = Vec::with_capacity(entries.len());
        let (mut hours, mut repaired, mut dues) =
            (Hours::new(&record, now), Vec::new(), Vec::new());
        let (mut chores, mut has_unstored_wait) = (false, false);
        for entry in &mut entries {
            let site = sites.of(&record, &entry.name);
            observe::note_lent(entry, &site);
            let verdict = health::judge(&record, entry, &site, fleet, now);
            has_unstored_wait |= begins_a_wait(&record, entry, &verdict);
            let mut is_closed = || site.node.is_some_and(|node| hours.check(node).is_err());
            observe::note(&record, entry, &verdict, &mut is_closed);
            observe::note_absence(&record, entry, &site);
            repaired.extend(
                observe::repair(&record, entry, &verdict, &site, is_closed)
                    .then(|| entry.name.clone()),
            );
            dues.extend(observe::insist(&record, entry, &verdict, &site, now));
            dues.extend(pull::observe(&record, entry, &sites, &site, now));
            let fit = prospect(&record, entry, &site, &fitter);
            if fleet.knows_surroundings() {
                let hidden = fit
                    .as_ref()
                    .filter(|fit| !fit.is_plain_to_see())
                    .and_then(Fit::obstacle);
                // The first wording is kept, or every pod that came and went would rewrite the record.
                entry.blocked = hidden.map(|fresh| entry.blocked.take().unwrap_or(fresh));
            }
            let upkeep = Upkeep::of(&record, entry, &verdict, &site, fleet);
            chores |= !upkeep.is_empty();
            let must_fetch = fit
                .as_ref()
                .is_some_and(|fit| pull::is_needed(&record, fit, &site));
            let mut store = describe(&record, entry, &site, verdict, fit);
            site.node
                .inspect(|node| queue::hold_back(entry, &mut store, node, must_fetch, &mut hours));
            moved_tags
                .first()
                .inspect(|moved| queue::block_for_moved_tag(&record, &mut store, moved));
            queue::bar_return(entry, &mut store, &site);
            if let Some(config) = upkeep.missing_configs.first() {
                store.missing_config = Some(config.target().1.to_owned());
            }
            stores.push(store);
        }
        record.stores = entries;
        failures::halt_if_over_budget(&mut record, now);
        failures::note_recoveries(&mut record, &stores);
        observe::log_repairs(&mut record, &repaired, now);
        dues.extend(
            stores
                .iter()
                .flat_map(|store| [store.verdict.due, store.until])
                .flatten()
                .min(),
        );
        let tampered = tampering::keep_watch(&mut record, fleet, now);
        chores |=
            !pull::litter(&record, fleet).is_empty() || !configs::litter(&record, fleet).is_empty();
        let mut survey = Self {
            record,
            at: now,
            phase: Phase::Planned,
            chores,
            has_unstored_wait,
            moved_tags,
            tampered,
            freshness: Freshness::Current,
            stores,
            due: None,
        };
        survey.chores |= !tampered && handover::writes(&survey, fleet, &sites).is_some();
        survey.send_scouts();
        survey.keep_soak();
        survey.has_unstored_wait |=
            survey.record.is_soaking() && survey.record.proving != stored.proving;
        survey.complete_if_done(now);
        let planned = [survey.soak_ends(), survey.uptime_ends(), survey.scheduled()];
        survey.due = dues
            .into_iter()
            .chain(planned.into_iter().flatten().filter(|due| *due > now))
            .min();
        survey.phase = survey.find_phase();
        survey.compare_with_stamps(fleet);
        survey
    }

    fn complete_if_done(&mut self, now: Timestamp) {
        let (record, updated) = (&self.record, self.count(State::Updated));
        let last = record.release.outcome == Outcome::Open
            && record.stage >= record.waves
            && record.brake.is_none();
        if last && self.unproven().is_none() {
            let text = format!(
                "Complete: {updated} of {} updated",
                text::count(self.stores.len(), "store")
            );
            self.record.release.outcome = Outcome::Complete;
            self.record.log(now, ITSELF, Action::Complete, text, None);
        }
    }

    fn find_phase(&self) -> Phase {
        let returning = self.stores.iter().any(|store| store.returning);
        let advancing = self.record.goal.is_some() && self.gate().is_none();
        match (
            self.record.release.outcome,
            self.record.brake.as_ref().map(|brake| brake.kind),
        ) {
            (Outcome::RolledBack, _) if returning => Phase::RollingBack,
            (_, Some(BrakeKind::Halted)) => Phase::Halted,
            (_, Some(BrakeKind::Paused)) => Phase::Paused,
            (Outcome::RolledBack, _) => Phase::RolledBack,
            (Outcome::Complete, _) => Phase::Complete,
            _ if self.unsettled() > 0 || advancing => Phase::Rolling,
            _ if self.record.stage == 0 && !self.stores.iter().any(|store| store.released) => {
                Phase::Planned
            }
            _ if returning => Phase::Rolling,
            _ => Phase::Waiting,
        }
    }

    pub fn store(&self, name: &str) -> Option<&Store> {
        self.record.position(name).map(|at| &self.stores[at])
    }

    pub fn count(&self, state: State) -> usize {
        self.stores
            .iter()
            .filter(|store| store.state == state)
            .count()
    }

    pub fn names(&self, wanted: impl Fn(&Store) -> bool) -> Vec<Name> {
        self.stores
            .iter()
            .filter(|store| wanted(store))
            .map(|store| store.name.clone())
            .collect()
    }

    /// How many released stores are queued or updating.
    pub fn unsettled(&self) -> usize {
        self.stores
            .iter()
            .filter(|store| store.released && store.is_busy())
            .count()
    }

    /// Stores that do not run what they should, and on which nothing is under way.
    pub fn behind(&self) -> usize {
        self.stores.iter().filter(|store| store.is_behind()).count()
    }

    /// Whether a change to the adopted workload has stopped all the work that is left.
    pub fn is_barred(&self) -> bool {
        self.tampered
            && self
                .stores
                .iter()
                .all(|store| !store.returning || store.is_barred)
    }

    /// How many stores have no ready pod.
    pub fn not_serving(&self) -> usize {
        self.stores.iter().filter(|store| !store.serving).count()
    }

    /// Whether anything would happen if there were a driver.
    pub fn wants_driver(&self) -> bool {
        self.has_work() || (self.has_unstored_wait && self.ahead().is_none())
    }

    pub(super) fn has_work(&self) -> bool {
        let mut stores = self.record.stores.iter().zip(&self.stores);
        let due = stores.any(|(entry, store)| match store.work {
            Work::Idle => false,
            Work::Queued => may_admit(&self.record, entry),
            Work::Updating => store.verdict.delivery == Delivery::Unwritten || is_open(entry),
        });
        let next = match self.gate() {
            None => self.is_stage_due(),
            Some(Gate::Unchecked | Gate::Check(_)) => {
                self.is_stage_due() || self.record.stage >= self.record.waves
            }
            Some(_) => false,
        };
        self.ahead().is_none() && (due || next || self.is_mending())
    }

    /// Whether rollwave has something of its own to put right, which no waiting command may leave undone.
    pub fn is_mending(&self) -> bool {
        let by_itself = self.record.policy().on_failure == OnFailure::Rollback;
        // A brake stops no update that is under way, and one with no pod may yet need a repair.
        let repairs = self.record.policy().on_failure != OnFailure::Keep;
        let exposed = |store: &Store| {
            let dark = repairs && !store.serving && store.baseline.is_some();
            store.work == Work::Updating
                && store.state != State::Held
                && (dark || store.verdict.delivery == Delivery::Unwritten)
        };
        (self.record.brake.is_some() && !self.tampered && self.stores.iter().any(exposed))
            || self.chores
            || self.must_roll_back()
            || self
                .stores
                .iter()
                .any(|store| store.returning && !store.is_barred && (store.reverted || by_itself))
    }

    pub(super) fn must_roll_back(&self) -> bool {
        let (record, halted) = (&self.record, self.phase == Phase::Halted && !self.tampered);
        halted
            && record.policy().on_failure == OnFailure::Rollback
            && record.release.outcome == Outcome::Open
    }

    pub fn tallies(&self) -> Vec<Tally> {
        let mut tallies: Vec<_> = (1..=self.record.waves)
            .map(|stage| Tally {
                stage,
                ..Tally::default()
            })
            .collect();
        for store in &self.stores {
            for tally in tallies.iter_mut().skip(store.wave.saturating_sub(1)) {
                tally.stores += 1;
                tally.updated += usize::from(store.state == State::Updated);
                tally.busy += usize::from(store.is_busy());
                tally.failing += usize::from(store.counted);
            }
        }
        tallies
    }

    pub fn find_store(&self, name: &str) -> Result<Name, String> {
        self.store(name)
            .map(|store| store.name.clone())
            .ok_or_else(|| self.unknown("store", name, |store| &store.name))
    }

    pub fn find_zone(&self, zone: &str) -> Result<Vec<Name>, String> {
        let stores = self.names(|store| *store.zone == *zone);
        if stores.is_empty() {
            Err(self.unknown("zone", zone, |store| &store.zone))
        } else {
            Ok(stores)
        }
    }

    fn unknown(&self, kind: &str, name: &str, of: fn(&Store) -> &str) -> String {
        format!(
            "{} has no {kind} {name}{}",
            self.record.name,
            text::suggest(name, self.stores.iter().map(of))
        )
    }
}

/// Whether the verdict starts a clock that the entry does not have yet.
fn begins_a_wait(record: &Record, entry: &Entry, verdict: &Verdict) -> bool {
    let Some(order) = entry
        .order
        .as_ref()
        .filter(|order| order.watch != verdict.watch)
    else {
        return false;
    };
    let begins_uptime = verdict.up && record.is_proving(order) && record.min_uptime().is_some();
    verdict.due.is_some() || begins_uptime
}

pub(super) fn is_open(entry: &Entry) -> bool {
    entry
        .order
        .as_ref()
        .is_some_and(|order| order.progress == Progress::Open)
}

/// Whether the brakes let a store through.
pub(super) fn may_admit(record: &Record, entry: &Entry) -> bool {
    let again = entry
        .order
        .as_ref()
        .filter(|order| order.aim == record.target(entry));
    let retry = entry.retried || again.is_some_and(|order| order.progress == Progress::Retry);
    record.is_returning(entry) || record.brake.is_none() || (retry && record.lets_retries_through())
}
