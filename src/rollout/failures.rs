//! The one count of failures, and the halt that it sets.

use std::fmt;

use jiff::Timestamp;

use super::Name;
use super::history::Action;
use super::record::{Brake, BrakeKind, ITSELF, Record};
use super::release::Outcome;
use super::survey::{State, Store, Survey};
use crate::fleet::text;

/// A halt remembers this many of its stores, since they stand in the head.
const MOST_REMEMBERED: usize = 50;

/// `counted` is the number that every view shows. The rest explain why the stores that look failing may be others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failures {
    /// The stores that count against the release's budget.
    pub counted: usize,
    /// Those of them that have since been held or rolled back, or are gone.
    pub set_aside: usize,
    pub waived: usize,
    /// Stores that are failing on some other release.
    pub elsewhere: usize,
}

impl Failures {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Such as `2 failing, 1 waived`.
impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let word = if self.set_aside > 0 {
            "failed"
        } else {
            "failing"
        };
        let parts = [
            (self.counted, word),
            (self.waived, "waived"),
            (self.elsewhere, "failing on another release"),
        ];
        let parts = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"));
        let text = parts.collect::<Vec<_>>().join(", ");
        f.write_str(if text.is_empty() { "0 failing" } else { &text })
    }
}

impl Survey {
    pub fn failures(&self) -> Failures {
        let mut failures = Failures::default();
        for (entry, store) in self.record.stores.iter().zip(&self.stores) {
            let looks_failing = store.state == State::Failing;
            if store.counted {
                failures.counted += 1;
                failures.set_aside += usize::from(!looks_failing);
            } else if looks_failing && entry.failure.as_ref().is_some_and(|failure| failure.waived)
            {
                failures.waived += 1;
            } else if looks_failing {
                failures.elsewhere += 1;
            }
        }
        failures
    }
}

pub fn halt_if_over_budget(record: &mut Record, now: Timestamp) {
    let (failed, allowed) = (record.failed(), record.failures_allowed());
    let is_halted = record
        .brake
        .as_ref()
        .is_some_and(|brake| brake.kind == BrakeKind::Halted);
    if failed <= allowed || is_halted || record.release.outcome == Outcome::RolledBack {
        return;
    }
    let counted = || {
        record
            .stores
            .iter()
            .filter(|entry| entry.counts_as_failed())
    };
    let mut stores: Vec<Name> = counted().map(|entry| entry.name.clone()).collect();
    let cause = counted()
        .find_map(|entry| entry.failure.as_ref())
        .map(|failure| failure.reason.clone());
    let text = format!(
        "Halt: {failed} failed, {allowed} allowed: {}",
        text::some_of(&stores, 5)
    );
    let reason = format!(
        "{} failed, {allowed} allowed: {} ({})",
        text::count(failed, "store"),
        text::some_of(&stores, 3),
        text::shorten(cause.as_deref().unwrap_or_default(), 120)
    );
    record.log(now, ITSELF, Action::Halt, text, cause.as_deref());
    stores.truncate(MOST_REMEMBERED);
    record.brake = Some(Brake {
        stores,
        ..Brake::new(BrakeKind::Halted, now, ITSELF, Some(reason))
    });
}

/// Notes which of the stores that caused a halt have come up since. `stores` are in the order of the record's.
pub fn note_recoveries(record: &mut Record, stores: &[Store]) {
    let Some(brake) = &record.brake else { return };
    let is_up = |name: &&Name| {
        record
            .position(name)
            .is_some_and(|at| stores[at].state == State::Updated)
    };
    let recovered = brake.stores.iter().filter(is_up).cloned().collect();
    if let Some(brake) = &mut record.brake {
        brake.recovered = recovered;
    }
}
