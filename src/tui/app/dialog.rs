//! The question that stands between a key and the cluster.

use std::cell::Cell;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Scroll;
use crate::ops::MOST_FOR_A_YES;
use crate::rollout::Effect;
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
    /// Set by drawing, so that keys typed ahead, or on a screen too small to read, confirm nothing.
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
        let reach = if let PreparedChange::Place(plan) = &self.change {
            plan.pods_touched()
        } else {
            self.effect.stores.len()
        };
        Some(reach).filter(|stores| *stores > MOST_FOR_A_YES)
    }

    pub fn answer(&mut self, key: KeyEvent) -> Option<Answer> {
        match (key.code, self.number()) {
            (KeyCode::Esc | KeyCode::Char('n' | 'N' | 'q'), _) => return Some(Answer::No),
            _ if !self.legible.get() || !(key.modifiers - KeyModifiers::SHIFT).is_empty() => {}
            (KeyCode::Char('y' | 'Y'), None) => return Some(Answer::Yes),
            (KeyCode::Enter, Some(number)) if self.typed == number.to_string() => {
                return Some(Answer::Yes);
            }
            (KeyCode::Enter | KeyCode::Char('y' | 'Y'), Some(_)) => {
                (self.typed, self.mistyped) = (String::new(), true)
            }
            (KeyCode::Char(digit @ '0'..='9'), Some(_)) if self.typed.len() < LONGEST_NUMBER => {
                self.typed.push(digit)
            }
            (KeyCode::Backspace, _) => drop(self.typed.pop()),
            _ => {}
        }
        None
    }
}
