//! The keys, as they are bound, and the shapes.

use super::cells::CellKind;
use super::text::{self, StyledLine, heading};
use crate::config::keys::GROUPS;
use crate::tui::app::App;
use crate::tui::theme::Colour;

const COLUMN: usize = 72;

pub fn lines(app: &App, width: u16) -> Vec<StyledLine> {
    let theme = &app.theme;
    let entry = |keys: &str, help: &str| {
        StyledLine::from(vec![
            theme.bold(Colour::Text, format!("{keys:<11} ")),
            theme.span(Colour::Soft, help),
        ])
    };
    let mut sections: Vec<Vec<StyledLine>> = Vec::new();
    for (title, bindings) in GROUPS {
        let bound = bindings.iter().map(|binding| {
            entry(
                &app.config
                    .keys
                    .names(binding.action)
                    .collect::<Vec<_>>()
                    .join(" "),
                binding.help,
            )
        });
        sections.push(heading(theme, title).into_iter().chain(bound).collect());
    }
    let always = [
        entry(
            "ctrl-c",
            "quit; ctrl-z suspends, and ctrl-l draws the screen afresh",
        ),
        entry(
            "click",
            "go to a store; again, or on a zone's name, to mark",
        ),
    ];
    sections.push(heading(theme, "Always").into_iter().chain(always).collect());
    let shape = |sort: &CellKind| {
        let (glyph, name, colour) = sort.look();
        StyledLine::from(vec![
            theme.span(colour, glyph.to_string()),
            theme.span(Colour::Soft, format!(" {name:<12}")),
        ])
    };
    let shapes = CellKind::OF_STORES
        .chunks(4)
        .map(|row| text::joined(row.iter().map(shape), " "));
    sections.push(heading(theme, "Shapes").into_iter().chain(shapes).collect());

    let (left, right) = sections.split_at(if usize::from(width) >= 2 * COLUMN + 4 {
        3
    } else {
        sections.len()
    });
    let mut lines = left.concat();
    for (line, beside) in lines.iter_mut().zip(right.concat()) {
        line.push_span(" ".repeat(COLUMN.saturating_sub(line.width())));
        line.extend(beside.spans);
    }
    lines.split_off(1)
}
