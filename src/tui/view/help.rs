//! The keys, as they are bound, and the shapes.

use super::cells::Sort;
use super::text::{self, Words, heading};
use crate::config::keys::GROUPS;
use crate::tui::app::App;
use crate::tui::theme::Ink;

const COLUMN: usize = 72;

pub fn lines(app: &App, width: u16) -> Vec<Words> {
    let theme = &app.theme;
    let entry = |keys: &str, help: &str| {
        Words::from(vec![
            theme.bold(Ink::Text, format!("{keys:<11} ")),
            theme.span(Ink::Soft, help),
        ])
    };
    let mut sections: Vec<Vec<Words>> = Vec::new();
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
    let shape = |sort: &Sort| {
        let (glyph, name, ink) = sort.look();
        Words::from(vec![
            theme.span(ink, glyph.to_string()),
            theme.span(Ink::Soft, format!(" {name:<12}")),
        ])
    };
    let shapes = Sort::OF_STORES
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
