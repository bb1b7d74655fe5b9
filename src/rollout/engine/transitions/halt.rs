//! The two causes of a halt: too many failures, and somebody else's change to an adopted workload.

use jiff::Timestamp;

use crate::fleet::{Fleet, text};
use crate::rollout::health::tampering;
use crate::rollout::record::{Action, Brake, BrakeKind, Budget, ITSELF, Record};
use crate::rollout::spec::StoreId;

/// A halt remembers this many of its stores, since they stand in the head.
const MOST_REMEMBERED: usize = 50;
const LONGEST_CAUSE: usize = 120;

pub fn halt_if_over_budget(record: &mut Record, now: Timestamp) {
    if record.is_halted() {
        return;
    }
    let Some(Budget {
        failed: mut stores,
        allowed,
    }) = record.broken_budget()
    else {
        return;
    };
    let failed = stores.len();
    let first = stores.first().and_then(|store| record.stores.find(store));
    let cause = first
        .and_then(|entry| entry.failure.as_ref())
        .map(|failure| failure.reason.clone());

    let text = format!(
        "Halt: {failed} failed, {allowed} allowed: {}",
        text::some_of(&stores, 5)
    );
    let event = record.event(now, ITSELF, Action::Halt, text);
    record.log(event.because(cause.as_deref()).on(&stores));

    let mut reason = format!(
        "{} failed, {allowed} allowed: {} ({})",
        text::count(failed, "store"),
        text::some_of(&stores, 3),
        text::shorten(&cause.unwrap_or_default(), LONGEST_CAUSE)
    );
    reason.extend(why_no_revert(record, &stores));
    stores.truncate(MOST_REMEMBERED);
    record.brake = Some(Brake {
        stores,
        ..Brake::new(BrakeKind::Halted, now, ITSELF, Some(reason))
    });
}

fn why_no_revert(record: &Record, failed: &[StoreId]) -> Option<String> {
    let mut entries = failed.iter().filter_map(|store| record.stores.find(store));
    let entry = entries.find(|entry| record.cannot_go_back(entry))?;
    Some(format!(
        "; {} is not reverted, as {}: go forward with `start {} --replace` and a fix",
        entry.name,
        entry.why_floor()?,
        record.name
    ))
}

/// Returns whether somebody has changed the adopted workload.
pub fn halt_if_tampered_with(record: &mut Record, fleet: &Fleet, now: Timestamp) -> bool {
    let Some(reason) = tampering::find(record, fleet) else {
        forget_deleted_workload(record, fleet);
        return false;
    };
    if !record.is_halted() {
        record.log(record.event(now, ITSELF, Action::Halt, format!("Halt: {reason}")));
        record.brake = Some(Brake::new(BrakeKind::Halted, now, ITSELF, Some(reason)));
    }
    true
}

/// Once no store relies on the adopted workload, deleting it is how an adoption ends.
fn forget_deleted_workload(record: &mut Record, fleet: &Fleet) {
    if record.is_adoption_unseen(fleet) || record.is_ejecting() {
        return;
    }
    record
        .adoption
        .take_if(|adoption| adoption.usable_object(fleet).is_none());
}
