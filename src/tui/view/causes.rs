//! The failures by reason, and what sets each group apart.

use super::text::{self, StyledLine};
use crate::config::keys::Action;
use crate::fleet::text::some_of;
use crate::tui::app::App;
use crate::tui::theme::Colour;

const NAMES_SHOWN: usize = 12;

pub fn page(app: &App, chosen: usize) -> Vec<StyledLine> {
    let (theme, groups) = (&app.theme, app.causes());
    if groups.is_empty() {
        return vec![theme.span(Colour::Soft, "No store has failed.").into()];
    }
    let under = |colour, words: String| {
        StyledLine::from(vec![
            theme.span(Colour::Text, "  "),
            theme.span(colour, words),
        ])
    };
    let mut lines = Vec::new();
    // The chosen group comes first, so that the keys never act on one that is out of sight.
    for (at, group) in groups
        .iter()
        .cycle()
        .skip(chosen % groups.len())
        .take(groups.len())
        .enumerate()
    {
        let pointer = theme.bold(Colour::Accent, if at == 0 { "> " } else { "  " });
        lines.push(vec![pointer, theme.bold(Colour::Bad, group.to_string())].into());
        lines.extend(
            group
                .findings
                .iter()
                .map(|finding| under(Colour::Warn, finding.to_string())),
        );
        if group.findings.is_empty() {
            lines.push(under(
                Colour::Soft,
                "no trait stands out beyond chance".to_owned(),
            ));
        }
        lines.extend([
            under(Colour::Soft, some_of(&group.stores, NAMES_SHOWN)),
            StyledLine::default(),
        ]);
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
