//! Rollouts, workloads, contexts and namespaces, to choose one from.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::Dialog;
use super::stages::phase_colour;
use super::workload::whereabouts;
use crate::config::keys::Action;
use crate::ops::workload::Reference;
use crate::placement::placed::Placed;
use crate::rollout::engine::State;
use crate::tui::app::modes::picker::{Choice, Connection, Picker};
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, picker: &Picker, over: Rect, buffer: &mut Buffer) {
    let room = Dialog::room(over);
    let choices = app.choices(picker);
    let chosen = picker.position(&choices);
    let longest_name = choices.iter().map(|choice| choice.name().len()).max();
    let name_width = longest_name.unwrap_or(0).min(room / 2);
    let mut body = Vec::new();
    for (at, choice) in choices.iter().enumerate() {
        body.push(text::clip(row(app, choice, name_width, at == chosen), room));
    }
    if choices.is_empty() {
        body.push(app.theme.line(Colour::Soft, "Nothing matches."));
    }
    let rows_above = usize::from(over.height.saturating_sub(7) / 2);
    let scroll = Scroll::new(chosen.saturating_sub(rows_above));
    let dialog = Dialog {
        title: "Open",
        colour: Colour::Accent,
        body,
        prompt: prompt(app, picker, room),
    };
    dialog.draw(app, &scroll, over, buffer);
}

fn row(app: &App, choice: &Choice, name_width: usize, is_chosen: bool) -> StyledLine {
    let theme = &app.theme;
    let pointer = if is_chosen { "▸ " } else { "  " };
    let name = format!("{:<name_width$}  ", text::tail(&choice.name(), name_width));
    let name = if is_chosen {
        theme.bold(Colour::Accent, name)
    } else {
        theme.span(Colour::Text, name)
    };
    let kind = theme.span(Colour::Soft, format!("{:<10}", choice.kind()));
    let mut line = StyledLine::from(vec![theme.bold(Colour::Accent, pointer), kind, name]);
    line.extend(status(app, choice));
    line
}

fn prompt(app: &App, picker: &Picker, room: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut lines = Vec::new();
    match &picker.connection {
        Connection::Connecting(_, name) => {
            lines.push(theme.line(Colour::Warn, format!("Connecting to {name}…")))
        }
        Connection::Failed(cause) => lines.push(theme.line(Colour::Bad, cause)),
        Connection::None if matches!(app.namespaces, Some(Err(_))) => {
            let words = "The namespaces cannot be listed: type one's full name.";
            lines.push(theme.line(Colour::Soft, words));
        }
        Connection::None => {}
    }
    let mut hints = vec![("enter", "open"), ("esc", "close")];
    match &picker.query {
        Some(query) => lines.push(text::search(theme, query, room)),
        None => hints.insert(0, (app.config.keys.name(Action::Filter), "search")),
    }
    lines.push(text::hints(theme, hints));
    lines
}

fn status(app: &App, choice: &Choice) -> Vec<Span<'static>> {
    let theme = &app.theme;
    let mut spans = Vec::new();
    match choice {
        Choice::Rollout(name) => return rollout_status(app, name),
        Choice::Context(name) => {
            if *name == app.place.context {
                spans.push(theme.span(Colour::Soft, "current  "));
            }
            if app.config.is_read_only(name) {
                spans.push(theme.span(Colour::Warn, "read-only"));
            }
        }
        Choice::Namespace(name) if *name == app.place.namespace => {
            spans.push(theme.span(Colour::Soft, "current"))
        }
        Choice::Workload(Reference { kind, name }) => {
            let workload = app.snapshot.fleet.workload(*kind, name);
            if let Some(Ok(Some(placed))) = workload.map(Placed::read)
                && let Some(zone) = &placed.pin
            {
                spans.extend(whereabouts(app, zone, placed.moved));
            }
        }
        Choice::Namespace(_) => {}
    }
    spans
}

fn rollout_status(app: &App, name: &str) -> Vec<Span<'static>> {
    let theme = &app.theme;
    let status = match app.snapshot.rollout(name) {
        Ok(found) => &found.status,
        Err(unreadable) => return vec![theme.span(Colour::Bad, unreadable.to_string())],
    };
    let number = status.record.release.number;
    let updated = status.count(State::Updated);
    let progress = format!(
        "release {number}, {updated} of {} updated",
        status.stores.len()
    );
    vec![
        theme.span(phase_colour(status.phase), format!("{}  ", status.phase)),
        theme.span(Colour::Soft, progress),
    ]
}
