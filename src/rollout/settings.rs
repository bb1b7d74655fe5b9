//! How a release is staged and judged.

use std::fmt;
use std::ops::Not;
use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use super::policy::{Amendments, Policy};
use crate::fleet::{Selector, labels};

/// Stores a type as the text that an operator types for it.
macro_rules! stored_as_text {
    ($($kind:ty),*) => {$(
        impl Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                #[serde(untagged, expecting = "expected text or a whole number")]
                enum Typed {
                    Text(String),
                    Number(i64),
                }
                let text = match Typed::deserialize(deserializer)? {
                    Typed::Text(text) => text,
                    Typed::Number(number) => number.to_string(),
                };
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

pub(super) use stored_as_text;

stored_as_text!(Share, Stages, Period, Strategy, Slots);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub fleet: Selector,
    pub zone_label: Option<String>,
    pub stages: Stages,
    pub cover: Vec<String>,
    pub strategy: Strategy,
    pub max_in_flight: Slots,
    pub max_failed: Share,
    pub deadline: Period,
    pub offline_grace: Period,
    /// Whether another workload may run pods with the same labels on the fleet.
    pub alongside: bool,
    /// Whether control-plane nodes are stores too.
    #[serde(skip_serializing_if = "Not::not")]
    pub control_plane: bool,
    pub policy: Policy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fleet: Selector::default(),
            zone_label: None,
            stages: Stages(vec![
                Share::Count(1),
                Share::Count(10),
                Share::Count(100),
                Share::All,
            ]),
            cover: Vec::new(),
            strategy: Strategy::Auto,
            max_in_flight: Slots(50),
            max_failed: Share::Hundredths(200),
            deadline: Period(SignedDuration::from_mins(10)),
            offline_grace: Period(SignedDuration::from_mins(5)),
            alongside: false,
            control_plane: false,
            policy: Policy::default(),
        }
    }
}

/// The settings that an operator named. The rest stay as they were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    pub fleet: Option<Selector>,
    pub zone_label: Option<String>,
    pub stages: Option<Stages>,
    pub cover: Option<Vec<String>>,
    pub strategy: Option<Strategy>,
    pub max_in_flight: Option<Slots>,
    pub max_failed: Option<Share>,
    pub deadline: Option<Period>,
    pub offline_grace: Option<Period>,
    pub alongside: Option<bool>,
    pub control_plane: Option<bool>,
    pub policy: Amendments,
}

impl Overrides {
    pub fn over(self, base: Settings) -> Settings {
        Settings {
            fleet: self.fleet.unwrap_or(base.fleet),
            zone_label: self
                .zone_label
                .or(base.zone_label)
                .filter(|label| !label.is_empty()),
            stages: self.stages.unwrap_or(base.stages),
            cover: self
                .cover
                .unwrap_or(base.cover)
                .into_iter()
                .filter(|label| !label.is_empty())
                .collect(),
            strategy: self.strategy.unwrap_or(base.strategy),
            max_in_flight: self.max_in_flight.unwrap_or(base.max_in_flight),
            max_failed: self.max_failed.unwrap_or(base.max_failed),
            deadline: self.deadline.unwrap_or(base.deadline),
            offline_grace: self.offline_grace.unwrap_or(base.offline_grace),
            alongside: self.alongside.unwrap_or(base.alongside),
            control_plane: self.control_plane.unwrap_or(base.control_plane),
            policy: self.policy.over(base.policy),
        }
    }
}

/// The word that clears a setting.
pub const OFF: &str = "off";

/// A label's key. `off` gives the empty text, which clears the setting.
pub fn label_key(text: &str) -> Result<String, String> {
    if text.is_empty() || text == OFF {
        Ok(String::new())
    } else if labels::is_valid_key(text) {
        Ok(text.to_owned())
    } else {
        Err(format!("`{text}` is not a label key"))
    }
}

/// A selector of nodes. `off` selects them all again.
pub fn fleet_selector(text: &str) -> Result<Selector, String> {
    if text == OFF {
        Ok(Selector::default())
    } else {
        text.parse()
    }
}

/// A number of stores, outright or as a part of some whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Count(usize),
    /// In hundredths of a percent.
    Hundredths(usize),
    All,
}

const WHOLE: usize = 10_000;

impl Share {
    pub fn rounded_down(self, whole: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Hundredths(part) => whole * part / WHOLE,
            Self::All => whole,
        }
    }

    pub fn rounded_up(self, whole: usize) -> usize {
        match self {
            Self::Hundredths(part) => (whole * part).div_ceil(WHOLE),
            _ => self.rounded_down(whole),
        }
    }
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let percent = |number: &str| {
            let (whole, fraction) = number
                .trim_end()
                .split_once('.')
                .unwrap_or((number.trim_end(), ""));
            let part: usize = format!("{whole}{fraction:0<2}").parse().ok()?;
            (!whole.is_empty() && fraction.len() <= 2 && part <= WHOLE)
                .then_some(Self::Hundredths(part))
        };
        let parsed = match text.strip_suffix('%') {
            Some(number) => percent(number),
            None if text.eq_ignore_ascii_case("all") => Some(Self::All),
            None => text.parse().ok().map(Self::Count),
        };
        parsed.ok_or_else(|| {
            format!("`{text}` is not a number of stores, a percentage up to 100%, or `all`")
        })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Hundredths(part) if part % 100 == 0 => write!(f, "{}%", part / 100),
            Self::Hundredths(part) => {
                write!(
                    f,
                    "{}%",
                    format!("{}.{:02}", part / 100, part % 100).trim_end_matches('0')
                )
            }
            Self::All => f.write_str("all"),
        }
    }
}

