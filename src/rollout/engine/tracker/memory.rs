//! The last judgement, and bringing it up to date from the stores that have changed.
//!
//! Each `None` here says that a change may reach beyond its store, so that all must be judged.

use std::collections::BTreeSet;

use super::places::{Places, Touched};
use super::restless;
use crate::fleet::{Fleet, Write};
use crate::rollout::engine::catch_up::{self, Findings, Inputs, Judgement};
use crate::rollout::engine::hours::TimeZones;
use crate::rollout::engine::step::Concerned;
use crate::rollout::engine::survey::{Counted, Store, Survey, Work};
use crate::rollout::engine::transitions::halt;
use crate::rollout::engine::writes;
use crate::rollout::health::{FleetHealth, Pulled, Sight, ahead};
use crate::rollout::record::{ByStore, Entry, Record};
use crate::rollout::spec::StoreId;

/// Picking out more than half of the stores takes longer than judging all, unless they are as few as this.
const FEW: usize = 64;

pub struct Memory {
    pub survey: Survey,
    pub restless: Vec<usize>,
    pub unused_copies: Vec<Write>,
    stored: ByStore<Entry>,
    /// The stores that the checks had named.
    named: Option<Vec<(StoreId, String)>>,
    pulled: BTreeSet<Pulled>,
    time_zones: TimeZones,
}

impl Memory {
    pub fn of(inputs: Inputs, judgement: &Judgement) -> Option<Self> {
        let Judgement {
            survey,
            findings,
            unused_copies,
        } = judgement;
        let is_local = survey.is_record_current()
            && has_only_changed_stores(survey, inputs.stored)
            && stands_alone(findings)
            && !survey.totals.has(Counted::Late);
        if !is_local {
            return None;
        }
        let mut time_zones = TimeZones::default();
        time_zones.add(&survey.record.release.spec, &findings.health);
        Some(Self {
            survey: survey.clone(),
            restless: restless::find(inputs.stored, survey, &findings.health)?,
            unused_copies: unused_copies.clone(),
            stored: inputs.stored.stores.clone(),
            named: named_by_checks(inputs),
            pulled: findings.health.tags.pulled.clone(),
            time_zones,
        })
    }

    /// `then` gets the stores that were judged for this, and among them all the restless ones.
    pub fn catch_up<T>(
        mut self,
        inputs: Inputs,
        places: &Places,
        touched: Touched,
        then: impl FnOnce(&Self, Concerned) -> T,
    ) -> Option<(Self, T)> {
        let Inputs { stored, now, .. } = inputs;
        if touched.everyone || !self.still_holds(inputs) {
            return None;
        }
        let changed = self.stores_to_judge(stored, touched.stores, inputs)?;
        let mut part = part_of(stored, &changed);
        let fleet = places.around(&part);
        let findings = judge_part(&mut part, &fleet, inputs);
        let health = &findings.health;
        let is_local = part.has_the_terms_of(stored)
            && part.history.total == stored.history.total
            && stands_alone(&findings)
            && health.tags.pulled.is_subset(&self.pulled)
            && ahead::find(&part, &health.stores, &fleet).is_none();
        if !is_local {
            return None;
        }

        let was_being_written = self.survey.totals.has(Counted::BeingWritten);
        let fresh = Survey::new(part, health, &findings.fits, now);
        self.take_stores(inputs, &changed, &fresh);
        if touched.copies || was_being_written || !self.unused_copies.is_empty() {
            self.unused_copies = writes::unused_copies(&self.survey, inputs.fleet);
        }
        let survey = &mut self.survey;
        survey.has_chores =
            !self.unused_copies.is_empty() || catch_up::has_chores(survey, &fresh.record, health);
        catch_up::conclude(survey, &findings.changes, inputs);
        if !has_only_changed_stores(survey, stored) || survey.totals.has(Counted::Late) {
            return None;
        }

        self.restless = restless::find(stored, &fresh, health)?;
        self.time_zones.add(&stored.release.spec, health);
        self.stored = stored.stores.clone();
        let outcome = then(&self, self.concerning(&fresh.record, health));
        Some((self, outcome))
    }

