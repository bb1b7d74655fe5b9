//! The part of a store's page that is fetched when it opens: its Events and its node's conditions.

use super::store;
use crate::port::inspect::{ClusterEvent, Condition};
use crate::tui::app::App;
use crate::tui::text::{StyledLine, heading};
use crate::tui::theme::Colour;

/// The store's page has room for this many, and the page of Events shows the rest.
const EVENTS_SHOWN: usize = 20;

pub fn lines(app: &App) -> Vec<StyledLine> {
    let Some(inspected) = &app.inspected else {
        return Vec::new();
    };
    let theme = &app.theme;
    let mut lines = heading(theme, "Events").to_vec();
    lines.extend(events(app, EVENTS_SHOWN));
    let Some(conditions) = inspected
        .found
        .as_ref()
        .and_then(|found| found.conditions.as_ref())
    else {
        return lines;
    };
    lines.extend(heading(theme, "Node conditions"));
    match conditions {
        Ok(all) => lines.extend(all.iter().map(|it| condition(app, it))),
        Err(cause) => lines.push(theme.line(Colour::Warn, cause.to_string())),
    }
    lines
}

pub fn events_page(app: &App) -> Vec<StyledLine> {
    let mut lines = vec![store::title(app)];
    lines.extend(events(app, usize::MAX));
    lines
}

fn events(app: &App, most: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let Some(found) = app.inspected.as_ref().and_then(|it| it.found.as_ref()) else {
        return vec![theme.line(Colour::Soft, "Loading…")];
    };
    let mut lines = Vec::new();
    lines.extend(found.events.iter().take(most).map(|it| event(app, it)));
    for gap in &found.gaps {
        lines.push(theme.line(Colour::Warn, format!("Some are missing: {gap}")));
    }
    if found.events.is_empty() && found.gaps.is_empty() {
        lines.push(theme.line(
            Colour::Soft,
            "None. A cluster usually keeps them for an hour.",
        ));
    }
    lines
}

fn event(app: &App, event: &ClusterEvent) -> StyledLine {
    let theme = &app.theme;
    let times = if event.count > 1 {
        format!(" ({} times)", event.count)
    } else {
        String::new()
    };
    StyledLine::from(vec![
        theme.span(
            Colour::Soft,
            format!("{:>4} ago  ", app.clock.age(event.at)),
        ),
        theme.span(Colour::Soft, format!("{} ", event.about.kind)),
        theme.bold(
            if event.warning {
                Colour::Warn
            } else {
                Colour::Text
            },
            &event.reason,
        ),
        theme.span(
            Colour::Text,
            format!("{times}: {}", event.message.trim_end()),
        ),
    ])
}

fn condition(app: &App, condition: &Condition) -> StyledLine {
    let theme = &app.theme;
    let well = condition.is_well();
    let age = condition
        .since
        .map(|since| format!(" for {}", app.clock.age(since)))
        .unwrap_or_default();
    let message = if well || condition.message.is_empty() {
        String::new()
    } else {
        format!(": {}", condition.message)
    };
    StyledLine::from(vec![
        theme.span(Colour::Soft, format!("{:<18} ", condition.kind)),
        theme.span(
            if well { Colour::Text } else { Colour::Warn },
            format!("{}{age}{message}", condition.status),
        ),
    ])
}
