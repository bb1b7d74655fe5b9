//! The time, and when an age on the screen will next read differently.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};

use crate::fleet::text;

pub struct Clock {
    now: Timestamp,
    /// When the first of the ages that have been drawn will read differently.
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
        if seconds > 0 {
            let until_it_changes = if seconds < 60 { 1 } else { seconds % 60 + 1 };
            self.redraw_after(self.now, until_it_changes);
        }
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
        self.redraw_after(since, next);
        text::age(SignedDuration::from_secs(seconds))
    }

    fn redraw_after(&self, start: Timestamp, seconds: i64) {
        let Ok(at) = start.checked_add(SignedDuration::from_secs(seconds)) else {
            return;
        };
        if self.due.get().is_none_or(|due| at < due) {
            self.due.set(Some(at));
        }
    }
}
