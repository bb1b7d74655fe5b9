//! The time, and when an age on the screen will next read differently.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};

use crate::fleet::text;

pub struct Clock {
    now: Timestamp,
    due: Cell<Option<Timestamp>>,
}

impl Clock {
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            due: Cell::new(None),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Returns whether the screen has to be drawn again.
    pub fn advance(&mut self, now: Timestamp) -> bool {
        self.now = now;
        self.due.get_mut().take_if(|due| *due <= now).is_some()
    }

    /// The time that is left until `until`, to the minute while there is more than one.
    pub fn left(&self, until: Timestamp) -> String {
        let seconds = until.duration_since(self.now).as_secs().max(0);
        let next = SignedDuration::from_secs(if seconds < 60 { 1 } else { seconds % 60 + 1 });
        let due = self.now.checked_add(next).ok().filter(|_| seconds > 0);
        self.due.set(self.due.get().into_iter().chain(due).min());
        match seconds / 3600 {
            0 => text::age(SignedDuration::from_secs(seconds)),
            hours => format!("{hours}h{:02}m", seconds / 60 % 60),
        }
    }

    pub fn age(&self, since: Timestamp) -> String {
        let seconds = self.now.duration_since(since).as_secs().max(0);
        let next = if seconds < 60 {
            seconds + 1
        } else {
            (seconds / 60 + 1) * 60
        };
        let due = since.checked_add(SignedDuration::from_secs(next)).ok();
        self.due.set(self.due.get().into_iter().chain(due).min());
        text::age(SignedDuration::from_secs(seconds))
    }
}
