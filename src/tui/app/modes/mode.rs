//! Which part of the console gets the keys.

use tui_input::Input;

use super::ask::Ask;
use super::back::Back;
use super::confirm::{Confirm, Focus};
use super::forced::Forced;
use super::form::Form;
use super::logs::Logs;
use super::picker::Picker;
use super::recipes::Recipes;
use super::run::Run;
use super::stores::Stores;
use super::yaml::Yaml;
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
    Yaml(Box<Yaml>),
    Stores(Stores),
    Run(Run),
    Form(Box<Form>),
    Recipes(Recipes),
    Ask(Box<Ask>),
    Proposing(Box<Proposing>),
    Confirm(Box<Confirm>),
    /// Why something was not done, and the way to do it anyway if there is one.
    Refusal(String, Option<Box<Forced>>),
    /// Why a confirmed change failed. Unlike a refusal, a stray key does not close it.
    Failure(String),
    Quit,
}

/// Waiting to hear what a change would do.
pub struct Proposing {
    pub ticket: u64,
    pub back: Back,
    pub forced: Option<Box<Forced>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Help,
    /// The number is the group that the keys act on.
    Causes(usize),
    Store,
    Events,
    Trend,
    History,
    StoreHistory,
    Affinity,
}

impl Mode {
    pub fn top_of(page: Page) -> Self {
        Self::Page(page, Scroll::new(0))
    }

    /// Whether letters are text here.
    pub fn is_typing(&self) -> bool {
        match self {
            Self::Filter(_) | Self::Form(_) | Self::Ask(_) => true,
            Self::Confirm(confirm) => confirm.focus == Focus::Reason,
            _ => false,
        }
    }
}

impl From<Back> for Mode {
    fn from(back: Back) -> Self {
        match back {
            Back::Grid => Self::Grid,
            Back::Form(form) => Self::Form(form),
            Back::Ask(ask) => Self::Ask(ask),
        }
    }
}

impl Page {
    /// Whether this is the key that opens the page, and so also closes it.
    pub fn is_toggled_by(self, action: Option<Action>) -> bool {
        let own = match self {
            Self::Help => Action::Help,
            Self::Causes(_) => Action::Causes,
            Self::Store => Action::Details,
            Self::Events => Action::Events,
            Self::Trend => Action::Trend,
            Self::History => Action::History,
            Self::StoreHistory => Action::StoreHistory,
            Self::Affinity => return false,
        };
        action == Some(own)
    }
}
