//! The remote control of a rehearsal that is being watched.

use std::fmt;

use jiff::SignedDuration;
use tokio::sync::watch;

/// How much simulated time passes in a second.
const SPEEDS: [(i64, &str); 7] = [
    (0, "stopped"),
    (1, "real time"),
    (10, "10 seconds a second"),
    (60, "a minute a second"),
    (600, "10 minutes a second"),
    (3600, "an hour a second"),
    (21_600, "6 hours a second"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speed(usize);

impl Speed {
    pub fn per_second(self) -> SignedDuration {
        SignedDuration::from_secs(SPEEDS[self.0].0)
    }

    pub fn faster(self) -> Self {
        Self((self.0 + 1).min(SPEEDS.len() - 1))
    }

    pub fn slower(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

/// At this speed a pod can be seen to start.
impl Default for Speed {
    fn default() -> Self {
        Self(2)
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(SPEEDS[self.0].1)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Controls {
    pub speed: Speed,
    /// It is to jump to the next moment at which something happens.
    pub skips: bool,
    pub has_ended: bool,
}

pub type Remote = watch::Sender<Controls>;
