//! Sending stores back to their baselines. The driver then admits them there.

use jiff::Timestamp;

use crate::fleet::{Fleet, ReleaseNumber};
use crate::rollout::record::{Action, Course, Entry, ITSELF, Outcome, Record};
use crate::rollout::spec::StoreId;

/// The rollback that `--on-failure rollback` asks for.
pub(super) fn by_itself(record: &mut Record, fleet: &Fleet, now: Timestamp) {
    let reason = record.brake.as_ref().map(ToString::to_string);
    let admitted = record.stores.names(|entry| entry.admitted);
    release(record, fleet);
    let text = format!("Roll back release {}", record.release.number);
    let event = record.event(now, ITSELF, Action::Rollback, text);
    record.log(event.because(reason.as_deref()).on(&admitted));
}

/// Ends the current release. A held store goes back once its hold is lifted.
pub fn release(record: &mut Record, fleet: &Fleet) {
    let admitted = record.stores.names(|entry| entry.admitted);
    stores(record, &admitted);
    record.release.outcome = Outcome::RolledBack;
    record.goal = None;
    record.brake = None;
    call_off_catching_up(record, fleet);
}

/// Takes these stores off the current release, except those that must stay.
pub fn stores(record: &mut Record, names: &[StoreId]) {
    for name in names {
        let entry = record.stores.find(name);
        let Some(entry) = entry.filter(|entry| !must_stay(record, entry)) else {
            continue;
        };
        let destination = destination(record, entry);
        if let Some(entry) = record.stores.find_mut(name) {
            entry.send_back_to(destination);
            entry.course = Course::RolledBack;
        }
    }
}

pub fn must_stay(record: &Record, entry: &Entry) -> bool {
    has_unknown_past(record, entry) || is_kept_by_its_floor(record, entry)
}

pub fn is_kept_by_its_floor(record: &Record, entry: &Entry) -> bool {
    record.is_below_floor(entry, destination(record, entry))
}

/// Whether the store ran something from before the record, which no rollback can bring back.
pub fn has_unknown_past(record: &Record, entry: &Entry) -> bool {
    entry.inherited && record.baseline(entry).is_none()
}

/// Where a rollback takes a store. One that is catching up with a completed release carries on to that.
pub fn destination(record: &Record, entry: &Entry) -> Option<ReleaseNumber> {
    let catching_up_with = match &entry.admission {
        Some(_) if entry.admitted => None,
        Some(admission) => admission
            .release
            .filter(|number| record.has_completed(*number)),
        None => entry
            .fallback
            .filter(|number| *number != record.release.number),
    };
    catching_up_with.or(record.baseline(entry))
}

/// A store that was yet to catch up with the release that is rolled back now catches up with the one before.
fn call_off_catching_up(record: &mut Record, fleet: &Fleet) {
    let rolled_back = Some(record.release.number);
    let before = record.newest_complete().cloned();
    let sites = record.sites(fleet);
    for entry in record.stores.iter_mut() {
        if entry.admitted || entry.fallback != rolled_back {
            continue;
        }
        entry.fallback = match (&entry.admission, &before, sites.of(&entry.name)) {
            (Some(admission), ..) => admission.release,
            (None, Some(before), Some(site)) if before.spec.covers(&site) => Some(before.number),
            (None, ..) => None,
        };
    }
}
