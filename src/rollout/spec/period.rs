//! Lengths of time.

use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::flags::Single;
use super::text_form::stored_as_text;

const HOURS_IN_A_LEAP_YEAR: i64 = 366 * 24;

stored_as_text!(Period);

/// A length of time from a second to a year, such as `90s`, `1h30m` or `2d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(SignedDuration);

impl Single for Period {}

impl Period {
    pub const fn seconds(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self(SignedDuration::from_mins(minutes))
    }

    pub fn get(self) -> SignedDuration {
        self.0
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let length = text
            .trim()
            .parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .map_err(|_| format!("`{text}` is not a duration such as 90s, 10m or 1h30m"))?;
        if length.as_secs() < 1 || length.as_hours() > HOURS_IN_A_LEAP_YEAR {
            return Err(format!("`{text}` is not between a second and a year"));
        }
        Ok(Self(length))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{:#}", self.0).replace(' ', ""))
    }
}

/// Adds a length to a time. A sum beyond the end of the calendar stays at that end.
pub fn later(time: Timestamp, length: SignedDuration) -> Timestamp {
    time.checked_add(length).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_needs_a_unit_and_a_sane_length() {
        assert_eq!("1d".parse::<Period>().unwrap().to_string(), "24h");
        assert_eq!("90m".parse::<Period>().unwrap().to_string(), "1h30m");
        for text in ["10", "0s", "-5m", "400d", "soon"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }
}
