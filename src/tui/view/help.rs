//! The keys, as they are bound, and the shapes.

use super::cell_kind::CellKind;
use crate::config::keys::GROUPS;
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine, heading};
use crate::tui::theme::{Colour, Theme};

const COLUMN: usize = 76;

/// On a wide screen, the sections from this one on stand in a second column.
const SECOND_COLUMN_FROM: usize = 3;

pub fn lines(app: &App, width: u16) -> Vec<StyledLine> {
    let mut left = sections(app);
    let has_two_columns = usize::from(width) >= 2 * COLUMN + 4;
    let right = if has_two_columns {
        left.split_off(SECOND_COLUMN_FROM)
    } else {
        Vec::new()
    };
    let mut lines = left.concat();
    let right = right.concat();
    lines.resize(lines.len().max(right.len()), StyledLine::default());
    for (line, beside) in lines.iter_mut().zip(right) {
        line.push_span(" ".repeat(COLUMN.saturating_sub(line.width())));
        line.extend(beside.spans);
    }
    // The first heading needs no blank line above it.
    lines.remove(0);
    lines
}

fn sections(app: &App) -> Vec<Vec<StyledLine>> {
    let theme = &app.theme;
    let mut sections = Vec::new();
    for (title, bindings) in GROUPS {
        let mut section = heading(theme, title).to_vec();
        for binding in bindings.iter() {
            let keys: Vec<_> = app.config.keys.names(binding.action).collect();
            section.push(entry(theme, &keys.join(" "), binding.help));
        }
        sections.push(section);
    }

    let commands = app.config.commands.iter();
    let own: Vec<_> = commands
        .map(|(name, command)| entry(theme, &command.key().name, name))
        .collect();
    if !own.is_empty() {
        sections.push([heading(theme, "Your commands").to_vec(), own].concat());
    }

    let mut always = heading(theme, "Always").to_vec();
    for (keys, help) in [
        (
            "ctrl-c",
            "quit; ctrl-z suspends, and ctrl-l draws the screen afresh",
        ),
        (
            "click",
            "go to a store; again, or on a zone's name, to mark",
        ),
    ] {
        always.push(entry(theme, keys, help));
    }
    sections.push(always);

    let mut shapes = heading(theme, "Shapes").to_vec();
    for row in CellKind::OF_STORES.chunks(4) {
        shapes.push(text::joined(
            row.iter().map(|kind| shape(theme, *kind)),
            " ",
        ));
    }
    sections.push(shapes);
    sections
}

fn entry(theme: &Theme, keys: &str, help: &str) -> StyledLine {
    let keys = theme.bold(Colour::Text, format!("{keys:<11} "));
    vec![keys, theme.span(Colour::Soft, help)].into()
}

fn shape(theme: &Theme, kind: CellKind) -> StyledLine {
    let look = kind.look();
    let glyph = theme.span(look.health, look.glyph.to_string());
    vec![
        glyph,
        theme.span(Colour::Soft, format!(" {:<12}", look.name)),
    ]
    .into()
}
