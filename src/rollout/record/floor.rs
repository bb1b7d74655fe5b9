//! The oldest code that a store may run, once a one-way Job has been started there.

use super::entry::Entry;
use super::release::Release;
use super::rollout::Record;
use crate::fleet::ReleaseNumber;

impl Release {
    /// The release that first had its code. Floors are compared with this, as going back makes a new number too.
    pub fn age(&self) -> ReleaseNumber {
        self.repeats.unwrap_or(self.number)
    }
}

impl Record {
    /// Taking the stack off a store runs no old code, and leaves its claims. Handing an adopted one back does run some.
    pub fn is_below_floor(&self, entry: &Entry, release: Option<ReleaseNumber>) -> bool {
        let (Some(floor), Some(number)) = (entry.floor, release) else {
            return entry.floor.is_some() && entry.adopted;
        };
        self.find_release(number).map_or(number, Release::age) < floor
    }

    /// Whether a floor keeps the store from where a rollback or a revert would take it.
    pub fn cannot_go_back(&self, entry: &Entry) -> bool {
        self.is_below_floor(entry, self.baseline(entry))
    }
}

impl Entry {
    pub fn why_floor(&self) -> Option<String> {
        let floor = self.floor?;
        Some(format!(
            "a one-way Job of release {floor} has run there, which older code cannot follow"
        ))
    }
}
