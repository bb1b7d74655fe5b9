//! The line under the grid: what came of the last key, or what the next one acts on.

use super::{next_key, rehearsal, tour};
use crate::fleet::text::count;
use crate::tui::app::{App, Mode};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn line(app: &App) -> Option<StyledLine> {
    let theme = &app.theme;
    if matches!(app.mode, Mode::Proposing(..)) {
        return Some(theme.line(Colour::Soft, "Working out what that would do…"));
    }
    if app.saving > 0 {
        return Some(theme.line(Colour::Warn, "Saving…"));
    }
    let selection = selection(app);
    let has_selection = selection.width() > 0;
    // In the demo, what to do next says more than that the last step was recorded.
    let shows_hint = app.tour().is_some() && !has_selection;
    match &app.message {
        None if app.remote().is_some() && !has_selection => rehearsal::line(app),
        None | Some((Colour::Good, _)) if shows_hint => tour::hint(app),
        None if matches!(app.mode, Mode::Grid) => {
            let with_keys = text::joined([selection.clone(), next_key::line(app)], "  ");
            let width = usize::from(app.areas().message.width);
            Some(text::fitting([with_keys, selection], width))
        }
        None => Some(selection),
        Some((colour, words)) => Some(theme.line(*colour, words)),
    }
}

/// The marks and the filter, which decide what the next key acts on.
fn selection(app: &App) -> StyledLine {
    let theme = &app.theme;
    let board = &app.board;
    let mut parts = Vec::new();
    if let Mode::Range(anchor) = &app.mode {
        let stores = count(app.range_from(anchor).len(), "store");
        parts.push(theme.badge(Colour::Accent, &format!("range of {stores}")));
    }
    if !board.marks.is_empty() {
        parts.push(theme.badge(Colour::Accent, &format!("{} marked", board.marks.len())));
    }
    if let Some(cause) = app.filter.error() {
        parts.push(theme.span(Colour::Warn, cause));
    } else if app.filter.is_on() {
        let hidden = app.hidden_marks();
        if hidden > 0 {
            parts.push(theme.span(Colour::Warn, format!("{hidden} hidden by the filter")));
        }
        let found = board.items.iter().filter(|item| app.matches(item)).count();
        let words = format!(
            "{found} of {} match /{}",
            board.items.len(),
            app.filter.text
        );
        parts.push(theme.span(Colour::Accent, words));
    }
    text::joined(parts.into_iter().map(StyledLine::from), "  ")
}
