//! The dialog of a question that takes one line for an answer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::dialog::{acts_on, wave_sizes};
use super::frame::Dialog;
use super::palette;
use crate::rollout::spec::{StoreId, looks_secret};
use crate::tui::app::modes::ask::{Ask, Question};
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::Colour;

struct Wording {
    title: &'static str,
    body: Vec<StyledLine>,
    /// What stands before the answer.
    label: &'static str,
    /// What `enter` does.
    next: &'static str,
}

pub fn draw(app: &App, ask: &Ask, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let wording = wording(app, &ask.question);
    let mut typed = StyledLine::from(theme.bold(Colour::Text, wording.label));
    let room = Dialog::room(over).saturating_sub(typed.width());
    typed.extend(text::typing(theme, &ask.typed, room));
    let label = |answer| format!("{}{answer}", wording.label);
    let earlier = ask.earlier.iter().map(label);
    let mut prompt: Vec<_> = earlier.map(|line| theme.line(Colour::Text, line)).collect();
    prompt.push(typed);
    prompt.extend(ask.error.iter().map(|cause| theme.line(Colour::Bad, cause)));
    let mut hints = vec![("enter", wording.next), ("esc", "cancel")];
    if matches!(ask.question, Question::Details(_)) {
        hints.insert(1, ("tab", "another"));
    }
    prompt.push(text::hints(theme, hints));
    Dialog {
        title: wording.title,
        colour: Colour::Accent,
        body: wording.body,
        prompt,
    }
    .draw(app, &Scroll::new(0), over, buffer);
}

fn wording(app: &App, question: &Question) -> Wording {
    let note = |words: &str| app.theme.line(Colour::Soft, words);
    match question {
        Question::Wave(stores) => Wording {
            title: "Move to a wave",
            body: waves(app, stores),
            label: "To wave: ",
            next: "review",
        },
        Question::HoldUntil(stores) => Wording {
            title: "Hold for a time",
            body: vec![
                acts_on(app, stores),
                note("Give a length such as 2h, or a time such as 06:00 or 2027-03-01T06:00."),
            ],
            label: "Until: ",
            next: "review",
        },
        Question::Details(stores) => Wording {
            title: "Change store details now",
            body: details(app, stores),
            label: "COLUMN=VALUE: ",
            next: "review",
        },
        Question::Columns => Wording {
            title: "Columns of the table",
            body: vec![
                note("Name labels or columns of the inventory, with commas between them."),
                inventory_columns(app),
            ],
            label: "Columns: ",
            next: "show",
        },
        Question::Handover => Wording {
            title: "Write the handover",
            body: vec![note(
                "The report goes to a new file, and to your terminal's clipboard. With no name, it goes to the clipboard alone.",
            )],
            label: "File: ",
            next: "write",
        },
    }
}

fn inventory_columns(app: &App) -> StyledLine {
    let row = app.inventory_row("");
    let columns: Vec<_> = row.into_iter().map(|(column, _)| column).collect();
    let words = if columns.is_empty() {
        "none".to_owned()
    } else {
        columns.join(", ")
    };
    field(&app.theme, "inventory", Colour::Text, words)
}

/// One store's cells are shown, but for those that look secret.
fn details(app: &App, stores: &[StoreId]) -> Vec<StyledLine> {
    let mut lines = vec![acts_on(app, stores)];
    let [store] = stores else {
        lines.push(inventory_columns(app));
        return lines;
    };
    for (column, cell) in app.inventory_row(store) {
        let cell = if looks_secret(column) {
            "(hidden)"
        } else {
            cell
        };
        lines.push(field(&app.theme, column, Colour::Text, cell));
    }
    lines
}

fn waves(app: &App, stores: &[StoreId]) -> Vec<StyledLine> {
    let mut lines = vec![acts_on(app, stores)];
    let Some(record) = app.status().map(|status| &status.record) else {
        return lines;
    };
    for (wave, size) in record.stages().zip(wave_sizes(record)) {
        let (colour, words) = if wave <= record.stage {
            (Colour::Soft, format!("{size}, released"))
        } else {
            (palette::wave(app, wave), size)
        };
        lines.push(field(&app.theme, &format!("wave {wave}"), colour, words));
    }
    lines
}
