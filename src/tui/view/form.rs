//! The form that starts a release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use crate::tui::app::modes::form::{Field, Form};
use crate::tui::app::{App, Mode, Scroll};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

const LABEL_WIDTH: usize = 12;

pub fn draw(app: &App, form: &Form, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let room = Dialog::room(over).saturating_sub(LABEL_WIDTH);
    let mut body = Vec::new();
    for (at, (field, input)) in form.fields.iter().enumerate() {
        let (name, example) = describe(*field);
        let mut line = label(theme, name, at == form.focus);
        if at == form.focus {
            line.extend(text::typing(theme, input, room));
        } else {
            line.push_span(theme.span(Colour::Text, text::tail(input.value(), room)));
        }
        if input.value().is_empty() {
            line.push_span(theme.span(Colour::Faint, example));
        }
        body.push(text::clip(line, LABEL_WIDTH + room));
    }
    if let Some(replace) = &form.replace {
        let tick = if replace.is_ticked { 'x' } else { ' ' };
        let words = format!(
            "[{tick}] supersede the unfinished release {}",
            replace.release
        );
        let mut line = label(theme, "replace", form.focus == form.fields.len());
        line.push_span(theme.span(Colour::Text, words));
        line.push_span(theme.span(Colour::Faint, " (space)"));
        body.push(line);
    }
    body.push(StyledLine::default());
    body.extend(advice(app, form));
    let prompt = if matches!(app.mode, Mode::Form(_)) {
        text::hints(
            theme,
            [
                ("enter", "review"),
                ("tab", "next field"),
                ("esc", "cancel"),
            ],
        )
    } else {
        theme.line(Colour::Soft, "Checking it…")
    };
    let dialog = Dialog {
        title: "Start a release",
        colour: Colour::Accent,
        body,
        prompt: vec![prompt],
    };
    dialog.draw(app, &Scroll::new(0), over, buffer);
}

/// Returns a field's name, and what it shows while it is empty.
fn describe(field: Field) -> (&'static str, &'static str) {
    match field {
        Field::Name => ("name", "of the new rollout"),
        Field::Image => ("image", "[CONTAINER=]IMAGE"),
        Field::File => ("file", "a manifest; or none, to change only the image"),
        Field::Inventory => (
            "inventory",
            "a CSV of store details; or none, to keep the last",
        ),
        Field::Stages => ("stages", "such as 1,10,10%,all"),
    }
}

fn label(theme: &Theme, name: &str, has_focus: bool) -> StyledLine {
    if has_focus {
        theme.bold(Colour::Accent, format!("▸ {name:<10}")).into()
    } else {
        theme.line(Colour::Soft, format!("  {name:<10}"))
    }
}

/// Says what went wrong, or else what starting will do.
fn advice(app: &App, form: &Form) -> Vec<StyledLine> {
    let theme = &app.theme;
    if let Some(error) = &form.error {
        return vec![theme.line(Colour::Bad, error)];
    }
    let mut lines = Vec::new();
    if let Some(every) = form.promotes_every {
        let inherits = format!("This release inherits --every {every}.");
        let promotes = "Starting it promotes stage 1 at once, or as soon as its gate opens.";
        lines.push(theme.line(Colour::Warn, inherits));
        lines.push(theme.line(Colour::Warn, promotes));
    } else if app.tour.is_some() {
        let words = "In the demo, a tag with `crash` in it crashes. Just press enter.";
        lines.push(theme.line(Colour::Notice, words));
    } else {
        lines.push(theme.line(
            Colour::Soft,
            "No store gets the release until you promote it.",
        ));
    }
    if form.supersedes() {
        let words = "Stores that are still updating may go back to what they ran before.";
        lines.push(theme.line(Colour::Soft, words));
    }
    lines
}
