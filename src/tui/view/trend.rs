//! The release over time: a chart, the rate, the time left and the latest changes.

use jiff::{SignedDuration, Timestamp};

use super::text::{self, StyledLine, heading};
use crate::fleet::text::{age, count};
use crate::rollout::State;
use crate::tui::app::App;
use crate::tui::app::trend::Point;
use crate::tui::theme::Colour;

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const GUTTER: usize = 13;

/// Such as `42 a minute; about 3m left for 120 stores`.
pub fn pace(app: &App) -> Option<String> {
    let pace = app.trend.pace(
        app.survey().filter(|_| app.snapshot.check_live().is_ok())?,
        app.clock.now(),
    )?;
    // Asking for the age has the line drawn again as time passes, so that a stall shows.
    app.clock.age(pace.since);
    let left = SignedDuration::from_secs((pace.busy as f64 * 60.0 / pace.per_minute).ceil() as i64);
    let digits = usize::from(pace.per_minute < 10.0);
    Some(format!(
        "{:.digits$} a minute; about {} left for {}",
        pace.per_minute,
        age(left),
        count(pace.busy, "store")
    ))
}

/// Each series has its own scale, or one failure among a thousand would not show.
pub fn chart(app: &App, width: usize, updated_rows: usize, failing_rows: usize) -> Vec<StyledLine> {
    let (theme, trend, columns) = (&app.theme, &app.trend, width.saturating_sub(GUTTER).max(1));
    let Some((first, last)) = trend
        .points
        .first()
        .zip(trend.points.last())
        .filter(|_| trend.points.len() > 1)
    else {
        return vec![theme.span(Colour::Soft, "No store has changed yet.").into()];
    };
    let span = last.at.duration_since(first.at);
    let moment = |column: usize| {
        first
            .at
            .checked_add(span * column as i32 / columns as i32)
            .unwrap_or(last.at)
    };
    let samples: Vec<_> = (1..=columns)
        .map(|column| trend.at(moment(column)))
        .collect();
    let mut lines = Vec::new();
    let mut series = |name: &str, colour, rows: usize, value: fn(&Point) -> usize| {
        let peak = samples.iter().map(value).max().unwrap_or(0).max(1);
        for row in (0..rows).rev() {
            let bar = |point| {
                BARS[(value(point) * rows * 8)
                    .div_ceil(peak)
                    .saturating_sub(row * 8)
                    .min(8)]
            };
            let label = if row + 1 == rows {
                format!("{name} {}", value(last))
            } else {
                String::new()
            };
            let label = theme.span(
                if value(last) > 0 {
                    colour
                } else {
                    Colour::Soft
                },
                format!("{label:<0$}", GUTTER - 1),
            );
            let bars = theme.span(colour, samples.iter().map(bar).collect::<String>());
            lines.push(StyledLine::from(vec![
                label,
                theme.span(Colour::Faint, "│"),
                bars,
            ]));
        }
    };
    series("updated", Colour::Good, updated_rows, |point| point.updated);
    series("failing", Colour::Bad, failing_rows, |point| point.failing);
    let form = if span < SignedDuration::from_hours(12) {
        "%H:%M:%SZ"
    } else {
        "%a %H:%MZ"
    };
    let [from, to] = [first.at, last.at].map(|at: Timestamp| at.strftime(form).to_string());
    let room = columns.saturating_sub(from.len());
    lines.push(
        theme
            .span(Colour::Soft, format!("{:GUTTER$}{from}{to:>room$}", ""))
            .into(),
    );
    lines
}

pub fn feed(app: &App, most: usize) -> Vec<StyledLine> {
    let (theme, mut lines) = (&app.theme, Vec::new());
    for change in app.trend.feed.iter().take(most) {
        let colour = match change.state {
            State::Failing => Colour::Bad,
            State::Updated => Colour::Good,
            state if state.is_trouble() => Colour::Warn,
            _ => Colour::Soft,
        };
        let reason = change
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        lines.push(StyledLine::from(vec![
            theme.span(Colour::Soft, change.at.strftime("%H:%M:%SZ  ").to_string()),
            theme.span(Colour::Text, format!("{}  ", change.store)),
            theme.span(colour, format!("{}{reason}", change.state)),
        ]));
    }
    lines
}

pub fn page(app: &App, width: usize, height: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    if app.survey().is_none() {
        return vec![theme.span(Colour::Soft, "No rollout is open.").into()];
    }
    let mut lines = chart(
        app,
        width,
        (height / 4).clamp(1, 12),
        (height / 10).clamp(1, 4),
    );
    let braked = app
        .survey()
        .is_some_and(|survey| survey.record.brake.is_some());
    let why_none = if braked {
        "no more stores are admitted"
    } else {
        "no store has finished in work that is under way"
    };
    let pace = pace(app).unwrap_or_else(|| format!("none: {why_none}"));
    lines.push(text::field(theme, "rate", Colour::Text, pace));
    lines.extend(
        heading(theme, "Latest changes")
            .into_iter()
            .filter(|_| !app.trend.feed.is_empty()),
    );
    lines.extend(feed(app, usize::MAX));
    lines
}
