//! A key, a paste or a turn of the wheel, as a mode receives it.

use std::path::PathBuf;

use crossterm::event::{Event, KeyCode};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::config::keys::Action;
use crate::fleet::text;

const LONGEST_PASTE: usize = 1000;

#[derive(Clone, Copy)]
pub struct Press<'a> {
    pub event: &'a Event,
    /// What the keymap binds it to.
    pub action: Option<Action>,
}

impl Press<'_> {
    pub fn code(self) -> Option<KeyCode> {
        self.event.as_key_event().map(|key| key.code)
    }

    pub fn char(self) -> Option<char> {
        self.code()?.as_char()
    }

    pub fn is_enter(self) -> bool {
        self.code() == Some(KeyCode::Enter)
    }

    pub fn is_escape(self) -> bool {
        self.code() == Some(KeyCode::Esc)
    }

    /// Whether it closes a mode in which no text is typed.
    pub fn is_back(self) -> bool {
        self.is_escape() || self.action == Some(Action::Quit)
    }

    /// Whether it declines a question.
    pub fn is_no(self) -> bool {
        matches!(self.char(), Some('n' | 'N')) || self.is_back()
    }

    /// Types it into a text field. tui-input ignores a paste, so that is typed a character at a time.
    pub fn edit(self, input: &mut Input) {
        let Event::Paste(pasted) = self.event else {
            input.handle_event(self.event);
            return;
        };
        for c in pasted.trim().chars().take(LONGEST_PASTE) {
            let harmless = if text::is_hazard(c) { ' ' } else { c };
            input.handle(InputRequest::InsertChar(harmless));
        }
    }
}

/// No shell reads what is typed here, so `~/` is expanded as a shell would.
pub fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
