//! The failures by reason, and what sets each group apart.

use super::text::{self, Words};
use crate::config::keys::Action;
use crate::fleet::text::some_of;
use crate::tui::app::App;
use crate::tui::theme::Ink;

const NAMES_SHOWN: usize = 12;

pub fn page(app: &App, chosen: usize) -> Vec<Words> {
    let (theme, groups) = (&app.theme, app.causes());
    if groups.is_empty() {
        return vec![theme.span(Ink::Soft, "No store has failed.").into()];
    }
    let under =
        |ink, words: String| Words::from(vec![theme.span(Ink::Text, "  "), theme.span(ink, words)]);
    let mut lines = Vec::new();
    // The chosen group comes first, so that the keys never act on one that is out of sight.
    for (at, group) in groups
        .iter()
        .cycle()
        .skip(chosen % groups.len())
        .take(groups.len())
        .enumerate()
    {
        let pointer = theme.bold(Ink::Accent, if at == 0 { "> " } else { "  " });
        lines.push(vec![pointer, theme.bold(Ink::Bad, group.to_string())].into());
        lines.extend(
            group
                .findings
                .iter()
                .map(|finding| under(Ink::Warn, finding.to_string())),
        );
        if group.findings.is_empty() {
            lines.push(under(
                Ink::Soft,
                "no trait stands out beyond chance".to_owned(),
            ));
        }
        lines.extend([
            under(Ink::Soft, some_of(&group.stores, NAMES_SHOWN)),
            Words::default(),
        ]);
    }
    lines
}

pub fn hints(app: &App) -> Words {
    let keys = [
        (Action::Mark, "mark these"),
        (Action::MarkMatches, "mark those waiting"),
        (Action::NextZone, "next group"),
    ];
    let keys = keys.map(|(action, does)| (app.config.keys.name(action), does));
    text::hints(&app.theme, keys.into_iter().chain([("esc", "back")]))
}
