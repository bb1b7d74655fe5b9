//! `COLUMN=VALUE`, as `set` takes it.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// It is in lower case, like an inventory's.
    pub column: String,
    pub value: String,
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, value) = text.split_once('=').unwrap_or_default();
        let column = column.trim().to_lowercase();
        let value = value.trim().to_owned();
        // An empty value is most likely a variable that was not set.
        if column.is_empty() || value.is_empty() {
            return Err("expected COLUMN=VALUE, with a value".to_owned());
        }
        if text.contains(char::is_control) {
            return Err("a detail holds no control character".to_owned());
        }
        Ok(Self { column, value })
    }
}
