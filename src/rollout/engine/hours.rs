//! Whether the release's windows and freezes let a store be updated now.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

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
        let policy = &self.spec.settings.policy;
        let calendar = Calendar {
            windows: &policy.windows,
            freezes: &policy.freezes,
            zone,
        };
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
