//! Which part of the console gets the keys.

use tui_input::Input;

use super::confirm::Confirm;
use super::form::Form;
use super::logs::Logs;
use super::picker::Picker;
use super::recipes::Recipes;
use crate::config::keys::Action;
use crate::rollout::spec::StoreId;
use crate::tui::app::scroll::Scroll;

pub enum Mode {
    Grid,
    /// Marking from this store to the cursor.
    Range(StoreId),
    Filter(Input),
    Page(Page, Scroll),
    Picker(Box<Picker>),
    Logs(Box<Logs>),
    Form(Box<Form>),
    Recipes(Recipes),
    /// Asking for the wave to move these stores to.
    Move(Vec<StoreId>, Input),
    /// Waiting for the proposal with this ticket. The form is returned to if it is refused.
    Proposing(u64, Option<Box<Form>>),
    Confirm(Box<Confirm>),
    /// Why something was not done.
    Refusal(String),
    /// Why a confirmed change failed. Unlike a refusal, a stray key does not close it.
    Failure(String),
    Quit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Help,
    /// The number is the group that the keys act on.
    Causes(usize),
    Store,
    Trend,
    History,
    Affinity,
}

impl Mode {
    pub fn top_of(page: Page) -> Self {
        Self::Page(page, Scroll::new(0))
    }
}

impl Page {
    /// Whether this is the key that opens the page, and so also closes it.
    pub fn is_toggled_by(self, action: Option<Action>) -> bool {
        let own = match self {
            Self::Help => Action::Help,
            Self::Causes(_) => Action::Causes,
            Self::Store => Action::Details,
            Self::Trend => Action::Trend,
            Self::History => Action::History,
            Self::Affinity => return false,
        };
        action == Some(own)
    }
}
