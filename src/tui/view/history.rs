//! Who did what, the newest first.

use super::store::{self, image};
use crate::rollout::record::{Action, Event};
use crate::rollout::status::{Status, StoreHistory};
use crate::tui::app::App;
use crate::tui::text::{StyledLine, field, heading};
use crate::tui::theme::Colour;

fn line(app: &App, when: String, event: &Event) -> StyledLine {
    let colour = match event.action {
        Action::Halt => Colour::Bad,
        Action::Rollback | Action::Pause | Action::Repair => Colour::Warn,
        Action::Complete => Colour::Good,
        _ => Colour::Text,
    };
    let reason = event
        .reason
        .as_ref()
        .map(|reason| format!("{reason}; "))
        .unwrap_or_default();
    let by = app
        .theme
        .span(Colour::Soft, format!(" ({reason}{})", event.by));
    let what = event.clone().because(None).in_full();
    vec![
        app.theme.span(Colour::Soft, when),
        app.theme.span(colour, what),
        by,
    ]
    .into()
}

pub fn latest(app: &App, status: &Status, most: usize) -> Vec<StyledLine> {
    let events = status.record.history.iter().rev().take(most);
    events
        .map(|event| line(app, event.at.strftime("%a %H:%MZ  ").to_string(), event))
        .collect()
}

fn dated(app: &App, event: &Event) -> StyledLine {
    let when = event.at.strftime("%Y-%m-%d %H:%M:%SZ  ").to_string();
    line(app, when, event)
}

/// All that happened to the store under the cursor.
pub fn store_page(app: &App) -> Vec<StyledLine> {
    let (Some(rollout), Some(store)) = (app.open_rollout(), app.store()) else {
        return vec![app.theme.line(Colour::Soft, "No rollout is open.")];
    };
    let StoreHistory { events, gap } = StoreHistory::of(&rollout.stored, &store.name);
    let mut lines = vec![store::title(app)];
    lines.extend(events.into_iter().rev().map(|event| dated(app, event)));
    lines.extend(gap.map(|gap| field(&app.theme, "note", Colour::Warn, gap)));
    lines
}

pub fn page(app: &App) -> Vec<StyledLine> {
    let theme = &app.theme;
    let Some(status) = app.status() else {
        return vec![theme.line(Colour::Soft, "No rollout is open.")];
    };
    let record = &status.record;
    let events = record.history.iter().rev();
    let mut lines: Vec<_> = events.map(|event| dated(app, event)).collect();
    let rules = record.policy().describe();
    if !rules.is_empty() {
        lines.extend(heading(theme, "How this release runs"));
        lines.extend(rules.iter().map(|rule| theme.line(Colour::Text, rule)));
    }
    lines.extend(heading(theme, "Releases"));
    for release in record.releases() {
        let label = format!("release {}", release.number);
        let image = image(record, release.number);
        let words = format!("{image}, {}, started by {}", release.outcome, release.by);
        lines.push(field(theme, &label, Colour::Text, words));
    }
    lines
}
