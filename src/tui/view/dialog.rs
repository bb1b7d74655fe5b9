//! The questions that the console asks.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tui_input::Input;

use super::frame::Dialog;
use super::store::image;
use super::text::{self, StyledLine, field};
use crate::fleet::text::{count, some_of};
use crate::rollout::{Intent, Name, Record};
use crate::tui::app::dialog::Confirm;
use crate::tui::app::{App, Scroll};
use crate::tui::jobs::PreparedChange;
use crate::tui::theme::Colour;

const NAMES_SHOWN: usize = 10;
/// The least in which the verb, the context and the stores can be read.
const LEGIBLE: (usize, u16) = (30, 3);

pub fn confirm(app: &App, confirm: &Confirm, over: Rect, buffer: &mut Buffer) {
    let (theme, effect) = (&app.theme, &confirm.effect);
    let (name, next, intent) = match &confirm.change {
        PreparedChange::Rollout(proposal) => (
            &proposal.request.rollout,
            proposal.next.as_ref(),
            Some(&proposal.request.intent),
        ),
        PreparedChange::Place(plan) => (&plan.before.meta.name, None, None),
    };
    let warning = Colour::warning(app.config.warning(&app.place.context));
    let mut place = field(theme, "context", Colour::Text, "");
    place.push_span(
        warning.map_or(theme.bold(Colour::Text, &app.place.context), |colour| {
            theme.badge(colour, &app.place.context)
        }),
    );
    place.push_span(theme.span(Colour::Text, format!("  {}/{}", app.place.namespace, name)));
    place.extend(
        app.place
            .simulated
            .then(|| theme.span(Colour::Series(1), "  simulated")),
    );
    let mut body = vec![place];
    if effect.title.len() > Dialog::room(over).saturating_sub(2) {
        body.insert(0, theme.bold(Colour::Text, &effect.title).into());
    }
    if !effect.stores.is_empty() {
        body.push(naming(app, &effect.stores));
        body.extend(zones(app, &effect.stores));
    }
    if confirm.hidden > 0 {
        body.push(field(
            theme,
            "hidden",
            Colour::Warn,
            format!(
                "{} that the filter hides",
                count(confirm.hidden, "marked store")
            ),
        ));
    }
    body.extend(effect.warnings.iter().map(|words| {
        vec![
            theme.bold(Colour::Bad, "warning   "),
            theme.span(Colour::Bad, words),
        ]
        .into()
    }));
    match next.zip(intent) {
        Some((next, Intent::Promote { .. })) => body.push(field(
            theme,
            "image",
            Colour::Text,
            image(next, next.release.number),
        )),
        Some((next, Intent::Start(_))) => body.push(field(
            theme,
            "waves",
            Colour::Text,
            wave_sizes(next).join(", "),
        )),
        _ => {}
    }
    body.extend(
        effect
            .notes
            .iter()
            .map(|words| field(theme, "note", Colour::Text, words)),
    );
    body.extend((!effect.diff.is_empty()).then(StyledLine::default));
    body.extend(effect.diff.iter().map(|line| text::diff_line(theme, line)));

    let prompt = match confirm.number() {
        None => text::hints(theme, [("y", "confirm"), ("esc", "cancel")]),
        Some(number) => {
            let colour = if confirm.mistyped {
                Colour::Warn
            } else {
                Colour::Text
            };
            let mut prompt = StyledLine::from(
                theme.bold(colour, format!("Type {number} and enter to confirm: ")),
            );
            prompt.extend(text::typing(theme, &Input::new(confirm.typed.clone()), 8));
            text::joined([prompt, text::hints(theme, [("esc", "cancel")])], "   ")
        }
    };
    let undoes = matches!(intent, Some(Intent::RollBack(_) | Intent::RollBackRelease));
    let colour = if !effect.warnings.is_empty() {
        Colour::Bad
    } else if undoes {
        Colour::Warn
    } else {
        Colour::Accent
    };
    let needed = LEGIBLE.1.min(body.len() as u16);
    let shown = Dialog {
        title: &effect.title,
        colour,
        body,
        prompt: vec![prompt],
    }
    .draw(app, &confirm.scroll, over, buffer);
    confirm
        .legible
        .set(shown >= needed && Dialog::room(over) >= LEGIBLE.0);
    if !confirm.legible.get() {
        let words = theme.badge(Colour::Warn, "Too small to confirm; esc cancels");
        text::put(
            [words.into()],
            Rect {
                y: buffer.area.bottom().saturating_sub(1),
                height: 1,
                ..buffer.area
            },
            buffer,
        );
    }
}

fn naming(app: &App, stores: &[Name]) -> StyledLine {
    let mut line = field(&app.theme, "acts on", Colour::Text, "");
    line.push_span(app.theme.bold(Colour::Text, count(stores.len(), "store")));
    line.push_span(
        app.theme
            .span(Colour::Text, format!(": {}", some_of(stores, NAMES_SHOWN))),
    );
    line
}

fn zones(app: &App, stores: &[Name]) -> Option<StyledLine> {
    let (board, stores) = (&app.board, stores.iter().collect::<HashSet<_>>());
    let share = |(zone, band): (&Name, &std::ops::Range<usize>)| {
        let there = board.items[band.clone()]
            .iter()
            .filter(|item| stores.contains(&item.name))
            .count();
        (there > 0).then(|| format!("{zone} {there}"))
    };
    let shares: Vec<_> = board
        .zones
        .iter()
        .zip(&board.shape.bands)
        .filter_map(share)
        .collect();
    (!shares.is_empty()).then(|| field(&app.theme, "zones", Colour::Text, some_of(&shares, 6)))
}

fn wave_sizes(record: &Record) -> Vec<String> {
    let size = |wave| {
        record
            .stores
            .iter()
            .filter(|entry| entry.wave == wave)
            .count()
    };
    (1..=record.waves)
        .map(|wave| count(size(wave), "store"))
        .collect()
}

pub fn ask_wave(app: &App, stores: &[Name], wave: &Input, over: Rect, buffer: &mut Buffer) {
    let (theme, Some(record)) = (&app.theme, app.survey().map(|survey| &survey.record)) else {
        return;
    };
    let mut body = vec![naming(app, stores)];
    for (wave, size) in (1..).zip(wave_sizes(record)) {
        let (colour, released) = if wave <= record.stage {
            (Colour::Soft, ", released")
        } else {
            (Colour::wave(wave, record.waves), "")
        };
        body.push(field(
            theme,
            &format!("wave {wave}"),
            colour,
            format!("{size}{released}"),
        ));
    }
    let typed = std::iter::once(theme.bold(Colour::Text, "To wave: "))
        .chain(text::typing(theme, wave, 6))
        .collect();
    let prompt = vec![text::joined(
        [
            typed,
            text::hints(theme, [("enter", "review"), ("esc", "cancel")]),
        ],
        "   ",
    )];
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
