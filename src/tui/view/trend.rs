//! The release over time: a chart, the rate, the time left and the latest changes.

use jiff::SignedDuration;

use crate::fleet::text::{age, count};
use crate::rollout::engine::State;
use crate::tui::app::App;
use crate::tui::app::trend::Point;
use crate::tui::text::{self, StyledLine, heading};
use crate::tui::theme::{Colour, Theme};

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const GUTTER: usize = 13;

/// Such as `42 a minute; about 3m left for 120 stores`.
pub fn rate(app: &App) -> Option<String> {
    app.snapshot.check_live().ok()?;
    let rate = app.trend.rate(app.status()?, app.clock.now())?;
    // Asking for the age has the line drawn again as time passes, so that a stall shows.
    app.clock.age(rate.since);
    let seconds_left = (rate.busy as f64 * 60.0 / rate.per_minute).ceil();
    let left = age(SignedDuration::from_secs(seconds_left as i64));
    let decimals = usize::from(rate.per_minute < 10.0);
    let stores = count(rate.busy, "store");
    Some(format!(
        "{:.decimals$} a minute; about {left} left for {stores}",
        rate.per_minute
    ))
}

/// Each series has its own scale, or one failure among a thousand would not show.
pub fn chart(app: &App, width: usize, updated_rows: usize, failing_rows: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let [first, .., last] = app.trend.points.as_slice() else {
        return vec![theme.line(Colour::Soft, "No store has changed yet.")];
    };
    let columns = width.saturating_sub(GUTTER).max(1);
    let span = last.at.duration_since(first.at);
    let sample = |column: usize| {
        let moment = first.at.checked_add(span * column as i32 / columns as i32);
        app.trend.at(moment.unwrap_or(last.at))
    };
    let samples: Vec<Point> = (1..=columns).map(sample).collect();
    let updated: Vec<_> = samples.iter().map(|point| point.updated).collect();
    let failing: Vec<_> = samples.iter().map(|point| point.failing).collect();
    let mut lines = series(theme, "updated", Colour::Good, &updated, updated_rows);
    lines.extend(series(
        theme,
        "failing",
        Colour::Bad,
        &failing,
        failing_rows,
    ));

    let format = if span < SignedDuration::from_hours(12) {
        "%H:%M:%SZ"
    } else {
        "%a %H:%MZ"
    };
    let from = first.at.strftime(format).to_string();
    let to = last.at.strftime(format).to_string();
    let room = columns.saturating_sub(from.len());
    lines.push(theme.line(Colour::Soft, format!("{:GUTTER$}{from}{to:>room$}", "")));
    lines
}

/// A bar for each value, labelled with the last one.
fn series(
    theme: &Theme,
    name: &str,
    colour: Colour,
    values: &[usize],
    rows: usize,
) -> Vec<StyledLine> {
    let peak = values.iter().copied().max().unwrap_or(0).max(1);
    let latest = values.last().copied().unwrap_or(0);
    let label_colour = if latest > 0 { colour } else { Colour::Soft };
    let mut lines = Vec::new();
    for row in (0..rows).rev() {
        let bar = |value: &usize| {
            let eighths = (value * rows * 8).div_ceil(peak);
            BARS[eighths.saturating_sub(row * 8).min(8)]
        };
        let is_top = row + 1 == rows;
        let label = if is_top {
            format!("{name} {latest}")
        } else {
            String::new()
        };
        lines.push(StyledLine::from(vec![
            theme.span(label_colour, format!("{label:<0$}", GUTTER - 1)),
            theme.span(Colour::Faint, "│"),
            theme.span(colour, values.iter().map(bar).collect::<String>()),
        ]));
    }
    lines
}

pub fn feed(app: &App, most: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut lines = Vec::new();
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
    if app.status().is_none() {
        return vec![theme.span(Colour::Soft, "No rollout is open.").into()];
    }
    let updated_rows = (height / 4).clamp(1, 12);
    let failing_rows = (height / 10).clamp(1, 4);
    let mut lines = chart(app, width, updated_rows, failing_rows);
    let why_none = if app.is_braked() {
        "no more stores are admitted"
    } else {
        "no store has finished in work that is under way"
    };
    let rate = rate(app).unwrap_or_else(|| format!("none: {why_none}"));
    lines.push(text::field(theme, "rate", Colour::Text, rate));
    if !app.trend.feed.is_empty() {
        lines.extend(heading(theme, "Latest changes"));
        lines.extend(feed(app, usize::MAX));
    }
    lines
}
