//! A place in a list that is longer than the screen.

use std::cell::Cell;

use crate::config::keys::Action;

/// The first line shown. Only drawing knows how far it can go, and pulls it back.
pub type Scroll = Cell<usize>;

/// The line that an action leads to, which may be beyond the end.
pub fn moved(line: usize, action: Option<Action>, screen_height: u16) -> usize {
    let page = usize::from(screen_height / 2).max(1);
    match action {
        Some(Action::Down) => line.saturating_add(1),
        Some(Action::Up) => line.saturating_sub(1),
        Some(Action::PageDown | Action::Mark) => line.saturating_add(page),
        Some(Action::PageUp) => line.saturating_sub(page),
        Some(Action::First) => 0,
        Some(Action::Last) => usize::MAX,
        _ => line,
    }
}

/// Whether an action moves along a list.
pub fn is_vertical(action: Action) -> bool {
    matches!(
        action,
        Action::Up
            | Action::Down
            | Action::PageUp
            | Action::PageDown
            | Action::First
            | Action::Last
    )
}
