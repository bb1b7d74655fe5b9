//! The small dialogs: a refusal, a failure, and quitting.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use crate::fleet::text::{count, some_of};
use crate::rollout::record::Record;
use crate::rollout::spec::StoreId;
use crate::tui::app::modes::forced::{self, Forced};
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::{Colour, Theme};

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

/// The context and what is changed in it, in the context's warning colour.
pub fn context(app: &App, name: &str) -> StyledLine {
    let theme = &app.theme;
    let place = &app.place;
    let mut line = field(theme, "context", Colour::Text, "");
    line.push_span(match Colour::warning(app.config.warning(&place.context)) {
        Some(colour) => theme.badge(colour, &place.context),
        None => theme.bold(Colour::Text, &place.context),
    });
    line.push_span(theme.span(Colour::Text, format!("  {}/{name}", place.namespace)));
    if place.simulated {
        line.push_span(theme.span(Colour::Notice, "  simulated"));
    }
    line
}

pub fn force_hint(theme: &Theme, offer: Option<&Forced>) -> StyledLine {
    let key = forced::KEY.to_string();
    text::hints(theme, offer.map(|forced| (key.as_str(), forced.does())))
}

pub fn refusal(app: &App, cause: &str, offer: Option<&Forced>, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let hints = [
        force_hint(theme, offer),
        text::hints(theme, [("esc", "close")]),
    ];
    Dialog {
        title: "Refused",
        colour: Colour::Warn,
        body: vec![theme.line(Colour::Text, cause)],
        prompt: vec![text::joined(hints, "  ")],
    }
    .draw(app, &Scroll::new(0), over, buffer);
}

pub fn failure(app: &App, cause: &str, over: Rect, buffer: &mut Buffer) {
    Dialog {
        title: "Failed",
        colour: Colour::Bad,
        body: vec![app.theme.line(Colour::Text, cause)],
        prompt: vec![text::hints(&app.theme, [("esc", "close")])],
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