/// Cumulative sizes. The last is always the whole fleet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stages(Vec<Share>);

impl Stages {
    pub fn sizes(&self) -> &[Share] {
        &self.0
    }
}

impl FromStr for Stages {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut stages: Vec<Share> = Vec::new();
        for stage in text.split(',') {
            let stage: Share = stage.parse()?;
            if stage.rounded_up(1) == 0 {
                return Err("a stage has at least one store".to_owned());
            }
            let outgrown = stages.iter().find(|earlier| match (earlier, stage) {
                (Share::Count(before), Share::Count(after))
                | (Share::Hundredths(before), Share::Hundredths(after)) => *before >= after,
                (earlier, _) => **earlier == Share::All,
            });
            if let Some(earlier) = outgrown {
                return Err(format!(
                    "stages are cumulative, so `{stage}` cannot come after `{earlier}`"
                ));
            }
            stages.push(stage);
        }
        if stages.last() != Some(&Share::All) {
            stages.push(Share::All);
        }
        Ok(Self(stages))
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            &self
                .0
                .iter()
                .map(Share::to_string)
                .collect::<Vec<_>>()
                .join(","),
        )
    }
}

/// How many stores may update at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots(usize);

impl Slots {
    pub fn get(self) -> usize {
        self.0
    }
}

impl FromStr for Slots {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim()
            .parse()
            .ok()
            .filter(|count| *count > 0)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a number of stores from 1 up"))
    }
}

impl fmt::Display for Slots {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A length of time from a second to a year, such as `90s`, `1h30m` or `2d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(SignedDuration);

impl Period {
    pub const fn seconds(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }

    pub fn get(self) -> SignedDuration {
        self.0
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = text
            .trim()
            .parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match span {
            Ok(span) if span.as_secs() >= 1 && span.as_hours() <= 366 * 24 => Ok(Self(span)),
            Ok(_) => Err(format!("`{text}` is not between a second and a year")),
            Err(_) => Err(format!(
                "`{text}` is not a duration such as 90s, 10m or 1h30m"
            )),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{:#}", self.0).replace(' ', ""))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Auto,
    Surge,
    KillFirst,
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::Auto, Self::Surge, Self::KillFirst];
        all.into_iter()
            .find(|known| known.to_string() == text)
            .ok_or_else(|| format!("`{text}` is not auto, surge or kill-first"))
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Surge => "surge",
            Self::KillFirst => "kill-first",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Period, Share, Stages};

    #[test]
    fn a_stage_list_always_ends_with_the_whole_fleet() {
        assert_eq!(
            " 1, 10 ,0.5%,10%".parse::<Stages>().unwrap().to_string(),
            "1,10,0.5%,10%,all"
        );
    }

    #[test]
    fn a_bad_stage_list_names_the_cause() {
        let error = |text: &str| text.parse::<Stages>().unwrap_err();
        assert_eq!(
            error("10,5%,1"),
            "stages are cumulative, so `1` cannot come after `10`"
        );
        assert_eq!(
            error("all,10"),
            "stages are cumulative, so `10` cannot come after `all`"
        );
        assert_eq!(error("0%,all"), "a stage has at least one store");
        for text in ["", "1,,2", "-1", "101%", "%", "1.5", "ten"] {
            assert!(error(text).ends_with("or `all`"), "{text}");
        }
    }

    #[test]
    fn a_budget_rounds_down_and_a_stage_rounds_up() {
        let share: Share = "2%".parse().unwrap();
        assert_eq!(
            [49, 50, 1000].map(|whole| share.rounded_down(whole)),
            [0, 1, 20]
        );
        assert_eq!(share.rounded_up(49), 1);
    }

    #[test]
    fn a_period_needs_a_unit_and_a_sane_length() {
        assert_eq!("1d".parse::<Period>().unwrap().to_string(), "24h");
        assert_eq!("90m".parse::<Period>().unwrap().to_string(), "1h30m");
        for text in ["10", "0s", "-5m", "400d", "soon"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whatever_stages_parse_print_as_themselves(text in "([0-9]{1,3}|[,,.% ]|all){0,8}") {
            if let Ok(stages) = text.parse::<Stages>() {
                prop_assert_eq!(stages.to_string().parse(), Ok(stages));
            }
        }
    }
}
