//! The rollouts as Prometheus gauges.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use prometheus_client::encoding::text::encode_registry;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::ops::{Duty, Role, Snapshot};
use crate::rollout::record::format;
use crate::rollout::status::Status;

/// What `run` last saw.
#[derive(Clone, Default)]
pub struct Report {
    pub snapshot: Arc<Snapshot>,
    pub roles: BTreeMap<Duty, Role>,
}

pub fn page(report: &Report) -> Result<String, fmt::Error> {
    let snapshot = &report.snapshot;
    let mut page = Page::new();
    let is_live = snapshot.is_live().into();
    page.add(
        "view_live",
        "Whether the view of the cluster is live",
        &[],
        is_live,
    );
    for (duty, role) in &report.roles {
        let labels = [("rollout", duty.label())];
        let is_driving = *role == Role::Driving;
        let is_stuck = matches!(role, Role::Failed(_)) || has_unusable_record(snapshot, duty);
        page.add(
            "driving",
            "Whether this process holds the Lease",
            &labels,
            is_driving.into(),
        );
        page.add(
            "driver_error",
            "Whether this process is unable to drive",
            &labels,
            is_stuck.into(),
        );
    }
    for found in snapshot.readable_rollouts() {
        add_rollout(&mut page, &found.status);
    }
    page.encode()
}

fn has_unusable_record(snapshot: &Snapshot, duty: &Duty) -> bool {
    let Duty::Rollout(name) = duty else {
        return false;
    };
    match snapshot.find(name) {
        Ok(found) => found.is_some_and(|found| format::check_writable(&found.stored).is_err()),
        Err(_) => true,
    }
}

fn add_rollout(page: &mut Page, status: &Status) {
    let record = &status.record;
    let rollout = ("rollout", record.name.as_str());
    for (name, help, value) in [
        (
            "release",
            "The current release's number",
            record.release.number.0 as usize,
        ),
        ("stage", "How many stages are promoted", record.stage.0),
        ("stages", "How many stages there are", record.last_stage.0),
        (
            "failures",
            "Stores that count as failed in this release",
            record.failed(),
        ),
        (
            "failures_allowed",
            "More failures than this halt the release",
            record.failures_allowed(),
        ),
        (
            "stores_not_serving",
            "Stores that have no ready pod, of any release",
            status.not_serving(),
        ),
        (
            "stores_behind",
            "Stores that are off their target with nothing under way",
            status.behind(),
        ),
    ] {
        page.add(name, help, &[rollout], value);
    }
    let phase = status.phase.to_string();
    page.add(
        "phase",
        "1 for the current phase",
        &[rollout, ("phase", &phase)],
        1,
    );
    for store in &status.stores {
        let state = store.state.to_string();
        let labels = [rollout, ("zone", &store.zone), ("state", &state)];
        page.add("stores", "Stores by zone and state", &labels, 1);
    }
}

type Series = Family<Vec<(&'static str, String)>, Gauge>;

/// Each scrape gets a new one, so that no series outlives its rollout, phase or state.
struct Page {
    registry: Registry,
    gauges: BTreeMap<&'static str, Series>,
}

impl Page {
    fn new() -> Self {
        Self {
            registry: Registry::with_prefix("rollwave"),
            gauges: BTreeMap::new(),
        }
    }

    /// Adds `value` to a series, which begins at zero.
    fn add(
        &mut self,
        name: &'static str,
        help: &str,
        labels: &[(&'static str, &str)],
        value: usize,
    ) {
        let series = self.gauges.entry(name).or_insert_with(|| {
            let series = Series::default();
            self.registry.register(name, help, series.clone());
            series
        });
        let labels = labels.iter().map(|&(key, text)| (key, text.to_owned()));
        let value = i64::try_from(value).unwrap_or(i64::MAX);
        series.get_or_create(&labels.collect()).inc_by(value);
    }

    fn encode(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        encode_registry(&mut text, &self.registry)?;
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_value_cannot_add_a_label_or_a_series() {
        let mut page = Page::new();
        page.add("stores", "Stores", &[("zone", "a\\\"} 1\nup")], 2);
        assert_eq!(
            page.encode().unwrap().lines().collect::<Vec<_>>(),
            [
                "# HELP rollwave_stores Stores.",
                "# TYPE rollwave_stores gauge",
                r#"rollwave_stores{zone="a\\\"} 1\nup"} 2"#
            ]
        );
    }

    #[test]
    fn the_zone_guard_has_a_series_of_its_own() {
        let report = Report {
            roles: [(Duty::ZoneGuard, Role::Driving)].into(),
            ..Report::default()
        };
        let page = page(&report).unwrap();
        assert!(
            page.contains("rollwave_driving{rollout=\"zone.guard\"} 1\n"),
            "{page}"
        );
        assert!(
            page.contains("rollwave_driver_error{rollout=\"zone.guard\"} 0\n"),
            "{page}"
        );
    }
}
