//! Who holds a store, why, and for how long.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::event::{Action, Event};
use super::history::History;

/// Version 0.1.0 kept none of this, so any of it may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Hold {
    pub by: Option<String>,
    pub since: Option<Timestamp>,
    pub reason: Option<String>,
    /// When it ends by itself.
    pub until: Option<Timestamp>,
}

impl Hold {
    /// As much as the history still tells of a store's hold.
    pub(super) fn recalled(history: &History, store: &str) -> Self {
        let is_of_its_hold = |event: &&Event| {
            matches!(event.action, Action::Hold | Action::Unhold) && event.is_about(store)
        };
        let last = history.iter().rev().find(is_of_its_hold);
        let Some(event) = last.filter(|event| event.action == Action::Hold) else {
            return Self::default();
        };
        Self {
            by: Some(event.by.clone()),
            since: Some(event.at),
            reason: event.reason.clone(),
            until: None,
        }
    }
}

/// Such as `held by ann until 2027-03-01T06:00:00Z: stocktaking`.
impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("held")?;
        if let Some(by) = &self.by {
            write!(f, " by {by}")?;
        }
        if let Some(until) = self.until {
            write!(f, " until {until:.0}")?;
        }
        if let Some(reason) = &self.reason {
            write!(f, ": {reason}")?;
        }
        Ok(())
    }
}
