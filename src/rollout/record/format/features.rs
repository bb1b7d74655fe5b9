//! What a record may use that an older rollwave would lose or misread. It then `requires` the feature, and a rollwave
//! that does not know it reads the record and refuses to write.
//!
//! What drivers have merely observed needs no feature: the next driver that knows it observes it again. Nor does
//! what is only told and never acted on, such as who holds a store, or each store's own history.

use std::collections::BTreeSet;

use crate::fleet::metrics::Prometheus;
use crate::rollout::record::entry::Entry;
use crate::rollout::record::rollout::Record;
use crate::rollout::spec::{Policy, Settings};

const AMENDMENTS: &str = "set-and-restart";
const LOST_RELEASES: &str = "lost-releases";
const PRESSURE_BY_STORE: &str = "pressure-tolerations-by-store";
const PROMETHEUS_PATH: &str = "prometheus-path";
const SHORT_WAVES: &str = "short-waves";
const TIMED_HOLDS: &str = "timed-holds";
const WINDOW_EXCEPTIONS: &str = "window-exceptions";

/// Every feature that this binary knows. The settings bring their own.
pub fn known() -> BTreeSet<&'static str> {
    let mut known = BTreeSet::from([
        AMENDMENTS,
        LOST_RELEASES,
        PRESSURE_BY_STORE,
        PROMETHEUS_PATH,
        SHORT_WAVES,
        TIMED_HOLDS,
        WINDOW_EXCEPTIONS,
    ]);
    known.extend(Settings::FEATURES);
    known.extend(Policy::FEATURES);
    known
}

pub fn used_by(record: &Record) -> BTreeSet<&'static str> {
    // A store can be sent to an earlier release, but only the current one's policy is ever followed.
    let mut used = BTreeSet::from_iter(record.policy().features());
    for release in record.releases() {
        let settings = &release.spec.settings;
        used.extend(settings.features());
        if release.spec.pressure_tolerations_by_store {
            used.insert(PRESSURE_BY_STORE);
        }
        let prometheus = settings.policy.prometheus.as_ref();
        if prometheus.is_some_and(Prometheus::has_service_path) {
            used.insert(PROMETHEUS_PATH);
        }
    }
    if !record.release.spec.set_cells.is_empty() {
        used.insert(AMENDMENTS);
    }
    let has_lost_numbers = record.highest_release() > record.release.number;
    if has_lost_numbers || record.stores.iter().any(Entry::is_on_a_lost_release) {
        used.insert(LOST_RELEASES);
    }
    if record.release.is_open() && !record.release.short_waves.is_empty() {
        used.insert(SHORT_WAVES);
    }
    for entry in &record.stores {
        used.extend(used_by_store(entry));
    }
    used
}

fn used_by_store(entry: &Entry) -> impl Iterator<Item = &'static str> {
    let has_an_exception = entry.ignores_window_until.is_some()
        || entry.has_admission(|admission| admission.ignores_window && admission.is_in_flight());
    let is_amended = entry.restart_due
        || entry.has_reverted_details()
        || entry.has_admission(|admission| {
            admission.amends
                || !admission.variant.is_plain()
                || !admission.previous_variant.is_plain()
        });
    let features = [
        (AMENDMENTS, is_amended),
        (TIMED_HOLDS, entry.held_until().is_some()),
        (WINDOW_EXCEPTIONS, has_an_exception),
    ];
    let used = features.into_iter().filter(|(_, is_used)| *is_used);
    used.map(|(feature, _)| feature)
}
