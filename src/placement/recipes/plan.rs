//! What a recipe would do to a Deployment. The preview, the dialog and the write all show this one plan.

use super::recipe::Recipe;
use crate::fleet::PlainWorkload;
use crate::placement::preview::Preview;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Apply(Recipe),
    Undo,
}

/// What is left to do once a plan is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FollowUp {
    None,
    /// See the update through, as the scheduler may [overlook](super::update_watch) its pods.
    WatchUpdate,
    /// The same, for an undo that leaves kill-first in until then.
    WatchUpdateThenUndo,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub title: String,
    pub before: PlainWorkload,
    pub after: PlainWorkload,
    pub follow_up: FollowUp,
    pub restarts: usize,
    pub preview: Preview,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// How many pods it restarts or stops.
    pub fn pods_touched(&self) -> usize {
        self.restarts + self.before.replicas().saturating_sub(self.after.replicas())
    }
}