    pub fn concerning<'a>(&self, record: &'a Record, health: &'a FleetHealth<'a>) -> Concerned<'a> {
        Concerned {
            record,
            health,
            unused_copies: self.unused_copies.clone(),
        }
    }

    /// Whether the stores that have not changed would be judged as they were.
    fn still_holds(&self, inputs: Inputs) -> bool {
        let Inputs { stored, now, .. } = inputs;
        self.survey.at <= now
            && stored.stores.len() == self.stored.len()
            && stored.has_the_terms_of(&self.survey.record)
            && named_by_checks(inputs) == self.named
    }

    fn stores_to_judge(
        &self,
        stored: &Record,
        mut changed: BTreeSet<usize>,
        inputs: Inputs,
    ) -> Option<BTreeSet<usize>> {
        for position in stored.stores.differences(&self.stored) {
            if stored.stores[position].name != self.stored[position].name {
                return None;
            }
            changed.insert(position);
        }
        let dues = self.survey.totals.dues();
        let overdue = dues.take_while(|(due, _)| *due <= inputs.now);
        changed.extend(overdue.map(|(_, position)| position));
        changed.extend(&self.restless);
        let spec = &stored.release.spec;
        if !self
            .time_zones
            .are_open_alike(spec, self.survey.at, inputs.now)
        {
            let stores = self.survey.entries().enumerate();
            let concerned = stores.filter(|(_, (entry, store))| heeds_its_window(entry, store));
            changed.extend(concerned.map(|(position, _)| position));
        }
        (changed.len() <= FEW.max(stored.stores.len() / 2)).then_some(changed)
    }

    fn take_stores(&mut self, inputs: Inputs, positions: &BTreeSet<usize>, fresh: &Survey) {
        let survey = &mut self.survey;
        let mut bears_on_the_budget = false;
        for (position, (entry, store)) in positions.iter().zip(fresh.entries()) {
            bears_on_the_budget |= !entry.counts_like(&survey.record.stores[*position]);
            survey.replace(*position, entry, store);
        }
        // Made from the stored record, it shares all the pages with that on which nothing has changed.
        survey.record = inputs.stored.clone();
        for (position, entry) in positions.iter().zip(&fresh.record.stores) {
            if survey.record.stores[*position] != *entry {
                survey.record.stores.at_mut(*position).clone_from(entry);
            }
        }
        survey.at = inputs.now;
        if bears_on_the_budget {
            halt::halt_if_over_budget(&mut survey.record, inputs.now);
        }
    }
}

/// Whether a record's stores can be judged one by one at all.
pub fn suits(record: &Record) -> bool {
    // Short waves draw from all the stores, and an adopted workload runs on all.
    let is_drawing = record.release.is_open() && !record.release.short_waves.is_empty();
    !is_drawing && record.adoption.is_none()
}

/// The record with only the stores at these positions.
pub fn part_of(stored: &Record, positions: &BTreeSet<usize>) -> Record {
    let entries = positions
        .iter()
        .map(|position| stored.stores[*position].clone());
    Record {
        stores: ByStore::in_order(entries),
        ..stored.clone()
    }
}

pub fn judge_part<'a>(part: &mut Record, fleet: &'a Fleet, inputs: Inputs) -> Findings<'a> {
    catch_up::prepare_stores(part, fleet, inputs);
    catch_up::judge_stores(part, fleet, inputs)
}

/// A window means nothing to a store that has its release, or is not yet to get one.
fn heeds_its_window(entry: &Entry, store: &Store) -> bool {
    store.work == Work::Queued || entry.has_admission(|admission| !admission.is_done())
}

fn has_only_changed_stores(survey: &Survey, stored: &Record) -> bool {
    let record = &survey.record;
    record.has_the_terms_of(stored)
        && record.history.total == stored.history.total
        && record.stores.len() == stored.stores.len()
}

/// Whether what was found of each store owes nothing to the others, and means nothing for them.
fn stands_alone(findings: &Findings) -> bool {
    let mut fits = findings.fits.iter().flatten();
    !fits.any(|fit| fit.rests_on_other_stores)
        && !findings
            .health
            .stores
            .iter()
            .any(|judged| matches!(judged.observed.sight, Sight::Shared(_)))
        && findings.health.tags.moved.is_empty()
        && !findings.changes.has_reverts()
}

fn named_by_checks(inputs: Inputs) -> Option<Vec<(StoreId, String)>> {
    inputs.check_results()?.stores.clone()
}
