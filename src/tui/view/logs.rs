//! A container's log. Only the lines in view are laid out.

use std::collections::BTreeSet;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::frame;
use crate::config::keys::Action;
use crate::fleet::text::{count, some_of};
use crate::ops::logs::Source;
use crate::tui::app::App;
use crate::tui::app::modes::logs::{Flow, Logs, MOST_STORES, Search};
use crate::tui::areas::{cut_bottom, cut_top};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, logs: &Logs, area: Rect, buffer: &mut Buffer) {
    let mut inside = frame::border(app, &title(logs), Colour::Faint, area, buffer);
    text::sides(
        source(app, logs),
        status(app, logs),
        cut_top(&mut inside, 1),
        buffer,
    );
    let notice = text::wrap(notice(app, logs), inside.width.into());
    let notice_area = if logs.lines.is_empty() {
        inside
    } else {
        cut_bottom(&mut inside, notice.len() as u16)
    };
    text::put(notice, notice_area, buffer);
    draw_lines(app, logs, inside, buffer);
}

fn title(logs: &Logs) -> String {
    let read = logs.sources.len();
    match logs.sources.as_slice() {
        [(store, _)] if logs.wanted == 1 => format!("Log of {store}"),
        _ if read == logs.wanted => format!("Logs of {read} stores"),
        _ if read == MOST_STORES => format!("Logs of the first {read} of {} stores", logs.wanted),
        _ => format!(
            "Logs of {read} of {} stores; the rest have no container",
            logs.wanted
        ),
    }
}

fn draw_lines(app: &App, logs: &Logs, area: Rect, buffer: &mut Buffer) {
    let needle = logs.needle();
    let height = usize::from(area.height);
    let rows_of = |at: usize| text::wrap([line(app, logs, at, &needle)], area.width.into());

    // The last screenful is found from the end, as a line may wrap over several rows.
    let mut last_top = logs.lines.len();
    let mut rows_used = 0;
    while last_top > 0 && rows_used < height {
        last_top -= 1;
        rows_used += rows_of(last_top).len();
    }
    let wanted_top = logs.top.get().saturating_sub(logs.dropped);
    let is_at_the_end = logs.following || wanted_top > last_top;
    let top = if is_at_the_end { last_top } else { wanted_top };
    let rows_cut = if is_at_the_end {
        rows_used.saturating_sub(height)
    } else {
        0
    };

    // A line that is cut off counts as above the screen, so that one step up shows all of it.
    logs.top.set(logs.dropped + top + usize::from(rows_cut > 0));
    let rows = (top..logs.lines.len()).flat_map(rows_of);
    text::put(rows.skip(rows_cut).take(height), area, buffer);
}

fn source(app: &App, logs: &Logs) -> StyledLine {
    let theme = &app.theme;
    let run = if logs.previous { ", previous run" } else { "" };
    let sources = logs.sources.iter().map(|(_, source)| source);
    let containers: BTreeSet<_> = sources.clone().map(|source| &source.container).collect();
    let old = sources.filter(|source| source.old).count();
    let pods = match logs.sources.as_slice() {
        [
            (
                _,
                Source {
                    component: Some(component),
                    pod,
                    old,
                    ..
                },
            ),
        ] => format!("  {component}, {}pod {pod}", if *old { "old " } else { "" }),
        [(_, source)] if source.old => format!("  old pod {}", source.pod),
        [(_, source)] => format!("  pod {}", source.pod),
        _ if old > 0 => format!("  {}", count(old, "old pod")),
        _ => String::new(),
    };
    StyledLine::from(vec![
        theme.bold(Colour::Accent, some_of(&Vec::from_iter(containers), 3)),
        theme.span(Colour::Warn, run),
        theme.span(Colour::Soft, pods),
    ])
}

fn notice(app: &App, logs: &Logs) -> Option<StyledLine> {
    let theme = &app.theme;
    let is_empty = logs.lines.is_empty();
    match &logs.flow {
        Flow::Failed(cause) => Some(theme.line(Colour::Bad, cause.to_string())),
        Flow::Open if is_empty => Some(theme.line(Colour::Soft, "Waiting for the first line…")),
        Flow::Ended if is_empty => Some(theme.line(Colour::Soft, "This log is empty.")),
        Flow::Open | Flow::Ended => None,
    }
}

fn status(app: &App, logs: &Logs) -> StyledLine {
    let theme = &app.theme;
    let flow = StyledLine::from(match logs.flow {
        Flow::Open if logs.following => theme.bold(Colour::Good, "following"),
        Flow::Open => theme.bold(Colour::Warn, "not following"),
        Flow::Ended => theme.span(Colour::Soft, "ended"),
        Flow::Failed(_) => theme.bold(Colour::Bad, "failed"),
    });
    if logs.dropped == 0 {
        return flow;
    }
    let dropped = format!("{} dropped", count(logs.dropped, "line"));
    text::joined([theme.line(Colour::Soft, dropped), flow], "  ")
}

/// One line of the log, with the matches of the search highlighted.
fn line(app: &App, logs: &Logs, at: usize, needle: &str) -> StyledLine {
    let theme = &app.theme;
    let whole = &logs.lines[at];
    let is_current_match = logs.found == Some(logs.dropped + at);
    let colour = if is_current_match {
        Colour::Warn
    } else {
        Colour::Accent
    };
    // An empty first span keeps `wrap` from taking the text before a match for a label.
    let mut line = StyledLine::from(vec!["".into()]);
    let mut done = 0;
    if !needle.is_empty() {
        for (start, _) in whole.to_ascii_lowercase().match_indices(needle) {
            line.push_span(theme.span(Colour::Text, &whole[done..start]));
            done = start + needle.len();
            let found = theme.span(colour, &whole[start..done]);
            line.push_span(found.patch_style(Modifier::REVERSED));
        }
    }
    line.push_span(theme.span(Colour::Text, &whole[done..]));
    line
}

pub fn footer(app: &App, logs: &Logs, width: usize) -> StyledLine {
    let theme = &app.theme;
    let key = |action| app.config.keys.name(action);
    match &logs.search {
        Search::Typing(input) => text::search(theme, input, width),
        Search::Kept(words) if words.is_empty() => {
            let follow = if matches!(logs.flow, Flow::Open) {
                "follow"
            } else {
                "reload"
            };
            let run = if logs.previous {
                "this run"
            } else {
                "previous run"
            };
            let hints = [
                ("f", follow),
                ("p", run),
                ("c", "next container"),
                (key(Action::Filter), "search"),
                ("esc", "back"),
            ];
            text::hints(theme, hints)
        }
        Search::Kept(words) => {
            let lines = count(logs.matches().len(), "line");
            let found = StyledLine::from(vec![
                theme.bold(Colour::Accent, "/"),
                theme.span(Colour::Accent, format!("{words}: in {lines}")),
            ]);
            let hints = [
                (key(Action::NextTrouble), "next"),
                (key(Action::PreviousTrouble), "previous"),
                ("esc", "clear"),
            ];
            text::joined([found, text::hints(theme, hints)], "  ")
        }
    }
}
