//! Whether the release's windows and freezes let a store be updated now.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::rollout::health::FleetHealth;
use crate::rollout::spec::calendar::Calendar;
use crate::rollout::spec::{Site, Spec};

/// The answer is worked out once for each time zone.
pub struct Hours<'a> {
    spec: &'a Spec,
    now: Timestamp,
    known: HashMap<String, Option<Closed>>,
}

#[derive(Clone)]
pub struct Closed {
    pub reason: String,
    /// When it opens, if it ever does.
    pub until: Option<Timestamp>,
}

impl<'a> Hours<'a> {
    pub fn new(spec: &'a Spec, now: Timestamp) -> Self {
        Self {
            spec,
            now,
            known: HashMap::new(),
        }
    }

    /// It is `None` for a store that may be updated now.
    pub fn closed(&mut self, site: &Site) -> Option<Closed> {
        if !self.spec.settings.policy.has_calendar() {
            return None;
        }
        let zone = match self.spec.time_zone(site) {
            Ok(zone) => zone,
            Err(unfit) => {
                return Some(Closed {
                    reason: unfit.to_string(),
                    until: None,
                });
            }
        };
        let name = zone.iana_name().unwrap_or_default();
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let closed = self.closed_in(&zone);
        self.known.insert(name.to_owned(), closed.clone());
        closed
    }

    fn closed_in(&self, zone: &TimeZone) -> Option<Closed> {
        let calendar = calendar(self.spec, zone);
        if calendar.is_open(self.now) {
            return None;
        }
        let until = calendar.next_opening(self.now);
        let reason = match until {
            Some(until) => {
                let local = until.to_zoned(zone.clone());
                format!(
                    "outside its window until {}",
                    local.strftime("%a %-d %b %H:%M %Z")
                )
            }
            None => "outside its window for good".to_owned(),
        };
        Some(Closed { reason, until })
    }
}

/// The time zones of a release's stores, if it has windows or freezes.
#[derive(Default)]
pub struct TimeZones(Vec<TimeZone>);

impl TimeZones {
    pub fn add(&mut self, spec: &Spec, health: &FleetHealth) {
        if !spec.settings.policy.has_calendar() {
            return;
        }
        let sites = health
            .stores
            .iter()
            .flat_map(|judged| &judged.observed.site);
        for zone in sites.flat_map(|site| spec.time_zone(site)) {
            if self
                .0
                .iter()
                .all(|known| known.iana_name() != zone.iana_name())
            {
                self.0.push(zone);
            }
        }
    }

    /// Whether each is open at both times, or closed at both.
    pub fn are_open_alike(&self, spec: &Spec, then: Timestamp, now: Timestamp) -> bool {
        let mut calendars = self.0.iter().map(|zone| calendar(spec, zone));
        calendars.all(|calendar| calendar.is_open(then) == calendar.is_open(now))
    }
}

fn calendar<'a>(spec: &'a Spec, zone: &'a TimeZone) -> Calendar<'a> {
    let policy = &spec.settings.policy;
    Calendar {
        windows: &policy.windows,
        freezes: &policy.freezes,
        zone,
    }
}
