//! What the shapes and colours mean, and how many there are of each shape.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::{CellKind, version_colour};
use super::store::image;
use super::text::{self, StyledLine};
use crate::tui::app::{App, Colouring, GridView};
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, survey, mut counts) = (&app.theme, app.survey(), BTreeMap::new());
    app.board
        .items
        .iter()
        .for_each(|item| *counts.entry(CellKind::of(app, survey, item)).or_insert(0) += 1);
    let by_health = app.colouring == Colouring::Health
        || survey.is_none()
        || matches!(app.grid_view, GridView::Affinity(_));
    let entry = |(sort, count): (&CellKind, &usize)| {
        let (glyph, name, health) = sort.look();
        if *sort == CellKind::Doubled {
            // Its glyph is a digit, which beside the count would read as one number.
            return theme.span(health, format!("{count} {name}")).into();
        }
        let colour = if by_health || health == Colour::Bad {
            health
        } else {
            Colour::Text
        };
        let words = if health == Colour::Bad {
            Colour::Bad
        } else {
            Colour::Soft
        };
        StyledLine::from(vec![
            theme.span(colour, glyph.to_string()),
            theme.span(words, format!(" {count} {name}")),
        ])
    };
    let (colours, width) = (colours(app), usize::from(area.width));
    let shapes = |last: CellKind| {
        text::joined(
            counts
                .range(..last)
                .chain(counts.range(CellKind::Ready..))
                .map(entry),
            "  ",
        )
    };
    let choices = [CellKind::Ready, CellKind::Waiting, CellKind::Next].map(shapes);
    // Trouble matters more than the key to the colours, unless the operator has just chosen them.
    let left = text::fitting(choices, width.saturating_sub(colours.width() + 2));
    let crowded = left.width() + colours.width() + 2 > width && app.colouring == Colouring::Wave;
    text::sides(
        left,
        if crowded {
            StyledLine::default()
        } else {
            colours
        },
        area,
        buffer,
    );
}

fn colours(app: &App) -> StyledLine {
    let (theme, Some(survey)) = (&app.theme, app.survey()) else {
        return StyledLine::default();
    };
    let waves = survey.record.waves;
    let (label, keys): (_, Vec<_>) = match (&app.grid_view, app.colouring) {
        (GridView::Affinity(None), _) => ("working out the affinity preview…", Vec::new()),
        (GridView::Affinity(_), _) => ("affinity preview", Vec::new()),
        (_, Colouring::Wave) => (
            "waves",
            (1..=waves)
                .map(|wave| (Colour::wave(wave, waves), wave.to_string()))
                .collect(),
        ),
        (_, Colouring::Zone) => ("by zone", Vec::new()),
        (_, Colouring::Health) => ("by health", Vec::new()),
        (_, Colouring::Version) => {
            let running: BTreeSet<_> = survey
                .stores
                .iter()
                .filter_map(|store| store.running)
                .collect();
            let key = |number: u32| {
                (
                    version_colour(survey, Some(number)),
                    image(&survey.record, number),
                )
            };
            (
                "by version",
                running.into_iter().rev().take(3).map(key).collect(),
            )
        }
    };
    let keys = keys
        .into_iter()
        .map(|(colour, key)| theme.bold(colour, key).into());
    text::joined(
        std::iter::once(theme.span(Colour::Soft, label).into()).chain(keys),
        " ",
    )
}
