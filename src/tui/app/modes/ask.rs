//! A question that takes one line for an answer.

use tui_input::Input;

use crate::rollout::spec::StoreId;

pub enum Question {
    /// The wave to move these stores to.
    Wave(Vec<StoreId>),
    /// The file to write the handover to.
    Handover,
    /// The labels and inventory columns for the table.
    Columns,
}

pub struct Ask {
    pub question: Question,
    pub typed: Input,
    /// Why the last answer was refused.
    pub error: Option<String>,
}

impl Ask {
    pub fn new(question: Question, suggestion: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            question,
            typed: Input::new(suggestion.into()),
            error: None,
        })
    }

    pub fn answer(&self) -> &str {
        self.typed.value().trim()
    }
}
