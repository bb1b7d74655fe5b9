//! Taking back details from `set` without being asked, because they have left a store's tills down.

use jiff::Timestamp;

use super::revert;
use crate::fleet::text;
use crate::rollout::health::{Judged, Observed};
use crate::rollout::record::{Action, Cause, Entry, Failure, FailureOf, ITSELF, Record};
use crate::rollout::spec::{OnFailure, StoreId, Variant, later};

pub fn must_be_taken_back(record: &Record, entry: &Entry, judged: &Judged) -> bool {
    let Some(admission) = &entry.admission else {
        return false;
    };
    let brought_only_details = !admission.is_rollback
        && admission.release == admission.previous
        && admission.previous_variant.has_old_details();
    if !brought_only_details || record.policy().on_failure == OnFailure::Keep {
        return false;
    }
    let gets_newer_ones = entry.has_old_details() && record.lets_through(entry);
    revert::cannot_stay_as_it_is(judged)
        && revert::may_be_sent_back(entry, &judged.observed)
        && !gets_newer_ones
}

/// Gives each store the details that it last ran with, in the record and then on the store.
pub fn take_back(record: &mut Record, stores: &[StoreId], now: Timestamp) {
    let mut cause = None;
    for store in stores {
        let admission = record
            .stores
            .find(store)
            .and_then(|it| it.admission.clone());
        let Some(admission) = admission else {
            continue;
        };
        for (column, cell) in &admission.previous_variant.old_details {
            record.set_detail(store, column, cell);
        }
        let Some(entry) = record.stores.find_mut(store) else {
            continue;
        };
        entry.fallback = admission.release;
        entry.rollback_due = true;
        // Details from before the current release was started do not count against it.
        let failure = entry.failure.get_or_insert_with(|| Failure {
            waived: true,
            ..Failure::new(Cause::Pod, "no pod served", now)
        });
        cause.get_or_insert_with(|| failure.reason.clone());
        failure.of = FailureOf::RevertedDetails;
        failure.reason = format!("its new details were taken back: {}", failure.reason);
    }
    if stores.is_empty() {
        return;
    }
    let text = format!(
        "Repair {}, back to its earlier details: {}",
        text::count(stores.len(), "store"),
        text::some_of(stores, 5)
    );
    let event = record.event(now, ITSELF, Action::Repair, text);
    record.log(event.because(cause.as_deref()).on(stores));
}

/// A store that has come up, and has then lasted to the end of its deadline, does not fail for its new details.
pub fn forget_proven(record: &Record, entry: &mut Entry, observed: &Observed, now: Timestamp) {
    let Some(admission) = entry.admission.as_mut().filter(|it| it.is_done()) else {
        return;
    };
    let deadline = record.settings().deadline.get();
    let is_on_trial = observed
        .stamp
        .is_some_and(|stamp| now < later(stamp.at, deadline));
    if !is_on_trial {
        admission.previous_variant = Variant::default();
    }
}
