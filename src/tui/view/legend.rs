//! What the shapes and colours mean, and how many there are of each shape.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cell_kind::CellKind;
use super::cells::release_colour;
use super::store::image;
use crate::rollout::status::Status;
use crate::tui::app::{App, Colouring, GridView};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let status = app.status();
    let mut counts: BTreeMap<CellKind, usize> = BTreeMap::new();
    for item in &app.board.items {
        *counts.entry(CellKind::of(app, status, item)).or_default() += 1;
    }
    let without = |left_out: &[CellKind]| {
        let shown = counts.iter().filter(|(kind, _)| !left_out.contains(kind));
        text::joined(shown.map(|(kind, count)| shape(app, *kind, *count)), "  ")
    };
    let choices = [
        without(&[]),
        without(&[CellKind::Waiting]),
        without(&[CellKind::Waiting, CellKind::Next]),
    ];
    let mut colours = status
        .map(|status| colours(app, status))
        .unwrap_or_default();
    let width = usize::from(area.width);
    let shapes = text::fitting(choices, width.saturating_sub(colours.width() + 2));
    // Trouble matters more than the key to the colours, unless the operator has just chosen them.
    let is_crowded = shapes.width() + colours.width() + 2 > width;
    if is_crowded && app.colouring == Colouring::Wave {
        colours = StyledLine::default();
    }
    text::sides(shapes, colours, area, buffer);
}

fn shape(app: &App, kind: CellKind, count: usize) -> StyledLine {
    let theme = &app.theme;
    let look = kind.look();
    if kind == CellKind::Doubled {
        // Its glyph is a digit, which beside the count would read as one number.
        return theme.line(look.health, format!("{count} {}", look.name));
    }
    let is_bad = look.health == Colour::Bad;
    let is_by_health =
        app.colouring == Colouring::Health || app.status().is_none() || app.is_previewing();
    let glyph_colour = if is_by_health || is_bad || look.health == Colour::Warn {
        look.health
    } else {
        Colour::Text
    };
    let name_colour = if is_bad { Colour::Bad } else { Colour::Soft };
    StyledLine::from(vec![
        theme.span(glyph_colour, look.glyph.to_string()),
        theme.span(name_colour, format!(" {count} {}", look.name)),
    ])
}

fn colours(app: &App, status: &Status) -> StyledLine {
    let (label, samples) = match (&app.grid_view, app.colouring) {
        (GridView::Affinity(None), _) => ("working out the affinity preview…", Vec::new()),
        (GridView::Affinity(_), _) => ("affinity preview", Vec::new()),
        (_, Colouring::Wave) => ("waves", waves(status)),
        (_, Colouring::Zone) => ("by zone", Vec::new()),
        (_, Colouring::Health) => ("by health", Vec::new()),
        (_, Colouring::Version) => ("by version", newest_versions(status)),
    };
    let mut parts = vec![app.theme.line(Colour::Soft, label)];
    for (colour, name) in samples {
        parts.push(app.theme.bold(colour, name).into());
    }
    text::joined(parts, " ")
}

fn waves(status: &Status) -> Vec<(Colour, String)> {
    let record = &status.record;
    record
        .stages()
        .map(|wave| (Colour::wave(wave, record.last_stage), wave.to_string()))
        .collect()
}

fn newest_versions(status: &Status) -> Vec<(Colour, String)> {
    let running: BTreeSet<_> = status
        .stores
        .iter()
        .filter_map(|store| store.running)
        .collect();
    let sample = |number| {
        (
            release_colour(status, Some(number)),
            image(&status.record, number),
        )
    };
    running.into_iter().rev().take(3).map(sample).collect()
}
