//! Which stores the record knows, and where each would go back to.

use std::collections::HashSet;
use std::sync::Arc;

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, ReleaseNumber};
use crate::rollout::health::{Adopted, Index};
use crate::rollout::record::{Course, Entry, Record};
use crate::rollout::spec::Site;

pub fn note_ways_back(record: &mut Record, fleet: &Fleet) {
    fill_missing_baselines(record, fleet);
    fall_back_on_superseded_releases(record);
    note_adopted_pods(record, fleet);
}

/// Puts the stores that have joined the fleet into the last wave.
pub fn add_joiners(record: &mut Record, fleet: &Fleet) {
    let known: HashSet<&str> = record.stores.iter().map(|entry| &*entry.name).collect();
    let is_new = |site: &Site| !known.contains(site.store()) && record.release.spec.covers(site);
    let sites = record.sites(fleet);
    let joiners = sites
        .iter()
        .filter(is_new)
        .map(|site| joiner(record, &site))
        .collect();
    record.stores.add(joiners);
}

fn joiner(record: &Record, site: &Site) -> Entry {
    let mut entry = Entry {
        name: site.into(),
        zone: record.release.spec.zone(site).into(),
        wave: record.last_stage,
        late: record.is_at_last_stage(),
        fallback: release_for_a_joiner(record, site),
        ..Entry::default()
    };
    if record.is_ejecting() {
        entry.course = Course::RolledBack;
        entry.fallback = Some(ReleaseNumber::ADOPTED);
    }
    entry
}

/// What a joiner runs until its wave comes.
fn release_for_a_joiner(record: &Record, site: &Site) -> Option<ReleaseNumber> {
    let complete = record
        .newest_complete()
        .filter(|release| release.spec.covers(site))?;
    // A DaemonSet takes a new node by itself. A Deployment has no replica for it.
    let has_adopted_a_deployment = record
        .adoption
        .as_ref()
        .is_some_and(|adoption| adoption.kind() == Kind::Deployment);
    if complete.number == ReleaseNumber::ADOPTED && has_adopted_a_deployment {
        return None;
    }
    Some(complete.number)
}

/// A DaemonSet gives its pod to a node that joins, without being asked.
fn note_adopted_pods(record: &mut Record, fleet: &Fleet) {
    if record.adoption.is_none() || record.stores.iter().all(|entry| entry.admission.is_some()) {
        return;
    }
    let index = Index::new(record, fleet);
    for entry in record.stores.filter_mut(|entry| entry.admission.is_none()) {
        let observed = index.observe(&entry.name);
        if observed.deployment.is_none()
            && observed
                .adopted
                .as_ref()
                .is_some_and(Adopted::has_a_live_pod)
        {
            entry.note_adopted_pod();
        }
    }
}

/// A store may never have run the release before the current one: it joined later, or was offline or blocked all
/// through it. It goes back with its neighbours, since only undoing a first install may empty a store.
fn fill_missing_baselines(record: &mut Record, fleet: &Fleet) {
    let Some(before) = record.predecessor().map(|release| release.number) else {
        return;
    };
    // An adopted workload takes back only the stores that it had.
    if before == ReleaseNumber::ADOPTED && record.adoption.is_some() {
        return;
    }
    let sites = record.sites(fleet);
    let lacking = record.stores.names(|entry| {
        entry.admitted && !entry.inherited && !entry.adopted && entry.baseline.is_none()
    });
    for site in lacking.iter().filter_map(|store| sites.of(store)) {
        // For a store outside that release's fleet, the current release is the first install.
        if !record
            .find_release(before)
            .is_some_and(|release| release.spec.covers(&site))
        {
            continue;
        }
        if let Some(entry) = record.stores.find_mut(site.store()) {
            entry.baseline = Some(before);
        }
        copy_details_back(record, before, &site);
    }
}

/// With no completed release to return to, a store returns to the unfinished one that it ran. Its tills depend on
/// that all the same.
fn fall_back_on_superseded_releases(record: &mut Record) {
    let superseded: HashSet<ReleaseNumber> = record
        .releases()
        .filter(|release| release.is_superseded())
        .map(|release| release.number)
        .collect();
    let is_superseded = |number: &ReleaseNumber| superseded.contains(number);
    let ran_before = |entry: &Entry| entry.admission.as_ref()?.previous;
    let falls_back = |entry: &Entry| {
        let has_no_better = entry.baseline.as_ref().is_none_or(is_superseded);
        entry.admitted && has_no_better && ran_before(entry).as_ref().is_some_and(is_superseded)
    };
    for entry in record.stores.filter_mut(falls_back) {
        entry.baseline = ran_before(entry);
    }
}

/// Copies the store's row of the current inventory into an earlier release that has none. A row that would not be
/// enough stays out, so that `enroll` can add a whole one.
fn copy_details_back(record: &mut Record, to: ReleaseNumber, site: &Site) {
    let store = site.store();
    let current = Arc::clone(&record.release.spec.inventory);
    let Some(earlier) = record.find_release_mut(to) else {
        return;
    };
    if earlier.spec.inventory.rows.contains_key(store) || !current.rows.contains_key(store) {
        return;
    }
    let mut completed = earlier.spec.clone();
    Arc::make_mut(&mut completed.inventory).take_row(store, &current);
    if completed.needs(site).is_ok() {
        earlier.spec = completed;
    }
}
