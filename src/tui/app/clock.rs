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
        Self { now, due: Cell::new(None) }
    }

    /// Returns whether the screen has to be drawn again.
    pub fn advance(&mut self, now: Timestamp) -> bool {
        self.now = now;
        self.due.get_mut().take_if(|due| *due <= now).is_some()
    }

    pub fn age(&self, since: Timestamp) -> String {
        let seconds = self.now.duration_since(since).as_secs().max(0);
        let next = if seconds < 60 { seconds + 1 } else { (seconds / 60 + 1) * 60 };
        let due = since.checked_add(SignedDuration::from_secs(next)).ok();
        self.due.set(self.due.get().into_iter().chain(due).min());
        text::age(SignedDuration::from_secs(seconds))
    }
}
