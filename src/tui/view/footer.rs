//! The bottom of the screen: what came of the last key, and the keys that are of use now.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text::{self, StyledLine};
use super::{logs, tour};
use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::{Phase, State};
use crate::tui::app::{App, GridView, Mode, Page};
use crate::tui::theme::Colour;

pub fn message(app: &App) -> Option<StyledLine> {
    let theme = &app.theme;
    let said = |colour, words: &str| Some(theme.span(colour, words).into());
    let selection = selection(app);
    match (&app.mode, &app.message) {
        (Mode::Proposing(..), _) => said(Colour::Soft, "Working out what that would do…"),
        _ if app.saving > 0 => said(Colour::Warn, "Saving…"),
        _ if selection.width() > 0 && app.message.is_none() => Some(selection),
        // In the demo, what to do next says more than that the last step was recorded.
        (_, None | Some((Colour::Good, _))) if app.tour.is_some() && selection.width() == 0 => {
            tour::hint(app)
        }
        (_, message) => message
            .as_ref()
            .and_then(|(colour, words)| said(*colour, words)),
    }
}

/// The marks and the filter, which decide what the next key acts on.
fn selection(app: &App) -> StyledLine {
    let (theme, board, filter) = (&app.theme, &app.board, &app.filter);
    let mut parts = Vec::new();
    if let Mode::Range(anchor) = &app.mode {
        parts.push(theme.badge(
            Colour::Accent,
            &format!("range of {}", count(app.range_from(anchor).len(), "store")),
        ));
    }
    if !board.marks.is_empty() {
        parts.push(theme.badge(Colour::Accent, &format!("{} marked", board.marks.len())));
    }
    if let Some(cause) = filter.error() {
        parts.push(theme.span(Colour::Warn, cause));
    } else if filter.is_on() {
        let (found, hidden) = (
            board.names(|item| app.matches(item)).len(),
            app.hidden_marks(),
        );
        parts.extend(
            (hidden > 0)
                .then(|| theme.span(Colour::Warn, format!("{hidden} hidden by the filter"))),
        );
        parts.push(theme.span(
            Colour::Accent,
            format!("{found} of {} match /{}", board.items.len(), filter.text),
        ));
    }
    text::joined(parts.into_iter().map(StyledLine::from), "  ")
}

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, keys, width) = (&app.theme, &app.config.keys, usize::from(area.width));
    let updown = format!("{}/{}", keys.name(Action::Down), keys.name(Action::Up));
    let (scroll, back) = ((updown.as_str(), "scroll"), ("esc", "back"));
    let line = match &app.mode {
        Mode::Filter(input) if input.value().is_empty() => {
            let help = theme.span(
                Colour::Faint,
                "a name, a regex, state:failing or -l SELECTOR",
            );
            [theme.bold(Colour::Accent, "/")]
                .into_iter()
                .chain(text::typing(theme, input, 1))
                .chain([help])
                .collect()
        }
        Mode::Filter(input) => [theme.bold(Colour::Accent, "/")]
            .into_iter()
            .chain(text::typing(theme, input, width.saturating_sub(1)))
            .collect(),
        Mode::Range(_) => text::hints(
            theme,
            [
                (keys.name(Action::MarkRange), "mark the range"),
                ("esc", "cancel"),
            ],
        ),
        Mode::Logs(open) => logs::footer(app, open, width),
        Mode::Page(..) if let Some((colour, words)) = &app.message => {
            theme.span(*colour, words).into()
        }
        Mode::Page(Page::Store, _) => {
            let [logs, next] = [Action::Logs, Action::NextTrouble]
                .map(|action| (keys.name(action), action.label()));
            text::hints(theme, [scroll, logs, next, back])
        }
        Mode::Page(Page::Affinity, _) => text::hints(
            theme,
            [
                scroll,
                (keys.name(Action::NextTrouble), Action::NextTrouble.label()),
                back,
            ],
        ),
        Mode::Page(Page::Causes(_), _) => super::causes::hints(app),
        Mode::Page(..) => text::hints(theme, [scroll, back]),
        Mode::Proposing(..) => text::hints(theme, [("esc", "cancel")]),
        Mode::Grid => {
            let mut useful = useful(app);
            useful.retain(|action| keys.names(*action).next().is_some());
            let first = |most: usize| {
                let shown = useful[..most].iter().chain(&[Action::Help]);
                text::hints(
                    theme,
                    shown.map(|action| (keys.name(*action), label(app, *action))),
                )
            };
            text::fitting((0..=useful.len()).rev().map(first), width)
        }
        _ => StyledLine::default(),
    };
    text::put([line], area, buffer);
}

fn label(app: &App, action: Action) -> &'static str {
    let braked = app
        .survey()
        .is_some_and(|survey| survey.record.brake.is_some());
    match action {
        Action::Table if app.table.is_some() => "grid",
        Action::Pause if braked => "resume",
        Action::Promote if app.workload.is_some() => "place",
        Action::RollBackRelease if app.workload.is_some() => "undo",
        _ => action.label(),
    }
}

/// The most useful first, as a narrow footer loses the last.
fn useful(app: &App) -> Vec<Action> {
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
    let Some(survey) = app.survey() else {
        return vec![Open, Start, Filter, Details, Quit];
    };
    let failing = survey.count(State::Failing) > 0;
    let first: &[Action] = match survey.phase {
        _ if matches!(app.grid_view, GridView::Affinity(_)) => {
            &[Mark, MarkZone, Details, NextTrouble, Promote, Clear]
        }
        _ if app.table.is_some() && app.board.marks.is_empty() => {
            &[Sort, Reverse, Table, Mark, Filter, Details, Logs]
        }
        _ if app.place.read_only => &[
            NextTrouble,
            Details,
            Logs,
            Filter,
            Affinity,
            History,
            Color,
            Quit,
        ],
        _ if !app.board.marks.is_empty() => {
            &[Promote, RollBack, Hold, Move, Retry, Affinity, Clear, Copy]
        }
        _ if app.filter.is_on() => &[MarkMatches, Mark, Details, Filter, Clear],
        Phase::Halted => &[
            NextTrouble,
            Causes,
            Details,
            RollBackRelease,
            Logs,
            Retry,
            Pause,
        ],
        Phase::Paused => &[Pause, RollBackRelease, NextTrouble, Details],
        Phase::Complete | Phase::RolledBack | Phase::RollingBack => {
            &[Start, NextTrouble, Details, History, Filter]
        }
        _ if failing => &[NextTrouble, Details, Pause, RollBackRelease, Promote],
        _ => &[Mark, MarkZone, Filter, Affinity, Promote, RollBackRelease],
    };
    let rest = [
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
    ];
    let rest = rest
        .into_iter()
        .filter(|action| !first.contains(action) && !app.place.read_only);
    first.iter().copied().chain(rest).collect()
}
