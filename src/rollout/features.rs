//! What a record may use that an older rollwave would lose or misread. It then `requires` the feature, and a rollwave
//! that does not know it reads the record and refuses to write.
//!
//! What drivers have merely observed needs no feature: the next driver that knows it observes it again.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::names;
use super::policy::MinUptime;
use super::record::Record;
use super::release::Outcome;
use crate::fleet::metrics::Prometheus;
use crate::fleet::{Fleet, Lease};

const CONTROL_PLANE: &str = "control-plane";
const LOST_RELEASES: &str = "lost-releases";
const MIN_UPTIME: &str = "min-uptime";
const PRESSURE_BY_STORE: &str = "pressure-tolerations-by-store";
const PROMETHEUS_PATH: &str = "prometheus-path";
const SHORT_WAVES: &str = "short-waves";

pub const KNOWN: [&str; 6] = [
    CONTROL_PLANE,
    LOST_RELEASES,
    MIN_UPTIME,
    PRESSURE_BY_STORE,
    PROMETHEUS_PATH,
    SHORT_WAVES,
];

pub fn used_by(record: &Record) -> BTreeSet<String> {
    let has_lost_numbers = record.history.lost_release > Some(record.release.number);
    let has_lost_stores = record
        .stores
        .iter()
        .any(|entry| entry.inherited && entry.order.is_none());
    let mut sources = record
        .releases()
        .filter_map(|release| release.settings.policy.prometheus.as_ref());
    let features = [
        (
            CONTROL_PLANE,
            record
                .releases()
                .any(|release| release.settings.control_plane),
        ),
        (LOST_RELEASES, has_lost_numbers || has_lost_stores),
        (MIN_UPTIME, record.policy().min_uptime != MinUptime::Auto),
        (
            PRESSURE_BY_STORE,
            record
                .releases()
                .any(|release| release.pressure_tolerations_by_store),
        ),
        (PROMETHEUS_PATH, sources.any(Prometheus::has_service_path)),
        (
            SHORT_WAVES,
            record.release.outcome == Outcome::Open && !record.release.short_waves.is_empty(),
        ),
    ];
    features
        .into_iter()
        .filter(|(_, is_used)| *is_used)
        .map(|(feature, _)| feature.to_owned())
        .collect()
}

/// What an operator should know before `next` is stored, if an older rollwave is driving.
pub fn warning(next: &Record, fleet: &Fleet, now: Timestamp) -> Option<String> {
    let lease = fleet
        .leases
        .get(&names::head(&next.name))
        .filter(|lease| now < lease.expiry())?;
    let Lease {
        holder: Some(holder),
        features,
        ..
    } = lease
    else {
        return None;
    };
    let knows = |feature: &str| features.iter().any(|known| known == feature);
    let lacking: Vec<String> = used_by(next)
        .into_iter()
        .filter(|feature| !knows(feature))
        .collect();
    if !lacking.is_empty() {
        let lacking = lacking.join(", ");
        return Some(format!(
            "the driver {holder} is an older rollwave, without {lacking}, and will stop: upgrade it"
        ));
    }
    let skips_uptime = next.min_uptime().is_some() && !knows(MIN_UPTIME);
    skips_uptime.then(|| {
        format!(
            "the driver {holder} is an older rollwave, which keeps no minimum uptime: upgrade it"
        )
    })
}
