//! The small dialogs: the wave to move to, a notice, and quitting.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tui_input::Input;

use super::frame::Dialog;
use crate::fleet::text::{count, some_of};
use crate::rollout::record::Record;
use crate::rollout::spec::StoreId;
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::Colour;

const NAMES_SHOWN: usize = 10;

pub fn acts_on(app: &App, stores: &[StoreId]) -> StyledLine {
    let mut line = field(&app.theme, "acts on", Colour::Text, "");
    line.push_span(app.theme.bold(Colour::Text, count(stores.len(), "store")));
    line.push_span(
        app.theme
            .span(Colour::Text, format!(": {}", some_of(stores, NAMES_SHOWN))),
    );
    line
}

pub fn wave_sizes(record: &Record) -> Vec<String> {
    record
        .stages()
        .map(|wave| count(record.stores_in(wave), "store"))
        .collect()
}

pub fn ask_wave(app: &App, stores: &[StoreId], wave: &Input, over: Rect, buffer: &mut Buffer) {
    let Some(status) = app.status() else { return };
    let theme = &app.theme;
    let record = &status.record;
    let mut body = vec![acts_on(app, stores)];
    for (wave, size) in record.stages().zip(wave_sizes(record)) {
        let label = format!("wave {wave}");
        if wave <= record.stage {
            body.push(field(
                theme,
                &label,
                Colour::Soft,
                format!("{size}, released"),
            ));
        } else {
            body.push(field(
                theme,
                &label,
                Colour::wave(wave, record.last_stage),
                size,
            ));
        }
    }
    let mut typed = StyledLine::from(theme.bold(Colour::Text, "To wave: "));
    typed.extend(text::typing(theme, wave, 6));
    let hints = text::hints(theme, [("enter", "review"), ("esc", "cancel")]);
    let prompt = vec![text::joined([typed, hints], "   ")];
    Dialog {
        title: "Move to a wave",
        colour: Colour::Accent,
        body,
        prompt,
    }
    .draw(app, &Scroll::new(0), over, buffer);
}

pub fn notice(
    app: &App,
    title: &str,
    colour: Colour,
    cause: &str,
    over: Rect,
    buffer: &mut Buffer,
) {
    let body = vec![app.theme.span(Colour::Text, cause).into()];
    let prompt = vec![text::hints(&app.theme, [("esc", "close")])];
    Dialog {
        title,
        colour,
        body,
        prompt,
    }
    .draw(app, &Scroll::new(0), over, buffer);
}

pub fn quit(app: &App, over: Rect, buffer: &mut Buffer) {
    let words = if app.saving > 0 {
        "A change is still being saved, and may or may not land.".to_owned()
    } else if app.workload.is_some() {
        "This console is guarding the zone. Without it, nothing moves until `rollwave run` runs."
            .to_owned()
    } else {
        let name = app.rollout.as_deref().unwrap_or_default();
        format!(
            "This console is driving unfinished work. The stores keep what they have until another driver, such as `rollwave run {name}`, carries on."
        )
    };
    let body = vec![app.theme.span(Colour::Text, words).into()];
    let prompt = vec![text::hints(&app.theme, [("y", "quit"), ("esc", "stay")])];
    Dialog {
        title: "Quit?",
        colour: Colour::Warn,
        body,
        prompt,
    }
    .draw(app, &Scroll::new(0), over, buffer);
}
