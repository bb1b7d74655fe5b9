//! When one cluster may be visited again.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::fleet::{Look, Report};
use crate::rollout::engine::Purpose;

/// After a write or a change of a pod, its controllers get this long to follow.
const NUDGED: Duration = Duration::from_millis(150);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LAST_PAUSE: Duration = Duration::from_secs(8);
const LAST_PAUSE_IN_TROUBLE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Pace {
    last: Option<Last>,
    /// When something has happened there that no visit has seen yet.
    nudged: Option<Instant>,
}

struct Last {
    purpose: Purpose,
    at: Timestamp,
    ended: Instant,
    pause: Duration,
    has_failed: bool,
}

impl Pace {
    pub fn nudge(&mut self) {
        self.nudged.get_or_insert_with(Instant::now);
    }

    pub fn is_nudged(&self) -> bool {
        self.nudged.is_some()
    }

    /// Whether a view whose news is from `tried` has yet to show the last visit, and so may ask for it again.
    pub fn is_ahead_of(&self, tried: Option<Timestamp>) -> bool {
        self.last.as_ref().is_some_and(|last| tried < Some(last.at))
    }

    /// It is `None` if there is nothing to wait for.
    pub fn not_before(&self, purpose: Purpose) -> Option<Instant> {
        let last = self.last.as_ref()?;
        if last.has_failed {
            return Some(last.ended + last.pause);
        }
        let after_a_pause = (last.purpose == purpose).then(|| last.ended + last.pause);
        self.nudged.map(|nudged| nudged + NUDGED).or(after_a_pause)
    }

    pub fn begin(&mut self) {
        self.nudged = None;
    }

    /// Each visit that finds nothing new, or no answer, doubles the pause.
    pub fn end(&mut self, purpose: Purpose, report: &Report, before: Option<&Look>) {
        let has_failed = report.outcome.is_err();
        let has_changed = report
            .outcome
            .as_ref()
            .is_ok_and(|look| before.is_none_or(|before| look.differs_from(before)));
        let longest = if has_failed {
            LAST_PAUSE_IN_TROUBLE
        } else {
            LAST_PAUSE
        };
        let same = self
            .last
            .as_ref()
            .filter(|last| last.has_failed == has_failed && !has_changed);
        self.last = Some(Last {
            purpose,
            at: report.at,
            ended: Instant::now(),
            pause: same.map_or(FIRST_PAUSE, |last| longest.min(last.pause * 2)),
            has_failed,
        });
    }
}
