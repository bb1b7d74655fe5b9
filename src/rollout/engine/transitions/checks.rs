//! What the record makes of a run of the metric checks.

use jiff::Timestamp;

use crate::rollout::engine::check_results::CheckResults;
use crate::rollout::record::{Cause, Entry, Failure, Record};
use crate::rollout::spec::StoreId;

/// Clears the failure of each store that the checks no longer name.
pub fn clear_passing_stores(record: &mut Record, results: Option<&CheckResults>) {
    let Some(named) = named_stores(results) else {
        return;
    };
    // A store that was taken back has left the group, which says nothing for the release.
    let is_checked = |entry: &Entry| entry.has_failure(Cause::Check) && entry.course.is_onward();
    for entry in record.stores.filter_mut(is_checked) {
        if named.iter().all(|(store, _)| *store != entry.name) {
            entry.failure = None;
        }
    }
}

/// This comes after the verdicts, because a store's arrival clears its failures.
pub fn fail_named_stores(record: &mut Record, results: Option<&CheckResults>, now: Timestamp) {
    for (store, reason) in named_stores(results).unwrap_or_default() {
        if let Some(entry) = record.stores.find_mut(store) {
            entry
                .failure
                .get_or_insert_with(|| Failure::new(Cause::Check, reason, now));
        }
    }
}

/// Keeps a run only if it is news, so that a check which goes on passing writes nothing.
pub fn note_run(record: &mut Record, results: Option<&CheckResults>) {
    let Some(CheckResults { checked, .. }) = results else {
        return;
    };
    let is_news = record.checked_at_this_stage().is_none_or(|last| {
        let is_first_after_the_soak =
            record.soak.was_over_at(checked.at) && !record.soak.was_over_at(last.at);
        last.failure != checked.failure || is_first_after_the_soak
    });
    if is_news {
        record.checked = Some(checked.clone());
    }
}

fn named_stores(results: Option<&CheckResults>) -> Option<&[(StoreId, String)]> {
    results?.stores.as_deref()
}
