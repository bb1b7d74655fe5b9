//! How a release runs with nobody watching.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::calendar::{self, Freeze, Window};
use super::placeholder::{self, Piece};
use super::settings::{Period, Share, stored_as_text};
use crate::fleet::metrics::Prometheus;

stored_as_text!(Window, Freeze, Prometheus, MinUptime);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub every: Option<Period>,
    /// The stages that wait for a person.
    pub approve: Vec<usize>,
    pub soak: Option<Period>,
    #[serde(skip_serializing_if = "MinUptime::is_auto")]
    pub min_uptime: MinUptime,
    pub max_offline: Option<Share>,
    pub windows: Vec<Window>,
    pub freezes: Vec<Freeze>,
    /// An IANA name, or a store detail. UTC if there is none.
    pub time_zone: Option<String>,
    pub pre_pull: PrePull,
    pub on_failure: OnFailure,
    pub checks: Vec<String>,
    /// Metrics that a check may name although they have no series.
    pub may_be_absent: Vec<String>,
    pub prometheus: Option<Prometheus>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFailure {
    #[default]
    Revert,
    Rollback,
    Keep,
}

impl FromStr for OnFailure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = [Self::Revert, Self::Rollback, Self::Keep]
            .into_iter()
            .find(|known| known.to_string() == text);
        known.ok_or_else(|| format!("`{text}` is not revert, rollback or keep"))
    }
}

impl fmt::Display for OnFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How long each store of a stage must have been up before the next stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MinUptime {
    /// A short while, in an upgrade that has no other way to tell that its pod works.
    #[default]
    Auto,
    Off,
    For(Period),
}

impl MinUptime {
    fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

impl FromStr for MinUptime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "off" | "0" | "0s" => Ok(Self::Off),
            _ => text
                .parse()
                .map(Self::For)
                .map_err(|cause| format!("{cause}, nor auto or off")),
        }
    }
}

impl fmt::Display for MinUptime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Off => f.write_str("off"),
            Self::For(uptime) => uptime.fmt(f),
        }
    }
}

/// Which stores fetch their images before they are admitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PrePull {
    /// Those whose old pod must stop first.
    #[default]
    Auto,
    Always,
    Never,
}

impl FromStr for PrePull {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" | "off" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            _ => Err(format!("`{text}` is not always, auto or never")),
        }
    }
}

/// A value, or the word `off`, which clears what the last release had.
#[derive(Clone, Debug, PartialEq)]
pub struct Off<T>(pub Option<T>);

impl<T: FromStr<Err: fmt::Display>> FromStr for Off<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text != "off")
            .then(|| text.parse().map_err(|error: T::Err| error.to_string()))
            .transpose()
            .map(Self)
    }
}

/// What an operator named. The rest stays as it was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amendments {
    pub every: Option<Off<Period>>,
    pub approve: Vec<Off<usize>>,
    pub soak: Option<Off<Period>>,
    pub min_uptime: Option<MinUptime>,
    pub max_offline: Option<Off<Share>>,
    pub windows: Vec<Off<Window>>,
    pub freezes: Vec<Off<Freeze>>,
    pub time_zone: Option<Off<String>>,
    pub pre_pull: Option<PrePull>,
    pub on_failure: Option<OnFailure>,
    pub checks: Vec<Off<String>>,
    pub may_be_absent: Vec<Off<String>>,
    pub prometheus: Option<Off<Prometheus>>,
}

impl Amendments {
    pub fn over(self, base: Policy) -> Policy {
        fn one<T>(named: Option<Off<T>>, old: Option<T>) -> Option<T> {
            named.map_or(old, |Off(value)| value)
        }
        fn many<T>(named: Vec<Off<T>>, old: Vec<T>) -> Vec<T> {
            if named.is_empty() {
                old
            } else {
                named.into_iter().filter_map(|Off(value)| value).collect()
            }
        }
        Policy {
            every: one(self.every, base.every),
            approve: many(self.approve, base.approve),
            soak: one(self.soak, base.soak),
            min_uptime: self.min_uptime.unwrap_or(base.min_uptime),
            max_offline: one(self.max_offline, base.max_offline),
            windows: many(self.windows, base.windows),
            freezes: many(self.freezes, base.freezes),
            time_zone: one(self.time_zone, base.time_zone),
            pre_pull: self.pre_pull.unwrap_or(base.pre_pull),
            on_failure: self.on_failure.unwrap_or(base.on_failure),
            checks: many(self.checks, base.checks),
            may_be_absent: many(self.may_be_absent, base.may_be_absent),
            prometheus: one(self.prometheus, base.prometheus),
        }
    }
}

/// `--at`, as it was typed and as it was then understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub given: String,
    pub time: Timestamp,
}

impl Policy {
    pub fn has_calendar(&self) -> bool {
        !self.windows.is_empty() || !self.freezes.is_empty()
    }

