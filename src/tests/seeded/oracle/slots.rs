//! How many stores may update at once.

use super::admissions::Admitted;
use super::ledger::{Ledger, Ledgers, Trouble};
use super::promise::{Verdict, promise};
use crate::tests::seeded::coverage::{Coverage, Seen};
use crate::tests::seeded::stored::{Course, FailureOf, Head, Outcome, Progress, Store};

/// Counts the slots whenever a store takes one.
pub fn check(
    head: &Head,
    batch: &[Admitted],
    ledgers: &Ledgers,
    coverage: &mut Coverage,
) -> Verdict {
    let mut urgent = Vec::new();
    for admitted in batch {
        if needs_no_slot(head, admitted, &ledgers[&admitted.store.name]) {
            urgent.push(&admitted.store.name);
        }
    }
    if urgent.len() == batch.len() {
        return Ok(());
    }
    let mut holders = Vec::new();
    for store in &head.stores {
        let ledger = &ledgers[&store.name];
        if !urgent.contains(&&store.name) && holds_slot(head, store, ledger) {
            holders.push(&store.name);
            coverage.note_if(ledger.has_had_trouble(), Seen::TroubledStoreHeldASlot);
        }
    }
    let slots: usize = head.release.settings.max_in_flight.parse().unwrap();
    coverage.note_if(holders.len() == slots, Seen::SlotsFull);
    promise!(
        holders.len() <= slots,
        "{holders:?} update at once, in {slots} slots"
    );
    Ok(())
}

/// A repair does not wait. Nor does the withdrawal of an update that is unfinished or cut off.
fn needs_no_slot(head: &Head, admitted: &Admitted, ledger: &Ledger) -> bool {
    let is_repair = admitted.store.course == Course::Reverted
        || admitted.store.has_failure_of(FailureOf::RevertedDetails);
    let was_updating = admitted.before.is_some_and(|it| it.is_at(&Progress::Open));
    let is_offline = ledger.seemed(Trouble::Offline, head.written);
    admitted.admission.is_rollback && (is_repair || was_updating || is_offline)
}

/// A trouble frees a slot only while it lasts, and not if the release can have caused it.
fn holds_slot(head: &Head, store: &Store, ledger: &Ledger) -> bool {
    let Some(admission) = &store.admission else {
        return false;
    };
    let seemed = |trouble| ledger.seemed(trouble, head.written);
    if admission.progress != Progress::Open || seemed(Trouble::Drained) {
        return false;
    }
    let is_waived = store.failure.as_ref().is_some_and(|it| it.waived);
    let is_on_trial = head.release.outcome == Outcome::Open
        && admission.release == Some(head.release.number)
        && admission.stage == head.stage
        && !is_waived;
    let is_stuck = seemed(Trouble::Offline) || seemed(Trouble::Pressure) || seemed(Trouble::NoRoom);
    is_on_trial || !is_stuck
}
