//! Numbers of stores: a share of the fleet, the sizes of the stages, and the slots.

use std::fmt;
use std::str::FromStr;

use super::flags::Single;
use super::text_form::stored_as_text;

/// The whole, in hundredths of a percent.
const WHOLE: usize = 10_000;

stored_as_text!(Share, Stages, Slots);

/// A number of stores, outright or as a part of some whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Count(usize),
    /// It counts hundredths of a percent.
    Hundredths(usize),
    All,
}

impl Single for Share {}

impl Share {
    pub const fn percent(percent: usize) -> Self {
        Self::Hundredths(percent * 100)
    }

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
            Self::Count(_) | Self::All => self.rounded_down(whole),
        }
    }

    /// A count and a percentage cannot be compared until the fleet is known.
    fn is_surely_at_least(self, other: Self) -> bool {
        match (self, other) {
            (Self::All, _) => true,
            (Self::Count(own), Self::Count(other)) => own >= other,
            (Self::Hundredths(own), Self::Hundredths(other)) => own >= other,
            _ => false,
        }
    }

    fn read_percent(number: &str) -> Option<Self> {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() || fraction.len() > 2 {
            return None;
        }
        let part: usize = format!("{whole}{fraction:0<2}").parse().ok()?;
        (part <= WHOLE).then_some(Self::Hundredths(part))
    }
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let share = match text.strip_suffix('%') {
            Some(number) => Self::read_percent(number.trim_end()),
            None => text.parse().ok().map(Self::Count),
        };
        share.ok_or_else(|| {
            format!("`{text}` is not a number of stores, a percentage up to 100%, or `all`")
        })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Hundredths(part) => {
                let number = format!("{}.{:02}", part / 100, part % 100);
                write!(f, "{}%", number.trim_end_matches('0').trim_end_matches('.'))
            }
            Self::All => f.write_str("all"),
        }
    }
}

/// The cumulative sizes of the stages. The last is always the whole fleet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stages(Vec<Share>);

impl Single for Stages {}

impl Stages {
    pub fn sizes(&self) -> &[Share] {
        &self.0
    }
}

impl Default for Stages {
    fn default() -> Self {
        Self(vec![
            Share::Count(1),
            Share::Count(10),
            Share::Count(100),
            Share::All,
        ])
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
            if let Some(earlier) = stages
                .iter()
                .find(|earlier| earlier.is_surely_at_least(stage))
            {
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
        let sizes: Vec<String> = self.0.iter().map(Share::to_string).collect();
        f.write_str(&sizes.join(","))
    }
}

/// How many stores may update at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots(usize);

impl Single for Slots {}

impl Slots {
    pub const DEFAULT: Self = Self(50);

    pub fn get(self) -> usize {
        self.0
    }
}

impl FromStr for Slots {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse() {
            Ok(0) | Err(_) => Err(format!("`{text}` is not a number of stores from 1 up")),
            Ok(count) => Ok(Self(count)),
        }
    }
}

impl fmt::Display for Slots {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Share, Stages};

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
