//! Rollouts, workloads, contexts and namespaces, to choose one from.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::Dialog;
use super::stages::phase_ink;
use super::text::{self, Words};
use crate::config::keys::Action;
use crate::rollout::State;
use crate::tui::app::picker::{Choice, Errand, Picker};
use crate::tui::app::{App, Scroll};
use crate::tui::theme::Ink;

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
            ("▸ ", theme.bold(Ink::Accent, name))
        } else {
            ("  ", theme.span(Ink::Text, name))
        };
        let start = [
            theme.bold(Ink::Accent, pointer),
            theme.span(Ink::Soft, format!("{:<10}", choice.kind())),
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
            .then(|| theme.span(Ink::Soft, "Nothing matches.").into()),
    );
    let news = match (&picker.errand, &app.namespaces) {
        (Errand::Connecting(_, name), _) => Some((Ink::Warn, format!("Connecting to {name}…"))),
        (Errand::Failed(cause), _) => Some((Ink::Bad, cause.clone())),
        (_, Some(Err(_))) => Some((
            Ink::Soft,
            "The namespaces cannot be listed: type one's full name.".to_owned(),
        )),
        _ => None,
    };
    let mut prompt: Vec<Words> = news
        .into_iter()
        .map(|(ink, words)| theme.span(ink, words).into())
        .collect();
    prompt.extend(picker.query.iter().map(|query| {
        [theme.bold(Ink::Accent, "/")]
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
        ink: Ink::Accent,
        body,
        prompt,
    }
    .draw(app, &scroll, over, buffer);
}

fn standing(app: &App, choice: &Choice) -> Vec<Span<'static>> {
    let theme = &app.theme;
    let note = |holds: bool, ink, words| holds.then(|| theme.span(ink, words));
    match choice {
        Choice::Rollout(name) => match app.snapshot.rollout(name).map(|found| &found.survey) {
            Ok(survey) => {
                let (number, updated, all) = (
                    survey.record.release.number,
                    survey.count(State::Updated),
                    survey.stores.len(),
                );
                vec![
                    theme.span(phase_ink(survey.phase), format!("{}  ", survey.phase)),
                    theme.span(
                        Ink::Soft,
                        format!("release {number}, {updated} of {all} updated"),
                    ),
                ]
            }
            Err(unreadable) => vec![theme.span(Ink::Bad, unreadable.to_string())],
        },
        Choice::Workload(_) => Vec::new(),
        Choice::Context(name) => {
            let here = note(*name == app.place.context, Ink::Soft, "current  ");
            here.into_iter()
                .chain(note(app.config.is_read_only(name), Ink::Warn, "read-only"))
                .collect()
        }
        Choice::Namespace(name) => note(*name == app.place.namespace, Ink::Soft, "current")
            .into_iter()
            .collect(),
    }
}
