//! The question that stands between a key and the cluster.

use std::cell::Cell;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::ops::MOST_FOR_A_YES;
use crate::rollout::intent::Effect;
use crate::tui::app::scroll::Scroll;
use crate::tui::jobs::PreparedChange;

const LONGEST_NUMBER: usize = 6;

/// A frozen proposal: nothing that happens while it is open changes what a yes means.
pub struct Confirm {
    pub change: PreparedChange,
    pub effect: Effect,
    /// How many of its marked stores the filter hides.
    pub hidden: usize,
    pub typed: String,
    /// Whether the last number entered was not the right one.
    pub mistyped: bool,
    pub scroll: Scroll,
    /// Drawing sets this, so that keys typed ahead, or on a screen too small to read, confirm nothing.
    pub legible: Cell<bool>,
}

pub enum Answer {
    Yes,
    No,
}

impl Confirm {
    pub fn new(change: PreparedChange, hidden: usize) -> Self {
        Self {
            effect: change.effect(),
            change,
            hidden,
            typed: String::new(),
            mistyped: false,
            scroll: Scroll::new(0),
            legible: Cell::new(false),
        }
    }

    /// The number that has to be typed, where `y` will not do.
    pub fn number(&self) -> Option<usize> {
        let reach = match &self.change {
            PreparedChange::Place(plan) => plan.pods_touched(),
            PreparedChange::Rollout(_) => self.effect.stores.len(),
        };
        if reach > MOST_FOR_A_YES {
            Some(reach)
        } else {
            None
        }
    }

    pub fn answer(&mut self, key: KeyEvent) -> Option<Answer> {
        if matches!(key.code, KeyCode::Esc | KeyCode::Char('n' | 'N' | 'q')) {
            return Some(Answer::No);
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
