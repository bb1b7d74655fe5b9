//! Kubernetes resource quantities, as exact integers.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

const NANOS: i128 = 1_000_000_000;
/// The API server caps a quantity at what a signed 64-bit integer holds.
const LARGEST: i128 = i64::MAX as i128 * NANOS;

/// A quantity in billionths, the finest step that Kubernetes keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a quantity such as 250m, 1.5 or 64Mi")]
pub struct BadQuantity(String);

impl Quantity {
    pub fn millis(self) -> i64 {
        self.rounded_up(NANOS / 1000)
    }

    pub fn units(self) -> i64 {
        self.rounded_up(NANOS)
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    fn rounded_up(self, step: i128) -> i64 {
        let steps = self.0.saturating_add(step - 1).div_euclid(step);
        let limit = if steps < 0 { i64::MIN } else { i64::MAX };
        i64::try_from(steps).unwrap_or(limit)
    }

    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let scale = Scale::of(suffix)?;
        let digits = digits.saturating_mul(1 << scale.twos);
        // The digits lack their decimal point, and the result is in billionths.
        let tens = i64::from(scale.tens) + 9 - i64::try_from(fraction.len()).ok()?;
        let nanos = times_ten_to_the(digits, tens).min(LARGEST);
        Some(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }
}

/// Rounds up, and saturates.
fn times_ten_to_the(number: i128, exponent: i64) -> i128 {
    let magnitude = u32::try_from(exponent.unsigned_abs()).unwrap_or(u32::MAX);
    let power = 10_i128.saturating_pow(magnitude);
    if exponent >= 0 {
        number.saturating_mul(power)
    } else {
        number / power + i128::from(number % power > 0)
    }
}

/// The powers of two and of ten that a suffix stands for.
struct Scale {
    twos: u32,
    tens: i32,
}

impl Scale {
    fn of(suffix: &str) -> Option<Self> {
        let binary = |twos| Self { twos, tens: 0 };
        let decimal = |tens| Self { twos: 0, tens };
        Some(match suffix {
            "Ki" => binary(10),
            "Mi" => binary(20),
            "Gi" => binary(30),
            "Ti" => binary(40),
            "Pi" => binary(50),
            "Ei" => binary(60),
            "n" => decimal(-9),
            "u" => decimal(-6),
            "m" => decimal(-3),
            "" => decimal(0),
            "k" => decimal(3),
            "M" => decimal(6),
            "G" => decimal(9),
            "T" => decimal(12),
            "P" => decimal(15),
            "E" => decimal(18),
            _ => decimal(suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
        })
    }
}

impl FromStr for Quantity {
    type Err = BadQuantity;

    fn from_str(text: &str) -> Result<Self, BadQuantity> {
        Self::parse(text.trim()).ok_or_else(|| BadQuantity(text.to_owned()))
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrNumber;

        impl de::Visitor<'_> for TextOrNumber {
            type Value = Quantity;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a quantity")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(TextOrNumber)
    }
}

/// An amount of a resource as an operator would write it. CPU is in millicores, the rest in units.
pub fn describe(resource: &str, amount: i64) -> String {
    if resource == "cpu" {
        return if amount % 1000 == 0 {
            (amount / 1000).to_string()
        } else {
            format!("{amount}m")
        };
    }
    let is_in_bytes = resource == "memory"
        || resource == "ephemeral-storage"
        || resource.starts_with("hugepages-");
    if is_in_bytes && amount != 0 {
        for (shift, suffix) in [(30, "Gi"), (20, "Mi"), (10, "Ki")] {
            if amount % (1 << shift) == 0 {
                return format!("{}{suffix}", amount >> shift);
            }
        }
    }
    amount.to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn every_notation_reads_exactly() {
        for (text, millis) in [
            ("250m", 250),
            ("0.1", 100),
            (".5", 500),
            ("2.", 2000),
            ("1e-3", 1),
            ("100u", 1),
            ("+1k", 1_000_000),
        ] {
            assert_eq!(quantity(text).millis(), millis, "{text}");
        }
        for (text, units) in [
            ("1.5Gi", 3 << 29),
            ("1E3", 1000),
            ("1E", 10_i64.pow(18)),
            ("9007199254740993", 9_007_199_254_740_993),
        ] {
            assert_eq!(quantity(text).units(), units, "{text}");
        }
    }

    #[test]
    fn extremes_are_capped_and_rounded_up() {
        assert_eq!(quantity("1e400").units(), i64::MAX);
        assert_eq!(quantity("-9E").millis(), i64::MIN);
        assert_eq!(quantity("1e-400").millis(), 1);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "Mi", "1MB", "1K", "1.2.3", "1 Gi", "1e", "--1", "."] {
            assert_eq!(text.parse::<Quantity>(), Err(BadQuantity(text.into())));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_described_amount_reads_back(amount in 0..1_i64 << 40, shift in 0..22_u32) {
            prop_assert_eq!(quantity(&describe("cpu", amount)).millis(), amount);
            prop_assert_eq!(quantity(&describe("memory", amount << shift)).units(), amount << shift);
        }
    }
}
