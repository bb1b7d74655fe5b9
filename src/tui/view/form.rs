//! The form that starts a release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use super::text::{self, StyledLine};
use crate::tui::app::form::{Field, Form};
use crate::tui::app::{App, Mode, Scroll};
use crate::tui::theme::Colour;

pub fn draw(app: &App, form: &Form, over: Rect, buffer: &mut Buffer) {
    let (theme, room) = (&app.theme, Dialog::room(over).saturating_sub(12));
    let label = |at: usize, words: &str| {
        StyledLine::from(if at == form.focus {
            theme.bold(Colour::Accent, format!("▸ {words:<10}"))
        } else {
            theme.span(Colour::Soft, format!("  {words:<10}"))
        })
    };
    let mut body = Vec::new();
    for (at, (field, input)) in form.fields.iter().enumerate() {
        let (name, example) = match field {
            Field::Name => ("name", "of the new rollout"),
            Field::Image => ("image", "[CONTAINER=]IMAGE"),
            Field::File => ("file", "a manifest; or none, to change only the image"),
            Field::Inventory => (
                "inventory",
                "a CSV of store details; or none, to keep the last",
            ),
            Field::Stages => ("stages", "such as 1,10,10%,all"),
        };
        let mut line = label(at, name);
        if at == form.focus {
            line.extend(text::typing(theme, input, room));
        } else {
            line.push_span(theme.span(Colour::Text, text::tail(input.value(), room)));
        }
        line.extend(
            input
                .value()
                .is_empty()
                .then(|| theme.span(Colour::Faint, example)),
        );
        body.push(text::clip(line, room + 12));
    }
    if let Some((release, replace)) = form.replace {
        let mut line = label(form.fields.len(), "replace");
        line.push_span(theme.span(
            Colour::Text,
            format!(
                "[{}] supersede the unfinished release {release}",
                if replace { 'x' } else { ' ' }
            ),
        ));
        line.push_span(theme.span(Colour::Faint, " (space)"));
        body.push(line);
    }
    let advice = match (&form.error, app.tour) {
        (Some(error), _) => theme.span(Colour::Bad, error),
        (None, Some(_)) => theme.span(
            Colour::Series(1),
            "In the demo, a tag with `crash` in it crashes. Just press enter.",
        ),
        (None, None) => theme.span(Colour::Soft, "Starting a release touches no store."),
    };
    body.extend([StyledLine::default(), advice.into()]);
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
        theme.span(Colour::Soft, "Checking it…").into()
    };
    Dialog {
        title: "Start a release",
        colour: Colour::Accent,
        body,
        prompt: vec![prompt],
    }
    .draw(app, &Scroll::new(0), over, buffer);
}
