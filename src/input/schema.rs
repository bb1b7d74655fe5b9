//! Checks JSON against a k8s-openapi type.
//!
//! Those types drop unknown fields, but tell a deserializer which they know. This one listens, so it can
//! refuse a misspelt field and suggest the right one. It never quotes a value, which may be a password.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

/// The first field of `value` that does not fit `T`. As in kubectl, null fits anywhere.
pub(super) fn check<T: DeserializeOwned>(value: &Value) -> Result<(), Mismatch> {
    T::deserialize(Field {
        value,
        path: String::new(),
    })
    .map(drop)
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(super) struct Mismatch {
    /// Empty until the error reaches the field that caused it.
    pub path: String,
    pub cause: String,
}

impl Mismatch {
    fn unplaced(cause: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            cause: cause.into(),
        }
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Mismatch::unplaced("is not valid")
    }

    fn invalid_type(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let expected = match expected.to_string().as_str() {
            "Quantity" => "a quantity such as 500m or 1Gi",
            "IntOrString" => "a whole number or text",
            _ => "of another type",
        };
        Mismatch::unplaced(format!("must be {expected}"))
    }

    fn invalid_value(_: de::Unexpected<'_>, _: &dyn de::Expected) -> Self {
        Mismatch::unplaced("is out of range")
    }
}

struct Field<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Field<'a> {
    fn child_path(&self, key: &str) -> String {
        if self.path.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.path)
        }
    }

    fn place(&self, error: Mismatch) -> Mismatch {
        if !error.path.is_empty() {
            return error;
        }
        Mismatch {
            path: self.path.clone(),
            cause: format!("{} {}", self.path, error.cause),
        }
    }

    fn expect<V: Visitor<'a>>(
        self,
        fits: bool,
        wanted: &str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        if fits {
            return self.deserialize_any(visitor);
        }
        let found = match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(number) if number.is_f64() => "a decimal number",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "a mapping",
        };
        let fix = match (wanted, self.value) {
            (TEXT, Value::Bool(_) | Value::Number(_)) => "; put it in quotes",
            (WHOLE, Value::String(text)) if text.parse::<i64>().is_ok() => "; remove the quotes",
            (BOOLEAN, Value::String(text)) if text.parse::<bool>().is_ok() => "; remove the quotes",
            (_, Value::String(text)) if text.contains("${store.") => {
                "; store details go only where text does"
            }
            (LIST, Value::Object(_)) => "; start each item with `- `",
            _ => "",
        };
        Err(self.place(Mismatch::unplaced(format!(
            "must be {wanted}, not {found}{fix}"
        ))))
    }

    fn unknown(&self, key: &str, known: &[&str]) -> Mismatch {
        let within = if self.path.is_empty() {
            "at the top level".to_owned()
        } else {
            format!("in {}", self.path)
        };
        let hint =
            closest(key, known.iter().copied()).map(|name| format!("; did you mean `{name}`?"));
        Mismatch {
            path: self.child_path(key),
            cause: format!("unknown field `{key}` {within}{}", hint.unwrap_or_default()),
        }
    }
}

/// The name that `typed` is most likely a slip for.
pub(super) fn closest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distances = names.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    distances
        .filter(|(distance, name)| *distance <= name.len().div_ceil(4))
        .min()
        .map(|(_, name)| name)
}

const TEXT: &str = "text";
const WHOLE: &str = "a whole number";
const BOOLEAN: &str = "true or false";
const LIST: &str = "a list";
const MAPPING: &str = "a mapping";

macro_rules! expect {
    ($($method:ident: $fits:ident, $wanted:expr;)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            let fits = self.value.$fits();
            self.expect(fits, $wanted, visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Field<'a> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let result = match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => visitor.visit_i64(whole),
                None => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Array(items) => {
                let items = items
                    .iter()
                    .enumerate()
                    .filter(|(_, value)| !value.is_null());
                let fields = items.map(|(index, value)| Field {
                    value,
                    path: format!("{}[{index}]", self.path),
                });
                visitor.visit_seq(SeqDeserializer::new(fields))
            }
            Value::Object(entries) => {
                let entries = entries.iter().filter(|(_, value)| !value.is_null());
                let fields = entries.map(|(key, value)| {
                    (
                        key.as_str(),
                        Field {
                            value,
                            path: self.child_path(key),
                        },
                    )
                });
                visitor.visit_map(MapDeserializer::new(fields))
            }
        };
        result.map_err(|error| self.place(error))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let mut keys = self
            .value
            .as_object()
            .into_iter()
            .flat_map(|entries| entries.keys());
        match keys.find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(self.unknown(key, known)),
            None => self.deserialize_map(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    expect! {
        deserialize_string: is_string, TEXT;
        deserialize_i32: is_i64, WHOLE;
        deserialize_i64: is_i64, WHOLE;
        deserialize_bool: is_boolean, BOOLEAN;
        deserialize_seq: is_array, LIST;
        deserialize_map: is_object, MAPPING;
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Mismatch> for Field<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
