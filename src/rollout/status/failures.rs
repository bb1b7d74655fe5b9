//! The one count of failures.

use std::fmt;

use super::rollout::Status;
use crate::rollout::engine::State;

/// `counted` is the number that every view shows. The rest explain why the stores that look failing may be others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failures {
    /// The stores that count against the release's budget.
    pub counted: usize,
    /// Those of them that have since been held or rolled back, or are gone.
    pub set_aside: usize,
    pub waived: usize,
    /// The stores that are failing on some other release.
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
        let mut parts = Vec::new();
        for (count, what) in [
            (self.counted, word),
            (self.waived, "waived"),
            (self.elsewhere, "failing on another release"),
        ] {
            if count > 0 {
                parts.push(format!("{count} {what}"));
            }
        }
        if parts.is_empty() {
            return f.write_str("0 failing");
        }
        f.write_str(&parts.join(", "))
    }
}

impl Status {
    pub fn failures(&self) -> Failures {
        let mut failures = Failures::default();
        for (entry, store) in self.entries() {
            let looks_failing = store.state == State::Failing;
            if store.counted {
                failures.counted += 1;
                failures.set_aside += usize::from(!looks_failing);
            } else if looks_failing && entry.is_waived() {
                failures.waived += 1;
            } else if looks_failing {
                failures.elsewhere += 1;
            }
        }
        failures
    }
}
