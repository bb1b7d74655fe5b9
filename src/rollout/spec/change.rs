//! A value as it was, and as it is now.

use std::fmt;

use serde::Serialize;

use super::settings::Settings;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// A setting's flag, or an inventory's column.
    pub key: String,
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn new(key: &str, before: impl ToString, after: impl ToString) -> Self {
        Self {
            key: key.to_owned(),
            before: before.to_string(),
            after: after.to_string(),
        }
    }

    /// The settings that differ, in the order of their table.
    pub fn between(before: &Settings, after: &Settings) -> Vec<Self> {
        let pairs = before.values().into_iter().zip(after.values());
        pairs
            .filter(|(before, after)| before != after)
            .map(|(before, after)| Self::new(before.flag, &before, after))
            .collect()
    }

    pub fn list(changes: &[Self]) -> String {
        let each: Vec<String> = changes.iter().map(Self::to_string).collect();
        each.join("; ")
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.key, self.before, self.after)
    }
}
