//! What the shapes and colours mean, and how many there are of each shape.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cell_kind::CellKind;
use super::cells::release_colour;
use super::store::image;
use crate::rollout::Survey;
use crate::tui::app::{App, Colouring, GridView};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let survey = app.survey();
    let mut counts: BTreeMap<CellKind, usize> = BTreeMap::new();
    for item in &app.board.items {
        *counts.entry(CellKind::of(app, survey, item)).or_default() += 1;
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
    let mut colours = survey
        .map(|survey| colours(app, survey))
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
        app.colouring == Colouring::Health || app.survey().is_none() || app.is_previewing();
    let glyph_colour = if is_by_health || is_bad {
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

fn colours(app: &App, survey: &Survey) -> StyledLine {
    let (label, samples) = match (&app.grid_view, app.colouring) {
        (GridView::Affinity(None), _) => ("working out the affinity preview…", Vec::new()),
        (GridView::Affinity(_), _) => ("affinity preview", Vec::new()),
        (_, Colouring::Wave) => ("waves", waves(survey)),
        (_, Colouring::Zone) => ("by zone", Vec::new()),
        (_, Colouring::Health) => ("by health", Vec::new()),
        (_, Colouring::Version) => ("by version", newest_versions(survey)),
    };
    let mut parts = vec![app.theme.line(Colour::Soft, label)];
    for (colour, name) in samples {
        parts.push(app.theme.bold(colour, name).into());
    }
    text::joined(parts, " ")
}

fn waves(survey: &Survey) -> Vec<(Colour, String)> {
    let waves = survey.record.waves;
    (1..=waves)
        .map(|wave| (Colour::wave(wave, waves), wave.to_string()))
        .collect()
}

fn newest_versions(survey: &Survey) -> Vec<(Colour, String)> {
    let running: BTreeSet<_> = survey
        .stores
        .iter()
        .filter_map(|store| store.running)
        .collect();
    let sample = |number| {
        (
            release_colour(survey, Some(number)),
            image(&survey.record, number),
        )
    };
    running.into_iter().rev().take(3).map(sample).collect()
}
