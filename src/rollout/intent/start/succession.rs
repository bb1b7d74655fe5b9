//! What a new release keeps of the last one's record.

use std::collections::HashSet;
use std::mem;

use crate::rollout::engine::{Store, Survey};
use crate::rollout::health::Delivery;
use crate::rollout::record::{Course, Entry, Outcome, Record, Release, ShortWaves, Transition};
use crate::rollout::spec::{Method, Site, Stage};

/// Every store keeps what it runs until its wave comes.
pub fn succeed(before: &Survey, release: Release) -> Record {
    let mut record = before.record.clone();
    let mut outgoing = mem::replace(&mut record.release, release);
    for (entry, store) in record.stores.iter_mut().zip(&before.stores) {
        settle_fallback(entry, store, &before.record);
        begin_afresh(entry);
    }
    outgoing.short_waves = ShortWaves::default();
    if outgoing.is_open() {
        outgoing.outcome = Outcome::Superseded;
    }
    record.earlier.push(outgoing);
    record.goal = None;
    record.brake = None;
    record.approved.clear();
    record.reach_stage(Stage::NONE, before.at);
    record
}

/// Forgets the stores that are outside the new fleet, unless something was written to them.
pub fn drop_outsiders(record: &mut Record, sites: &[Site]) {
    let members: HashSet<&str> = sites.iter().map(Site::store).collect();
    record
        .stores
        .retain(|entry| members.contains(&*entry.name) || entry.admission.is_some());
}

fn settle_fallback(entry: &mut Entry, store: &Store, old: &Record) {
    let outgoing = &old.release;
    if entry.rollback_due {
        return;
    }
    if outgoing.is_complete() && store.released {
        entry.fallback = Some(outgoing.number);
    }
    // An update to a release that is superseded is taken back, where that stops no pod that serves.
    let Some(admission) = &entry.admission else {
        return;
    };
    if !outgoing.is_open() || admission.release != Some(outgoing.number) || admission.is_done() {
        return;
    }
    let previous = admission.previous;
    if old.is_below_floor(entry, previous) {
        return;
    }
    let keeps_its_old_pods = match &store.verdict.stack {
        Some(stack) => !stack.has_a_new_pod,
        None => admission.method == Method::Surge,
    };
    let is_surging = keeps_its_old_pods && previous.is_some() && store.verdict.drift().is_none();
    let is_unwritten = store.verdict.delivery == Delivery::Unwritten;
    let has_an_unknown_past = entry.inherited && previous.is_none();
    if is_surging || (is_unwritten && !has_an_unknown_past) {
        entry.send_back_to(previous);
    }
}

fn begin_afresh(entry: &mut Entry) {
    if let Some(admission) = &mut entry.admission {
        // The retry of a rollback is still wanted.
        if !admission.is_rollback {
            admission.advance(Transition::NewRelease);
        }
        admission.vitals = None;
        admission.amends = false;
    }
    entry.course = Course::WithWave;
    entry.admitted = false;
    entry.retry_due = false;
    // A start lifts the halt that failed restarts may have caused, and those must not then halt the fix.
    entry.restart_due = false;
    entry.ignores_window_until = None;
    entry.failure = None;
    entry.pull = None;
    entry.blocked = None;
}
