//! A time that an operator types: when a release's first stage is due, or when a hold ends.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::period::{Period, later};
use super::policy::Policy;

/// `--at`, as it was typed and as it was then understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub given: String,
    pub time: Timestamp,
}

impl Moment {
    /// Reads an instant, a date and time in the policy's time zone, or the next time that its clocks show `HH:MM`.
    pub fn read(given: &str, policy: &Policy, now: Timestamp) -> Result<Self, String> {
        let time = read_time(given, policy, now).map_err(|cause| format!("--at: {cause}"))?;
        Ok(Self {
            given: given.to_owned(),
            time,
        })
    }
}

/// Reads a time as `Moment` does, or how long it is until then. It must be in the future.
pub fn read_end(given: &str, policy: &Policy, now: Timestamp) -> Result<Timestamp, String> {
    let end = match (read_time(given, policy, now), given.parse::<Period>()) {
        (Ok(time), _) => time,
        (Err(_), Ok(length)) => later(now, length.get()),
        (Err(cause), Err(_)) => return Err(format!("{cause}, or a length such as 2h")),
    };
    if end <= now {
        return Err(format!("{end:.0} has passed"));
    }
    Ok(end)
}

fn read_time(given: &str, policy: &Policy, now: Timestamp) -> Result<Timestamp, String> {
    if let Ok(instant) = given.parse() {
        return Ok(instant);
    }
    let Some(zone) = policy.shared_time_zone()? else {
        let cause =
            "as the time zone differs by store, give an instant such as 2027-03-01T02:00:00Z";
        return Err(cause.to_owned());
    };
    local_time(given, &zone, now).ok_or_else(|| {
        format!("`{given}` is not a time such as 02:00, 2027-03-01T02:00 or 2027-03-01T02:00:00Z")
    })
}

fn local_time(given: &str, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
    if let Ok(date_and_time) = given.parse::<DateTime>() {
        return zone.to_timestamp(date_and_time).ok();
    }
    let time = Time::strptime("%H:%M", given).ok()?;
    let today = zone.to_datetime(now).date().to_datetime(time);
    let tomorrow = today.saturating_add(1.day());
    [today, tomorrow]
        .into_iter()
        .filter_map(|local| zone.to_timestamp(local).ok())
        .find(|time| *time > now)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(zone: &str, given: &str) -> Result<String, String> {
        let policy = Policy {
            time_zone: Some(zone.into()),
            ..Policy::default()
        };
        let now = "2027-03-01T12:00Z".parse().unwrap();
        Moment::read(given, &policy, now).map(|at| at.time.to_string())
    }

    #[test]
    fn a_start_time_is_read_in_the_policys_time_zone() {
        for (zone, given, time) in [
            ("Europe/Berlin", "02:00", "2027-03-02T01:00:00Z"),
            ("Europe/Berlin", "2027-07-01 02:00", "2027-07-01T00:00:00Z"),
            (
                "${store.data.tz}",
                "2027-07-01T02:00+09:00",
                "2027-06-30T17:00:00Z",
            ),
        ] {
            assert_eq!(at(zone, given).unwrap(), time);
        }
        assert!(
            at("${store.data.tz}", "02:00")
                .unwrap_err()
                .contains("differs by store")
        );
        assert!(at("Mars/Olympus", "02:00").unwrap_err().contains("IANA"));
    }
}
