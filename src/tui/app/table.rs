//! The table's columns and its order. It has the grid's stores, cursor and marks.

use std::cmp::Ordering;

use super::scroll::Scroll;
use crate::rollout::engine::{State, Store};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Column {
    #[default]
    State,
    Name,
    Zone,
    Wave,
    Running,
    Reason,
}

impl Column {
    pub const ALL: [Self; 6] = [
        Self::Name,
        Self::Zone,
        Self::Wave,
        Self::State,
        Self::Running,
        Self::Reason,
    ];

    pub fn next(self) -> Self {
        let at = Self::ALL
            .iter()
            .position(|column| *column == self)
            .unwrap_or(0);
        Self::ALL[(at + 1) % Self::ALL.len()]
    }

    /// Names and zones are equal here, as the board orders those.
    pub fn compare(self, a: &Store, b: &Store) -> Ordering {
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
            Self::Name | Self::Zone => Ordering::Equal,
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub column: Column,
    pub reversed: bool,
    pub top: Scroll,
}
