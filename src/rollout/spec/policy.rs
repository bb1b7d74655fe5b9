//! The settings that let a release run with nobody watching.

use jiff::tz::TimeZone;

use super::calendar::{self, Freeze, Window};
use super::choices::{Approver, MinUptime, OnFailure, PrePull};
use super::flags::{Flag, Setting, SettingValue, Shape, parse, settings_table};
use super::ids::Stage;
use super::period::Period;
use super::placeholder::{self, Piece};
use super::promql;
use super::share::Share;
use super::text_form::stored_as_text;
use crate::fleet::metrics::Prometheus;

stored_as_text!(Window, Freeze, Prometheus);

settings_table! {
    /// When stages are promoted, what each must prove, and what a failure leads to.
    pub struct Policy, PolicyPatch {
        /// Promote the first stage now, and each later one this long after the one before
        every: Option<Period> = None,
            flag("every", "DURATION", Shape::Once, parse);

        /// This stage waits for a person's `promote --to STAGE`
        approve: Vec<Stage> = Vec::new(),
            flag("approve", "STAGE", Shape::Commas, parse);

        /// With other, whoever started a release cannot pass its --approve stages [default: anyone]
        #[serde(skip_serializing_if = "Approver::is_anyone")]
        approver: Approver = Approver::Anyone,
            flag("approver", "WHO", Shape::Once, parse), requires("approver");

        /// A stage must stay healthy this long after it settles
        soak: Option<Period> = None,
            flag("soak", "DURATION", Shape::Once, parse);

        /// How long a wave must stay up before the next stage [default: auto, which is 30s in an upgrade with no
        /// readiness probe and no minReadySeconds]
        #[serde(skip_serializing_if = "MinUptime::is_auto")]
        min_uptime: MinUptime = MinUptime::Auto,
            flag("min-uptime", "DURATION", Shape::Once, parse), requires("min-uptime");

        /// With more of a wave offline, the gate stays closed
        max_offline: Option<Share> = None,
            flag("max-offline", "N|N%", Shape::Once, parse);

        /// Update stores only within 01:00-05:00, or 'Mon-Fri 22:00-04:00'
        windows: Vec<Window> = Vec::new(),
            flag("window", "HOURS", Shape::Repeated, parse);

        /// Update no store on these dates: 2027-11-24..2027-11-29
        freezes: Vec<Freeze> = Vec::new(),
            flag("freeze", "DATES", Shape::Repeated, parse);

        /// An IANA name, or a store detail such as ${store.data.tz} [default: UTC]
        time_zone: Option<String> = None,
            flag("time-zone", "ZONE", Shape::Once, parse);

        /// Fetch the images ahead: always, as the bare flag does; auto, where the old pod must stop first; or never
        pre_pull: PrePull = PrePull::Auto,
            flag("pre-pull", "WHEN", Shape::Bare("always"), parse);

        /// revert a store left with no pod; rollback the release too when it halts; or keep [default: revert]
        on_failure: OnFailure = OnFailure::Revert,
            flag("on-failure", "HOW", Shape::Once, parse);

        /// A query that fails the gate by returning any series. It may use ${stores.updated} and ${stores.rest}
        checks: Vec<String> = Vec::new(),
            flag("check", "PROMQL", Shape::Repeated, parse);

        /// A metric that a check may name although it has no series
        may_be_absent: Vec<String> = Vec::new(),
            flag("may-be-absent", "METRIC", Shape::Repeated, parse);

        /// A URL, or service/NAMESPACE/NAME:PORT[/PATH] to go through the API server
        prometheus: Option<Prometheus> = None,
            flag("prometheus", "WHERE", Shape::Once, parse);
    }
}

impl Policy {
    pub fn has_calendar(&self) -> bool {
        !self.windows.is_empty() || !self.freezes.is_empty()
    }

    /// It may hold a store detail.
    pub fn time_zone_name(&self) -> &str {
        self.time_zone.as_deref().unwrap_or("UTC")
    }

    /// It is `None` where the time zone differs by store.
    pub fn shared_time_zone(&self) -> Result<Option<TimeZone>, String> {
        let name = self.time_zone_name();
        let is_detail = |piece: &Piece| matches!(piece, Piece::Hole { .. });
        if placeholder::pieces(name).iter().any(is_detail) {
            return Ok(None);
        }
        match calendar::time_zone(name) {
            Some(zone) => Ok(Some(zone)),
            None => Err(format!(
                "--time-zone: `{name}` is neither an IANA name such as Europe/Berlin nor a store detail"
            )),
        }
    }

    pub fn validate(&self) -> Result<(), String> {
        self.shared_time_zone()?;
        for query in &self.checks {
            promql::validate(query)?;
        }
        if !self.checks.is_empty() && self.prometheus.is_none() {
            return Err("--check needs --prometheus".to_owned());
        }
        Ok(())
    }

    /// A line for each part that is in use.
    pub fn describe(&self) -> Vec<String> {
        let zone = self.time_zone_name();
        let mut lines = Vec::new();
        if let Some(every) = self.every {
            lines.push(format!(
                "a stage is promoted every {every}, once its gates are open"
            ));
        }
        if let Some(stages) = list(&self.approve) {
            let who = match self.approver {
                Approver::Anyone => "a person",
                Approver::Other => "a person who did not start the release",
            };
            lines.push(format!("{who} approves stage {stages}"));
        }
        if let Some(soak) = self.soak {
            lines.push(format!("each stage soaks for {soak}"));
        }
        if let MinUptime::For(uptime) = self.min_uptime {
            lines.push(format!(
                "each wave stays up for {uptime} before the next stage"
            ));
        }
        if let Some(most) = self.max_offline {
            lines.push(format!("at most {most} of a wave may be offline"));
        }
        if let Some(windows) = list(&self.windows) {
            lines.push(format!("stores update only in {windows} ({zone})"));
        }
        if let Some(freezes) = list(&self.freezes) {
            lines.push(format!("no store updates on {freezes} ({zone})"));
        }
        match self.pre_pull {
            PrePull::Auto => {}
            PrePull::Always => lines.push("images are fetched ahead".to_owned()),
            PrePull::Never => lines.push("images are never fetched ahead".to_owned()),
        }
        if self.on_failure != OnFailure::Revert {
            lines.push(format!("on failure: {}", self.on_failure));
        }
        for query in &self.checks {
            lines.push(format!("check: {query}"));
        }
        lines
    }
}

fn list(items: &[impl ToString]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    let items: Vec<String> = items.iter().map(ToString::to_string).collect();
    Some(items.join(", "))
}
