//! The form that starts a release.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::spec::Settings;
use crate::tui::app::modes::form::{Field, Form, Row, promotes_every};
use crate::tui::app::{App, Mode, Scroll};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

const LABEL_WIDTH: usize = 16;
/// The help keeps its height, so that the fields hold still as the focus moves.
const HELP_LINES: usize = 2;
/// The border, and the gap above the prompt.
const FRAME_LINES: usize = 3;

pub fn draw(app: &App, form: &Form, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let width = Dialog::room(over);
    let rows = form.rows.iter().enumerate();
    let body =
        rows.map(|(at, it)| text::clip(row(theme, form, it, at == form.focus, width), width));

    let mut prompt = text::wrap([help(theme, form)], width);
    prompt.resize(HELP_LINES, StyledLine::default());
    prompt.extend(text::wrap(advice(app, form, width), width));
    prompt.push(hints(app, form));
    let rows_shown = usize::from(over.height).saturating_sub(prompt.len() + FRAME_LINES);
    // The first fields stay in sight for as long as the focus does.
    let top = (form.focus + 2).saturating_sub(rows_shown).min(form.focus);

    let title = match form.hotfix_for.len() {
        0 => "Start a release".to_owned(),
        stores => format!("Start a hotfix for {}", count(stores, "store")),
    };
    let dialog = Dialog {
        title: &title,
        colour: Colour::Accent,
        body: body.collect(),
        prompt,
    };
    dialog.draw(app, &Scroll::new(top), over, buffer);
}

fn row(theme: &Theme, form: &Form, row: &Row, has_focus: bool, width: usize) -> StyledLine {
    let room = width.saturating_sub(LABEL_WIDTH);
    let name = format!("{:<1$}", row.field.about().name, LABEL_WIDTH - 2);
    let mut line = if has_focus {
        theme.bold(Colour::Accent, format!("▸ {name}")).into()
    } else {
        theme.line(Colour::Soft, format!("  {name}"))
    };
    if let Some((is_ticked, words)) = tick_box(form, row.field) {
        let tick = if is_ticked { 'x' } else { ' ' };
        line.push_span(theme.span(Colour::Text, format!("[{tick}] {words}")));
        return line;
    }
    if has_focus {
        line.extend(text::typing(theme, &row.input, room));
    } else {
        line.push_span(theme.bold(Colour::Text, row.input.value()));
    }
    if row.input.value().is_empty() {
        line.extend(placeholder(theme, form, row.field, room));
    }
    line
}

/// Whether it is ticked, and what it allows.
fn tick_box(form: &Form, field: Field) -> Option<(bool, String)> {
    match field {
        Field::Replace => {
            let words = format!("supersede the unfinished release {}", form.unfinished?);
            Some((form.replaces, words))
        }
        Field::Rotate => Some((
            form.rotates,
            "change a password that a database has stored".to_owned(),
        )),
        Field::Again => Some((
            form.again,
            "apply the file although it was rolled back".to_owned(),
        )),
        _ => None,
    }
}

/// What an empty row stands for.
fn placeholder(theme: &Theme, form: &Form, field: Field, room: usize) -> StyledLine {
    let example = field.about().example;
    if form.is_given(field) {
        return theme.line(Colour::Faint, format!("another {example}"));
    }
    let inherited = form.inherits(field);
    if inherited.is_empty() {
        return theme.line(Colour::Faint, example);
    }
    let is_default = Settings::default()
        .values()
        .iter()
        .any(|value| field.is_setting(value.flag) && value.words == inherited);
    let origin = if is_default {
        "  default"
    } else {
        "  inherited"
    };
    let value = text::tail(&inherited.join(", "), room.saturating_sub(origin.len() + 1));
    vec![
        theme.span(Colour::Soft, value),
        theme.span(Colour::Faint, origin),
    ]
    .into()
}

/// What the focused field is for, or what its value replaces.
fn help(theme: &Theme, form: &Form) -> StyledLine {
    let field = form.focused();
    let inherited = form.inherits(field);
    if form.is_given(field) && !inherited.is_empty() {
        theme.line(
            Colour::Soft,
            format!("In place of {}", inherited.join(", ")),
        )
    } else {
        theme.line(Colour::Soft, field.about().help)
    }
}

fn hints(app: &App, form: &Form) -> StyledLine {
    if !matches!(app.mode, Mode::Form(_)) {
        return app.theme.line(Colour::Soft, "Checking it…");
    }
    let mut hints = vec![("enter", "review"), ("tab", "next field")];
    if form.can_take_over() {
        hints.push(("right", "edit this value"));
    }
    hints.push(("esc", "cancel"));
    text::hints(&app.theme, hints)
}

/// Says what went wrong, or else what starting will do.
fn advice(app: &App, form: &Form, width: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    if let Some(error) = &form.error {
        return vec![theme.line(Colour::Bad, error)];
    }
    if form.is_given(Field::Apply) {
        let words =
            "A rollout file inherits nothing. If only its policy is new, it makes no release.";
        return vec![theme.line(Colour::Soft, words)];
    }
    let settings = form.settings();
    let mut lines =
        Vec::from_iter(kept(theme, form, &settings).map(|line| text::clip(line, width)));
    lines.push(if form.is_given(Field::At) {
        theme.line(
            Colour::Warn,
            "Stage 1 is promoted at the time that you gave.",
        )
    } else if let Some(every) = promotes_every(&settings) {
        let words =
            format!("Starting it promotes stage 1 at once, or when its gate opens: every {every}.");
        theme.line(Colour::Warn, words)
    } else if app.tour().is_some() {
        let words = "In the demo, a tag with `crash` in it crashes. Just press enter.";
        theme.line(Colour::Notice, words)
    } else {
        theme.line(
            Colour::Soft,
            "No store gets the release until you promote it.",
        )
    });
    if form.replaces {
        let words = "Stores that are still updating may go back to what they ran before.";
        lines.push(theme.line(Colour::Soft, words));
    }
    let held = form
        .hotfix_for
        .iter()
        .filter(|store| app.is_held(store))
        .count();
    if held > 0 {
        let stores = count(held, "held store");
        let key = app.config.keys.name(Action::Hold);
        let words = format!("It reaches {stores} only once {key} has lifted the hold.");
        lines.push(theme.line(Colour::Warn, words));
    }
    lines
}

/// The inherited settings that are not the default, as most of their rows are out of sight.
fn kept(theme: &Theme, form: &Form, settings: &Settings) -> Option<StyledLine> {
    let inherited = form.inherited.values();
    let defaults = Settings::default().values();
    let mut values = settings.values();
    values.retain(|value| inherited.contains(value) && !defaults.contains(value));
    if values.is_empty() {
        return None;
    }
    let named: Vec<_> = values
        .iter()
        .map(|value| format!("{} {value}", value.flag))
        .collect();
    Some(theme.line(Colour::Text, format!("It inherits {}", named.join("; "))))
}
