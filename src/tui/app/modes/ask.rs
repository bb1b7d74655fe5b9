//! A question that takes one line for an answer.

use tui_input::Input;

use crate::rollout::spec::StoreId;

pub enum Question {
    /// The wave to move these stores to.
    Wave(Vec<StoreId>),
    /// When the hold on these stores is to end.
    HoldUntil(Vec<StoreId>),
    /// The details to give these stores.
    Details(Vec<StoreId>),
    /// The file to write the handover to.
    Handover,
    /// The labels and inventory columns for the table.
    Columns,
}

pub struct Ask {
    pub question: Question,
    pub typed: Input,
    /// The answers before the one that is being typed, where there can be several.
    pub earlier: Vec<String>,
    /// Why the last answer was refused.
    pub error: Option<String>,
}

impl Ask {
    pub fn new(question: Question, suggestion: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            question,
            typed: Input::new(suggestion.into()),
            earlier: Vec::new(),
            error: None,
        })
    }

    /// Keeps the answer and begins another. A detail may hold any sign, so none could part two on one line.
    pub fn begin_another(&mut self) {
        if !self.answer().is_empty() {
            self.earlier.push(self.answer().to_owned());
            self.typed.reset();
        }
    }

    /// Takes the last answer back for editing, if the current one is empty. Returns whether it did.
    pub fn step_back(&mut self) -> bool {
        let is_empty = self.typed.value().is_empty();
        let Some(last) = self.earlier.pop_if(|_| is_empty) else {
            return false;
        };
        self.typed = Input::new(last);
        true
    }

    pub fn answers(&self) -> impl Iterator<Item = &str> {
        let earlier = self.earlier.iter().map(String::as_str);
        earlier
            .chain([self.answer()])
            .filter(|answer| !answer.is_empty())
    }

    pub fn answer(&self) -> &str {
        self.typed.value().trim()
    }
}
