//! The last line: the keys that are of use now.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tui_input::Input;

use super::{causes, logs, stores, yaml};
use crate::config::keys::Action;
use crate::rollout::engine::{Phase, State};
use crate::rollout::status::Status;
use crate::tui::app::{App, Level, Mode, Page};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let width = usize::from(area.width);
    let line = match &app.mode {
        Mode::Grid => grid_hints(app, width),
        Mode::Filter(input) => filter(theme, input, width),
        Mode::Range(_) => {
            let key = app.config.keys.name(Action::MarkRange);
            text::hints(theme, [(key, "mark the range"), ("esc", "cancel")])
        }
        Mode::Logs(open) => logs::footer(app, open, width),
        Mode::Yaml(open) => yaml::hints(app, open),
        Mode::Stores(_) => stores::hints(app),
        Mode::Page(page, _) => page_hints(app, *page, width),
        Mode::Proposing(..) => text::hints(theme, [("esc", "cancel")]),
        _ => StyledLine::default(),
    };
    text::put([line], area, buffer);
}

fn filter(theme: &Theme, input: &Input, width: usize) -> StyledLine {
    let mut line = text::search(theme, input, width);
    if input.value().is_empty() {
        line.push_span(theme.span(
            Colour::Faint,
            "a name, a regex, state:failing, LABEL=VALUE, COLUMN=VALUE or -l SELECTOR",
        ));
    }
    line
}

/// A page covers the line for messages, so a message takes the place of the hints.
fn page_hints(app: &App, page: Page, width: usize) -> StyledLine {
    if let Some((colour, words)) = &app.message {
        return app.theme.line(*colour, words);
    }
    let own: &[Action] = match page {
        Page::Causes(_) => return causes::hints(app),
        Page::Store => &[
            Action::Logs,
            Action::Yaml,
            Action::Events,
            Action::StoreHistory,
            Action::Shell,
            Action::NextTrouble,
        ],
        Page::Affinity | Page::Events | Page::StoreHistory => &[Action::NextTrouble],
        Page::Help | Page::Trend | Page::History => &[],
    };
    let keys = &app.config.keys;
    let down_and_up = format!("{}/{}", keys.name(Action::Down), keys.name(Action::Up));
    let mut hints = vec![("esc", "back"), (down_and_up.as_str(), "scroll")];
    hints.extend(
        own.iter()
            .filter(|action| keys.is_bound(**action))
            .map(|action| (keys.name(*action), action.label())),
    );
    let first = |count: usize| text::hints(&app.theme, hints[..count].iter().copied());
    text::fitting((1..=hints.len()).rev().map(first), width)
}

/// Shows as many hints as fit, and always the one for help.
fn grid_hints(app: &App, width: usize) -> StyledLine {
    let keys = &app.config.keys;
    let mut actions = useful_actions(app);
    actions.retain(|action| keys.is_bound(*action));
    let first = |count: usize| {
        let shown = actions[..count].iter().chain(&[Action::Help]);
        text::hints(
            &app.theme,
            shown.map(|action| (keys.name(*action), label(app, *action))),
        )
    };
    text::fitting((0..=actions.len()).rev().map(first), width)
}

fn label(app: &App, action: Action) -> &'static str {
    match action {
        Action::Clear => match app.top_level() {
            Some(Level::Filter) => "clear filter",
            Some(Level::Table | Level::Preview) => "back",
            None => "unmark",
        },
        Action::Table if app.table.is_some() => "grid",
        Action::Pause if app.is_braked() => "resume",
        Action::Promote if app.workload.is_some() => "place",
        Action::RollBackRelease if app.workload.is_some() => "undo",
        _ => action.label(),
    }
}

/// The most useful come first, as a narrow footer loses the last.
fn useful_actions(app: &App) -> Vec<Action> {
    use Action::*;
    if app.workload.is_some() {
        return vec![
            MarkZone,
            Affinity,
            Promote,
            RollBackRelease,
            Details,
            NextTrouble,
            Filter,
            Quit,
        ];
    }
    let Some(status) = app.status() else {
        return vec![Open, Start, Filter, Details, Quit];
    };
    let mut actions = most_useful_actions(app, status).to_vec();
    if app.place.read_only {
        return actions;
    }
    for action in [
        Pause,
        NextTrouble,
        Details,
        Logs,
        Start,
        Table,
        Trend,
        History,
        Color,
        Open,
        Quit,
    ] {
        if !actions.contains(&action) {
            actions.push(action);
        }
    }
    actions
}

fn most_useful_actions(app: &App, status: &Status) -> &'static [Action] {
    use Action::*;
    let has_marks = !app.board.marks.is_empty();
    if app.is_previewing() {
        return &[Clear, Mark, MarkZone, Details, NextTrouble, Promote];
    }
    if app.table.is_some() && !has_marks {
        return &[Sort, Reverse, Columns, Table, Mark, Filter, Details, Logs];
    }
    if app.remote().is_some() {
        return &[
            Faster,
            Slower,
            Skip,
            NextTrouble,
            Details,
            Trend,
            History,
            Quit,
        ];
    }
    if app.place.read_only {
        return &[
            NextTrouble,
            Details,
            Logs,
            Filter,
            Affinity,
            History,
            Color,
            Quit,
        ];
    }
    if has_marks {
        return &[
            Clear, Promote, RollBack, Hold, Move, Retry, Logs, Affinity, Copy,
        ];
    }
    if app.filter.is_on() {
        return &[MarkMatches, Mark, Details, Filter, Clear];
    }
    match status.phase {
        Phase::Halted => &[
            NextTrouble,
            Causes,
            Details,
            Logs,
            RollBackRelease,
            Handover,
            Retry,
        ],
        Phase::Paused => &[Pause, RollBackRelease, NextTrouble, Details],
        Phase::Complete | Phase::RolledBack | Phase::RollingBack => {
            &[Start, NextTrouble, Details, History, Filter]
        }
        Phase::Planned | Phase::Rolling | Phase::Waiting => {
            if status.count(State::Failing) > 0 {
                &[NextTrouble, Details, Pause, RollBackRelease, Promote]
            } else {
                &[Mark, MarkZone, Filter, Affinity, Promote, RollBackRelease]
            }
        }
    }
}
