//! Noticing the changes that somebody else makes to an adopted workload.

use crate::fleet::{Fleet, PlainWorkload, ReleaseNumber};
use crate::rollout::record::{Adoption, CLAIM, Entry, Record};

/// What somebody else has done to the adopted object, if anything.
pub fn find(record: &Record, fleet: &Fleet) -> Option<String> {
    let adoption = record.adoption.as_ref()?;
    if record.is_adoption_unseen(fleet) {
        return None;
    }
    let Some(live) = adoption.usable_object(fleet) else {
        return find_deletion(record, adoption, fleet);
    };
    if !is_changed(record, adoption, live) {
        return None;
    }
    let mut reason = format!("{} was changed by someone else", adoption.title());
    if let Some(tool) = live.manager() {
        reason += &format!(", perhaps by {tool}");
    }
    Some(reason)
}

/// Whether the store has come up on a release of the rollout's own.
pub fn has_changed_hands(entry: &Entry) -> bool {
    arrived_at(entry).is_some_and(|release| release != ReleaseNumber::ADOPTED)
}

fn arrived_at(entry: &Entry) -> Option<ReleaseNumber> {
    let admission = entry.admission.as_ref()?;
    admission.release.filter(|_| admission.is_done())
}

/// A deletion matters only while a store relies on the workload.
fn find_deletion(record: &Record, adoption: &Adoption, fleet: &Fleet) -> Option<String> {
    let relies_on_it = |entry: &Entry| arrived_at(entry) == Some(ReleaseNumber::ADOPTED);
    if !record.stores.iter().any(relies_on_it) {
        return None;
    }
    let title = adoption.title();
    if adoption.object(fleet).is_some() {
        Some(format!("the ReplicaSet of {title} was deleted"))
    } else {
        Some(format!("{title} was deleted"))
    }
}

fn is_changed(record: &Record, adoption: &Adoption, live: &PlainWorkload) -> bool {
    if adoption.accepted == Some(live.generation()) {
        return false;
    }
    let claim = live.annotation(CLAIM);
    if let Some(last_written) = claim.and_then(|claim| claim.parse::<i64>().ok()) {
        return live.generation() > last_written;
    }
    if adoption.ejecting {
        return false;
    }
    // No store changes hands before the claim is written, so somebody has removed it.
    if record.stores.iter().any(has_changed_hands) {
        return true;
    }
    !record.release.is_rolled_back() && live.spec() != *adoption.original
}
