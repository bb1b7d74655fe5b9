//! Rollouts, workloads, contexts and namespaces, to choose one from.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::Dialog;
use super::stages::phase_colour;
use super::text::{self, StyledLine};
use crate::config::keys::Action;
use crate::rollout::State;
use crate::tui::app::picker::{Choice, Connection, Picker};
use crate::tui::app::{App, Scroll};
use crate::tui::theme::Colour;

pub fn draw(app: &App, picker: &Picker, over: Rect, buffer: &mut Buffer) {
    let (theme, choices, room) = (&app.theme, app.choices(picker), Dialog::room(over));
    let width = choices
        .iter()
        .map(|choice| choice.name().len())
        .max()
        .unwrap_or(0)
        .min(room / 2);
    let chosen = picker.position(&choices);
    let line = |(at, choice): (usize, &Choice)| {
        let name = format!("{:<width$}  ", text::tail(&choice.name(), width));
        let (pointer, name) = if at == chosen {
            ("▸ ", theme.bold(Colour::Accent, name))
        } else {
            ("  ", theme.span(Colour::Text, name))
        };
        let start = [
            theme.bold(Colour::Accent, pointer),
            theme.span(Colour::Soft, format!("{:<10}", choice.kind())),
            name,
        ];
        text::clip(
            start.into_iter().chain(standing(app, choice)).collect(),
            room,
        )
    };
    let mut body: Vec<_> = choices.iter().enumerate().map(line).collect();
    body.extend(
        choices
            .is_empty()
            .then(|| theme.span(Colour::Soft, "Nothing matches.").into()),
    );
    let news = match (&picker.connection, &app.namespaces) {
        (Connection::Connecting(_, name), _) => {
            Some((Colour::Warn, format!("Connecting to {name}…")))
        }
        (Connection::Failed(cause), _) => Some((Colour::Bad, cause.clone())),
        (_, Some(Err(_))) => Some((
            Colour::Soft,
            "The namespaces cannot be listed: type one's full name.".to_owned(),
        )),
        _ => None,
    };
    let mut prompt: Vec<StyledLine> = news
        .into_iter()
        .map(|(colour, words)| theme.span(colour, words).into())
        .collect();
    prompt.extend(picker.query.iter().map(|query| {
        [theme.bold(Colour::Accent, "/")]
            .into_iter()
            .chain(text::typing(theme, query, room.saturating_sub(1)))
            .collect()
    }));
    let search = picker
        .query
        .is_none()
        .then(|| (app.config.keys.name(Action::Filter), "search"));
    prompt.push(text::hints(
        theme,
        search
            .into_iter()
            .chain([("enter", "open"), ("esc", "close")]),
    ));
    let scroll = Scroll::new(chosen.saturating_sub(usize::from(over.height.saturating_sub(7) / 2)));
    Dialog {
        title: "Open",
        colour: Colour::Accent,
        body,
        prompt,
    }
    .draw(app, &scroll, over, buffer);
}

fn standing(app: &App, choice: &Choice) -> Vec<Span<'static>> {
    let theme = &app.theme;
    let note = |holds: bool, colour, words| holds.then(|| theme.span(colour, words));
    match choice {
        Choice::Rollout(name) => match app.snapshot.rollout(name).map(|found| &found.survey) {
            Ok(survey) => {
                let (number, updated, all) = (
                    survey.record.release.number,
                    survey.count(State::Updated),
                    survey.stores.len(),
                );
                vec![
                    theme.span(phase_colour(survey.phase), format!("{}  ", survey.phase)),
                    theme.span(
                        Colour::Soft,
                        format!("release {number}, {updated} of {all} updated"),
                    ),
                ]
            }
            Err(unreadable) => vec![theme.span(Colour::Bad, unreadable.to_string())],
        },
        Choice::Workload(_) => Vec::new(),
        Choice::Context(name) => {
            let here = note(*name == app.place.context, Colour::Soft, "current  ");
            here.into_iter()
                .chain(note(
                    app.config.is_read_only(name),
                    Colour::Warn,
                    "read-only",
                ))
                .collect()
        }
        Choice::Namespace(name) => note(*name == app.place.namespace, Colour::Soft, "current")
            .into_iter()
            .collect(),
    }
}
