//! What the shapes and colours mean, and how many there are of each shape.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::{Sort, version_ink};
use super::store::image;
use super::text::{self, Words};
use crate::tui::app::{App, Colouring, Lens};
use crate::tui::theme::Ink;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, survey, mut counts) = (&app.theme, app.survey(), BTreeMap::new());
    app.board
        .spots
        .iter()
        .for_each(|spot| *counts.entry(Sort::of(app, survey, spot)).or_insert(0) += 1);
    let by_health = app.colouring == Colouring::Health
        || survey.is_none()
        || matches!(app.lens, Lens::Affinity(_));
    let entry = |(sort, count): (&Sort, &usize)| {
        let (glyph, name, health) = sort.look();
        if *sort == Sort::Doubled {
            // Its glyph is a digit, which beside the count would read as one number.
            return theme.span(health, format!("{count} {name}")).into();
        }
        let ink = if by_health || health == Ink::Bad {
            health
        } else {
            Ink::Text
        };
        let words = if health == Ink::Bad {
            Ink::Bad
        } else {
            Ink::Soft
        };
        Words::from(vec![
            theme.span(ink, glyph.to_string()),
            theme.span(words, format!(" {count} {name}")),
        ])
    };
    let (colours, width) = (colours(app), usize::from(area.width));
    let shapes = |last: Sort| {
        text::joined(
            counts
                .range(..last)
                .chain(counts.range(Sort::Ready..))
                .map(entry),
            "  ",
        )
    };
    let choices = [Sort::Ready, Sort::Waiting, Sort::Next].map(shapes);
    // Trouble matters more than the key to the colours, unless the operator has just chosen them.
    let left = text::fitting(choices, width.saturating_sub(colours.width() + 2));
    let crowded = left.width() + colours.width() + 2 > width && app.colouring == Colouring::Wave;
    text::sides(
        left,
        if crowded { Words::default() } else { colours },
        area,
        buffer,
    );
}

fn colours(app: &App) -> Words {
    let (theme, Some(survey)) = (&app.theme, app.survey()) else {
        return Words::default();
    };
    let waves = survey.record.waves;
    let (label, keys): (_, Vec<_>) = match (&app.lens, app.colouring) {
        (Lens::Affinity(None), _) => ("working out the affinity preview…", Vec::new()),
        (Lens::Affinity(_), _) => ("affinity preview", Vec::new()),
        (_, Colouring::Wave) => (
            "waves",
            (1..=waves)
                .map(|wave| (Ink::wave(wave, waves), wave.to_string()))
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
                    version_ink(survey, Some(number)),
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
        .map(|(ink, key)| theme.bold(ink, key).into());
    text::joined(
        std::iter::once(theme.span(Ink::Soft, label).into()).chain(keys),
        " ",
    )
}
