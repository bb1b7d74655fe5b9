//! What an unquoted scalar means to kubectl, which reads YAML 1.1 but leaves dates and `12:30` as text.

use serde_json::Value;

/// The value of an unquoted scalar, or `None` for infinity and NaN, which JSON cannot hold.
pub(super) fn resolve(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        ".nan" | ".NaN" | ".NAN" => return None,
        _ if matches!(
            text.strip_prefix(['+', '-']).unwrap_or(text),
            ".inf" | ".Inf" | ".INF"
        ) =>
        {
            return None;
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| float(&text))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') {
        0_i64.checked_sub_unsigned(size).map(Value::from)
    } else {
        Some(size.into())
    }
}

fn float(text: &str) -> Option<Value> {
    /// Up to here, a float holds every whole number.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let number = text
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite())?;
    // kubectl sends `2.0` as `2`, so it is good where a whole number is needed.
    Some(if number.fract() == 0.0 && number.abs() <= EXACT {
        (number as i64).into()
    } else {
        number.into()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_and_booleans_are_those_of_yaml_1_1() {
        let values: Value = "0640 0o17 0x1F -0b11 1_000 09 2.0 1e3 .5 0 yes Off ~"
            .split(' ')
            .map(resolve)
            .collect();
        assert_eq!(
            values,
            json!([416, 15, 31, -3, 1000, 9, 2, 1000, 0.5, 0, true, false, null])
        );
    }

    #[test]
    fn what_only_resembles_a_number_stays_text() {
        for text in [
            "1.2.3",
            "12:30",
            "2024-01-02",
            "100m",
            "1Gi",
            "-inf",
            "nan",
            "0x",
            "-",
            ".",
            "1e999",
            "1é",
        ] {
            assert_eq!(resolve(text), Some(json!(text)));
        }
    }
}
