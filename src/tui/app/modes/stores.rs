//! The view of every store against every rollout.

use crate::ops::Snapshot;
use crate::rollout::status::StoreTable;
use crate::tui::app::scroll::Scroll;

#[derive(Default)]
pub struct Stores {
    pub table: StoreTable,
    pub top: Scroll,
    /// How many rollouts are out of sight on the left.
    pub left: Scroll,
}

impl Stores {
    pub fn fill(&mut self, snapshot: &Snapshot) {
        self.table = StoreTable::default();
        for rollout in snapshot.readable_rollouts() {
            self.table.add(&rollout.status, &snapshot.fleet);
        }
    }
}

/// Which of the namespace's rollouts the console watches.
#[derive(PartialEq)]
pub enum Watched {
    /// Only what it was opened on, which is quicker to load.
    Some,
    All,
    /// Why the others could not be loaded.
    Failed(String),
}
