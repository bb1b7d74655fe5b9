//! The question that stands between a key and the cluster.

use std::cell::Cell;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::Input;

use super::back::Back;
use super::forced::{self, Forced};
use crate::ops::MOST_FOR_A_YES;
use crate::rollout::intent::Effect;
use crate::tui::app::input::Press;
use crate::tui::app::scroll::Scroll;
use crate::tui::change::PreparedChange;

const LONGEST_NUMBER: usize = 6;

/// A frozen proposal: nothing that happens while it is open changes what a yes means.
pub struct Confirm {
    pub change: PreparedChange,
    pub effect: Effect,
    /// How many of its marked stores the filter hides.
    pub hidden: usize,
    pub reason: Input,
    pub focus: Focus,
    pub typed: String,
    /// Whether the last number entered was not the right one.
    pub mistyped: bool,
    pub scroll: Scroll,
    /// Drawing sets this, so that keys typed ahead, or on a screen too small to read, confirm nothing.
    pub legible: Cell<bool>,
    /// It is offered where it would do more than this change.
    pub forced: Option<Box<Forced>>,
    pub back: Back,
}

/// Which part of the dialog gets the keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    Reason,
    Answer,
}

pub enum Answer {
    Yes,
    No,
    ByForce,
}

impl Confirm {
    pub fn new(change: PreparedChange, hidden: usize, back: Back) -> Self {
        let focus = if change.needs_reason() {
            Focus::Reason
        } else {
            Focus::Answer
        };
        Self {
            effect: change.effect(),
            change,
            hidden,
            reason: Input::default(),
            focus,
            typed: String::new(),
            mistyped: false,
            scroll: Scroll::new(0),
            legible: Cell::new(false),
            forced: None,
            back,
        }
    }

    /// The number that has to be typed, where `y` will not do: for many stores, and to pass a safeguard.
    pub fn number(&self) -> Option<usize> {
        let reach = match &self.change {
            PreparedChange::Place(plan) => plan.pods_touched(),
            PreparedChange::Rollout(_) => self.effect.stores.len(),
        };
        if reach > MOST_FOR_A_YES || self.change.needs_reason() {
            Some(reach)
        } else {
            None
        }
    }

    /// Only a rollout has a history to keep a reason in.
    pub fn takes_reason(&self) -> bool {
        matches!(self.change, PreparedChange::Rollout(_))
    }

    pub fn lacks_reason(&self) -> bool {
        self.change.needs_reason() && self.given_reason().is_none()
    }

    fn given_reason(&self) -> Option<String> {
        let reason = self.reason.value().trim();
        (!reason.is_empty()).then(|| reason.to_owned())
    }

    /// The change, with the reason that was typed.
    pub fn into_change(self) -> PreparedChange {
        let reason = self.given_reason();
        let mut change = self.change;
        if let PreparedChange::Rollout(proposal) = &mut change {
            proposal.request.reason = reason;
        }
        change
    }

    pub fn press(&mut self, press: Press) -> Option<Answer> {
        match self.focus {
            Focus::Reason => self.edit_reason(press),
            Focus::Answer => self.answer(press.event.as_key_event()?),
        }
    }

    /// The question is out of reach for as long as a reason that is required is missing.
    fn edit_reason(&mut self, press: Press) -> Option<Answer> {
        let leaves = press.is_enter() || press.is_escape() || press.code() == Some(KeyCode::Tab);
        if !leaves {
            press.edit(&mut self.reason);
        } else if !self.lacks_reason() {
            self.focus = Focus::Answer;
        } else if press.is_escape() {
            return Some(Answer::No);
        }
        None
    }

    fn answer(&mut self, key: KeyEvent) -> Option<Answer> {
        if matches!(key.code, KeyCode::Esc | KeyCode::Char('n' | 'N' | 'q')) {
            return Some(Answer::No);
        }
        if key.code == KeyCode::Tab && self.takes_reason() {
            self.focus = Focus::Reason;
            return None;
        }
        if key.code == KeyCode::Char(forced::KEY) && self.forced.is_some() {
            return Some(Answer::ByForce);
        }
        let has_modifier = !(key.modifiers - KeyModifiers::SHIFT).is_empty();
        if has_modifier || !self.legible.get() {
            return None;
        }
        let is_confirmed = match self.number() {
            Some(number) => self.type_number(key.code, number),
            None => matches!(key.code, KeyCode::Char('y' | 'Y')),
        };
        if is_confirmed {
            Some(Answer::Yes)
        } else {
            None
        }
    }

    /// Returns whether the right number has been entered.
    fn type_number(&mut self, key: KeyCode, number: usize) -> bool {
        match key {
            KeyCode::Enter if self.typed == number.to_string() => return true,
            KeyCode::Enter | KeyCode::Char('y' | 'Y') => {
                self.typed.clear();
                self.mistyped = true;
            }
            KeyCode::Char(digit @ '0'..='9') if self.typed.len() < LONGEST_NUMBER => {
                self.typed.push(digit)
            }
            KeyCode::Backspace => {
                self.typed.pop();
            }
            _ => {}
        }
        false
    }
}