    /// `None` where it differs by store.
    fn shared_time_zone(&self) -> Result<Option<TimeZone>, String> {
        let name = self.time_zone.as_deref().unwrap_or("UTC");
        if placeholder::pieces(name)
            .iter()
            .any(|piece| matches!(piece, Piece::Hole { .. }))
        {
            return Ok(None);
        }
        let unknown = || {
            format!(
                "--time-zone: `{name}` is neither an IANA name such as Europe/Berlin nor a store detail"
            )
        };
        calendar::time_zone(name).map(Some).ok_or_else(unknown)
    }

    pub fn validate(&self) -> Result<(), String> {
        self.shared_time_zone()?;
        self.checks
            .iter()
            .try_for_each(|query| super::promql::validate(query))?;
        if !self.checks.is_empty() && self.prometheus.is_none() {
            return Err("--check needs --prometheus".to_owned());
        }
        Ok(())
    }

    /// An instant, a date and time in the policy's time zone, or the next time that its clocks show `HH:MM`.
    pub fn moment(&self, given: &str, now: Timestamp) -> Result<Moment, String> {
        let local = |zone: TimeZone| {
            let next = |time: Time| {
                let today = zone.to_datetime(now).date().to_datetime(time);
                let ahead = [today, today.saturating_add(1.day())]
                    .into_iter()
                    .filter_map(|at| zone.to_timestamp(at).ok());
                ahead.into_iter().find(|at| *at > now)
            };
            match given.parse::<DateTime>() {
                Ok(at) => zone.to_timestamp(at).ok(),
                Err(_) => next(Time::strptime("%H:%M", given).ok()?),
            }
        };
        let time = match (given.parse(), self.shared_time_zone()?) {
            (Ok(instant), _) => Some(instant),
            (_, Some(zone)) => local(zone),
            (_, None) => {
                return Err(
                    "--at: as the time zone differs by store, give an instant such as 2027-03-01T02:00:00Z".to_owned()
                );
            }
        };
        let time = time.ok_or_else(|| {
            format!("--at: `{given}` is not a time such as 02:00, 2027-03-01T02:00 or 2027-03-01T02:00:00Z")
        })?;
        Ok(Moment {
            given: given.to_owned(),
            time,
        })
    }

    /// A line for each part that is in use.
    pub fn describe(&self) -> Vec<String> {
        fn list(items: &[impl ToString]) -> Option<String> {
            Some(
                items
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(", "),
            )
            .filter(|all| !all.is_empty())
        }
        let zone = self.time_zone.as_deref().unwrap_or("UTC");
        let lines = [
            self.every
                .map(|every| format!("a stage is promoted every {every}, once its gates are open")),
            list(&self.approve).map(|stages| format!("a person approves stage {stages}")),
            self.soak.map(|soak| format!("each stage soaks for {soak}")),
            match self.min_uptime {
                MinUptime::For(uptime) => Some(format!(
                    "each wave stays up for {uptime} before the next stage"
                )),
                MinUptime::Auto | MinUptime::Off => None,
            },
            self.max_offline
                .map(|most| format!("at most {most} of a wave may be offline")),
            list(&self.windows).map(|windows| format!("stores update only in {windows} ({zone})")),
            list(&self.freezes).map(|freezes| format!("no store updates on {freezes} ({zone})")),
            match self.pre_pull {
                PrePull::Auto => None,
                PrePull::Always => Some("images are fetched ahead".to_owned()),
                PrePull::Never => Some("images are never fetched ahead".to_owned()),
            },
            (self.on_failure != OnFailure::Revert)
                .then(|| format!("on failure: {}", self.on_failure)),
        ];
        lines
            .into_iter()
            .flatten()
            .chain(self.checks.iter().map(|query| format!("check: {query}")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_time_is_read_in_the_policys_time_zone() {
        let policy = |zone: &str| Policy {
            time_zone: Some(zone.into()),
            ..Policy::default()
        };
        let at = |zone, given| {
            policy(zone)
                .moment(given, "2027-03-01T12:00Z".parse().unwrap())
                .map(|at| at.time.to_string())
        };
        assert_eq!(
            at("Europe/Berlin", "02:00").unwrap(),
            "2027-03-02T01:00:00Z"
        );
        assert_eq!(
            at("Europe/Berlin", "2027-07-01 02:00").unwrap(),
            "2027-07-01T00:00:00Z"
        );
        assert_eq!(
            at("${store.data.tz}", "2027-07-01T02:00+09:00").unwrap(),
            "2027-06-30T17:00:00Z"
        );
        assert!(
            at("${store.data.tz}", "02:00")
                .unwrap_err()
                .contains("differs by store")
        );
        assert!(at("Mars/Olympus", "02:00").unwrap_err().contains("IANA"));
    }
}
