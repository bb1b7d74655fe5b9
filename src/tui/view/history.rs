//! Who did what, the newest first.

use super::store::image;
use super::text::{StyledLine, field, heading};
use crate::rollout::Survey;
use crate::rollout::history::{Action, Event};
use crate::tui::app::App;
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
    vec![
        app.theme.span(Colour::Soft, when),
        app.theme.span(colour, &event.text),
        by,
    ]
    .into()
}

pub fn latest(app: &App, survey: &Survey, most: usize) -> Vec<StyledLine> {
    let events = survey.record.history.iter().rev().take(most);
    events
        .map(|event| line(app, event.at.strftime("%a %H:%MZ  ").to_string(), event))
        .collect()
}

pub fn page(app: &App) -> Vec<StyledLine> {
    let (theme, Some(survey)) = (&app.theme, app.survey()) else {
        return vec![app.theme.span(Colour::Soft, "No rollout is open.").into()];
    };
    let (record, events) = (&survey.record, survey.record.history.iter().rev());
    let mut lines: Vec<_> = events
        .map(|event| {
            line(
                app,
                event.at.strftime("%Y-%m-%d %H:%M:%SZ  ").to_string(),
                event,
            )
        })
        .collect();
    let rules = record.policy().describe();
    lines.extend(
        heading(theme, "How this release runs")
            .into_iter()
            .filter(|_| !rules.is_empty()),
    );
    lines.extend(
        rules
            .iter()
            .map(|rule| theme.span(Colour::Text, rule).into()),
    );
    lines.extend(heading(theme, "Releases"));
    lines.extend(record.releases().map(|release| {
        let words = format!(
            "{}, {}, started by {}",
            image(record, release.number),
            release.outcome,
            release.by
        );
        field(
            theme,
            &format!("release {}", release.number),
            Colour::Text,
            words,
        )
    }));
    lines
}
