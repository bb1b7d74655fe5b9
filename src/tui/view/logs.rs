//! A container's log. Only the lines in view are laid out.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::text::{self, StyledLine};
use super::{cut_bottom, cut_top, frame};
use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::tui::app::App;
use crate::tui::app::logs::{Flow, Logs, Search};
use crate::tui::theme::Colour;

pub fn draw(app: &App, logs: &Logs, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let mut inside = frame::border(
        app,
        &format!("Log of {}", logs.store),
        Colour::Faint,
        area,
        buffer,
    );
    let (width, source) = (usize::from(inside.width), &logs.source);
    let name = StyledLine::from(vec![
        theme.bold(Colour::Accent, &source.container),
        theme.span(
            Colour::Warn,
            if logs.previous { ", previous run" } else { "" },
        ),
        theme.span(
            Colour::Soft,
            format!(
                "  {}pod {}",
                if source.old { "old " } else { "" },
                source.pod
            ),
        ),
    ]);
    text::sides(name, standing(app, logs), cut_top(&mut inside, 1), buffer);
    let notice = match &logs.flow {
        Flow::Failed(cause) => Some(theme.span(Colour::Bad, cause.to_string())),
        Flow::Open if logs.lines.is_empty() => {
            Some(theme.span(Colour::Soft, "Waiting for the first line…"))
        }
        Flow::Ended if logs.lines.is_empty() => {
            Some(theme.span(Colour::Soft, "This log is empty."))
        }
        Flow::Open | Flow::Ended => None,
    };
    let notice = text::wrap(notice.map(StyledLine::from), width);
    let rows = notice.len() as u16;
    text::put(
        notice,
        if logs.lines.is_empty() {
            inside
        } else {
            cut_bottom(&mut inside, rows)
        },
        buffer,
    );

    let (needle, height) = (logs.needle(), usize::from(inside.height));
    let rows = |at: usize| text::wrap([line(app, logs, at, &needle)], width);
    let (mut last_top, mut used) = (logs.lines.len(), 0);
    while last_top > 0 && used < height {
        last_top -= 1;
        used += rows(last_top).len();
    }
    let wanted = if logs.following {
        usize::MAX
    } else {
        logs.top.get().saturating_sub(logs.dropped)
    };
    let (top, cut) = if wanted > last_top {
        (last_top, used.saturating_sub(height))
    } else {
        (wanted, 0)
    };
    logs.top.set(logs.dropped + top + usize::from(cut > 0));
    text::put(
        (top..logs.lines.len())
            .flat_map(rows)
            .skip(cut)
            .take(height),
        inside,
        buffer,
    );
}

fn standing(app: &App, logs: &Logs) -> StyledLine {
    let theme = &app.theme;
    let dropped = (logs.dropped > 0).then(|| {
        theme.span(
            Colour::Soft,
            format!("{} dropped", count(logs.dropped, "line")),
        )
    });
    let flow = match logs.flow {
        Flow::Open if logs.following => theme.bold(Colour::Good, "following"),
        Flow::Open => theme.bold(Colour::Warn, "not following"),
        Flow::Ended => theme.span(Colour::Soft, "ended"),
        Flow::Failed(_) => theme.bold(Colour::Bad, "failed"),
    };
    text::joined(
        dropped.into_iter().chain([flow]).map(StyledLine::from),
        "  ",
    )
}

fn line(app: &App, logs: &Logs, at: usize, needle: &str) -> StyledLine {
    let (theme, whole) = (&app.theme, &logs.lines[at]);
    let colour = if logs.found == Some(logs.dropped + at) {
        Colour::Warn
    } else {
        Colour::Accent
    };
    let (mut words, mut done) = (StyledLine::from(vec!["".into()]), 0);
    for (start, _) in whole
        .to_ascii_lowercase()
        .match_indices(needle)
        .take_while(|_| !needle.is_empty())
    {
        words.push_span(theme.span(Colour::Text, &whole[done..start]));
        done = start + needle.len();
        words.push_span(
            theme
                .span(colour, &whole[start..done])
                .patch_style(Modifier::REVERSED),
        );
    }
    words.push_span(theme.span(Colour::Text, &whole[done..]));
    words
}

pub fn footer(app: &App, logs: &Logs, width: usize) -> StyledLine {
    let (theme, key) = (&app.theme, |action| app.config.keys.name(action));
    let slash = theme.bold(Colour::Accent, "/");
    match &logs.search {
        Search::Typing(input) => [slash]
            .into_iter()
            .chain(text::typing(theme, input, width.saturating_sub(1)))
            .collect(),
        Search::Kept(words) if words.is_empty() => {
            let follow = (
                "f",
                if matches!(logs.flow, Flow::Open) {
                    "follow"
                } else {
                    "reload"
                },
            );
            let run = (
                "p",
                if logs.previous {
                    "this run"
                } else {
                    "previous run"
                },
            );
            text::hints(
                theme,
                [
                    follow,
                    run,
                    ("c", "next container"),
                    (key(Action::Filter), "search"),
                    ("esc", "back"),
                ],
            )
        }
        Search::Kept(words) => {
            let found = theme.span(
                Colour::Accent,
                format!("{words}: in {}", count(logs.matches().len(), "line")),
            );
            let keys = [
                (key(Action::NextTrouble), "next"),
                (key(Action::PreviousTrouble), "previous"),
                ("esc", "clear"),
            ];
            text::joined([vec![slash, found].into(), text::hints(theme, keys)], "  ")
        }
    }
}
