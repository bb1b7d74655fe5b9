//! The part of a store's page that is fetched when it opens: its Events and its node's conditions.

use super::text::{Words, heading};
use crate::port::inspect::{ClusterEvent, Condition};
use crate::tui::app::App;
use crate::tui::theme::Ink;

pub fn lines(app: &App) -> Vec<Words> {
    let (theme, Some(inspected)) = (&app.theme, &app.inspected) else {
        return Vec::new();
    };
    let said = |ink, words: &str| Words::from(theme.span(ink, words));
    let Some(found) = &inspected.found else {
        return heading(theme, "Events")
            .into_iter()
            .chain([said(Ink::Soft, "Loading…")])
            .collect();
    };
    let mut lines = Vec::from(heading(theme, "Events"));
    lines.extend(found.events.iter().map(|it| event(app, it)));
    lines.extend(
        found
            .gaps
            .iter()
            .map(|gap| said(Ink::Warn, &format!("Some are missing: {gap}"))),
    );
    if found.events.is_empty() && found.gaps.is_empty() {
        lines.push(said(
            Ink::Soft,
            "None. A cluster usually keeps them for an hour.",
        ));
    }
    lines.extend(heading(theme, "Node conditions"));
    match &found.conditions {
        Ok(all) => lines.extend(all.iter().map(|it| condition(app, it))),
        Err(cause) => lines.push(said(Ink::Warn, &cause.to_string())),
    }
    lines
}

fn event(app: &App, event: &ClusterEvent) -> Words {
    let (theme, times) = (
        &app.theme,
        if event.count > 1 {
            format!(" ({} times)", event.count)
        } else {
            String::new()
        },
    );
    Words::from(vec![
        theme.span(Ink::Soft, format!("{:>4} ago  ", app.clock.age(event.at))),
        theme.span(Ink::Soft, format!("{} ", event.about.kind)),
        theme.bold(
            if event.warning { Ink::Warn } else { Ink::Text },
            &event.reason,
        ),
        theme.span(Ink::Text, format!("{times}: {}", event.message.trim_end())),
    ])
}

fn condition(app: &App, condition: &Condition) -> Words {
    let (theme, well) = (&app.theme, condition.is_well());
    let age = condition
        .since
        .map(|since| format!(" for {}", app.clock.age(since)))
        .unwrap_or_default();
    let message = if well || condition.message.is_empty() {
        String::new()
    } else {
        format!(": {}", condition.message)
    };
    Words::from(vec![
        theme.span(Ink::Soft, format!("{:<18} ", condition.kind)),
        theme.span(
            if well { Ink::Text } else { Ink::Warn },
            format!("{}{age}{message}", condition.status),
        ),
    ])
}
