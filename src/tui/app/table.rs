//! The table's columns and its order. It has the grid's stores, cursor and marks.

use std::cmp::Ordering;

use super::scroll::Scroll;
use crate::rollout::engine::{State, Store};

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Column {
    #[default]
    State,
    Name,
    Zone,
    Wave,
    Running,
    /// A label, or a column of the inventory.
    Trait(String),
    Reason,
}

impl Column {
    /// The first follows the last.
    pub fn next_among(&self, all: &[Self]) -> Self {
        let after = all.iter().skip_while(|column| *column != self).nth(1);
        after.or(all.first()).cloned().unwrap_or_default()
    }

    /// Names, zones and traits are equal here, as a store does not say how they sort.
    pub fn compare(&self, a: &Store, b: &Store) -> Ordering {
        // As `false` sorts first, failing stores lead, and then come those in trouble and those at work.
        let urgency = |it: &Store| {
            (
                it.state != State::Failing,
                !it.state.is_trouble(),
                !it.is_busy(),
                it.state,
            )
        };
        match self {
            Self::State => urgency(a).cmp(&urgency(b)),
            Self::Wave => a.wave.cmp(&b.wave),
            Self::Running => a.running.cmp(&b.running),
            Self::Reason => (a.reason.is_none(), &a.reason).cmp(&(b.reason.is_none(), &b.reason)),
            Self::Name | Self::Zone | Self::Trait(_) => Ordering::Equal,
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub column: Column,
    pub reversed: bool,
    pub top: Scroll,
}
