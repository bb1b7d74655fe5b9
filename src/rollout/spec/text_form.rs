//! Settings are stored, and read from files, as the text that an operator types for them.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

/// Gives types that can be printed and parsed `Serialize` and `Deserialize`.
macro_rules! stored_as_text {
    ($($kind:ty),*) => {$(
        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::rollout::spec::text_form::parse(deserializer)
            }
        }
    )*};
}

pub(super) use stored_as_text;

/// A file may give a count as a bare number.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text or a whole number")]
enum Typed {
    Text(String),
    Number(i64),
}

pub fn parse<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let text = match Typed::deserialize(deserializer)? {
        Typed::Text(text) => text,
        Typed::Number(number) => number.to_string(),
    };
    text.parse().map_err(serde::de::Error::custom)
}
