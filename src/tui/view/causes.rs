//! The failures by reason, and what sets each group apart.

use crate::config::keys::Action;
use crate::fleet::text::some_of;
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

const NAMES_SHOWN: usize = 12;

pub fn page(app: &App, chosen: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut groups = app.causes();
    if groups.is_empty() {
        return vec![theme.line(Colour::Soft, "No store has failed.")];
    }
    // The chosen group comes first, so that the keys never act on one that is out of sight.
    let chosen = chosen % groups.len();
    groups.rotate_left(chosen);
    let indented = |colour, words: &str| {
        StyledLine::from(vec![
            theme.span(Colour::Text, "  "),
            theme.span(colour, words),
        ])
    };
    let mut lines = Vec::new();
    for (at, group) in groups.iter().enumerate() {
        let pointer = theme.bold(Colour::Accent, if at == 0 { "> " } else { "  " });
        lines.push(vec![pointer, theme.bold(Colour::Bad, group.to_string())].into());
        for finding in &group.findings {
            lines.push(indented(Colour::Warn, &finding.to_string()));
        }
        if group.findings.is_empty() {
            lines.push(indented(Colour::Soft, "no trait stands out beyond chance"));
        }
        lines.push(indented(Colour::Soft, &some_of(&group.stores, NAMES_SHOWN)));
        lines.push(StyledLine::default());
    }
    lines
}

pub fn hints(app: &App) -> StyledLine {
    let keys = [
        (Action::Mark, "mark these"),
        (Action::MarkMatches, "mark those waiting"),
        (Action::NextZone, "next group"),
    ];
    let keys = keys.map(|(action, does)| (app.config.keys.name(action), does));
    text::hints(&app.theme, keys.into_iter().chain([("esc", "back")]))
}
