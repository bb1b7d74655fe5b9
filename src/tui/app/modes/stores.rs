//! The place in the view of every store against every rollout.

use crate::tui::app::scroll::Scroll;

#[derive(Default)]
pub struct Stores {
    pub top: Scroll,
    /// How many rollouts are out of sight on the left.
    pub left: Scroll,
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
