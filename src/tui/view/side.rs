//! The side panel of a wide terminal.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::CellKind;
use super::text::{self, StyledLine};
use super::{affinity, cut_top, frame, history, stages, store, trend};
use crate::rollout::{State, Survey};
use crate::tui::app::{App, GridView, Scroll};
use crate::tui::theme::Colour;

/// Fixed, so that the boxes below do not jump as the cursor moves.
const STORE_LINES: u16 = 7;
const ROOM_FOR_A_TREND: u16 = 22;

pub fn draw(app: &App, mut area: Rect, buffer: &mut Buffer) {
    if area.is_empty() {
        return;
    }
    if matches!(app.grid_view, GridView::Affinity(_)) {
        let lines = affinity::lines(app, area.height.into());
        return frame::page(
            app,
            "Affinity preview",
            lines,
            &Scroll::new(0),
            area,
            buffer,
        );
    }
    let (width, height) = (usize::from(area.width - 4), area.height);
    let mut panel = |title: &str, lines: Vec<StyledLine>, rows: u16| {
        if area.height >= 3 {
            let inside = frame::border(
                app,
                title,
                Colour::Faint,
                cut_top(&mut area, rows.saturating_add(2)),
                buffer,
            );
            text::put(lines, inside, buffer);
        }
    };
    let Some(survey) = app.survey() else {
        return panel("Node", text::wrap(store::page(app), width), u16::MAX);
    };
    let stages = stage_meters(app, survey, width);
    let rows = (stages.len() as u16).min(height / 4);
    let skipped = survey
        .record
        .stage
        .saturating_sub(usize::from(rows).saturating_sub(1))
        .min(stages.len() - usize::from(rows));
    panel("Stages", stages[skipped..].to_vec(), rows);
    panel("Store", text::wrap(store::brief(app), width), STORE_LINES);
    let mut left = height.saturating_sub(rows + STORE_LINES + 4);
    let roomy = left >= ROOM_FOR_A_TREND;
    if roomy {
        panel("Over time", trend::chart(app, width, 3, 1), 5);
        left -= 7;
    }
    let rows = (left / if roomy { 3 } else { 2 }).saturating_sub(2).max(3);
    panel("Trouble", trouble(app, survey, rows.into()), rows);
    if roomy {
        panel("Latest changes", trend::feed(app, rows.into()), rows);
    }
    panel(
        "History",
        history::latest(app, survey, height.into()),
        u16::MAX,
    );
}

fn stage_meters(app: &App, survey: &Survey, width: usize) -> Vec<StyledLine> {
    let (theme, digits) = (&app.theme, survey.stores.len().to_string().len());
    let meter = |tally| {
        let (colour, sign) = stages::sign(survey, &tally);
        let label = theme.bold(colour, format!("{sign} {:<3}", tally.stage));
        let figures = theme.span(
            Colour::Soft,
            format!(" {:>digits$}/{:<digits$}", tally.updated, tally.stores),
        );
        let room = width.saturating_sub(label.width() + figures.width());
        let meter = text::meter(
            theme,
            Colour::wave(tally.stage, survey.record.waves),
            tally.updated,
            tally.stores,
            room,
        );
        [label].into_iter().chain(meter).chain([figures]).collect()
    };
    survey.tallies().into_iter().map(meter).collect()
}

fn trouble(app: &App, survey: &Survey, rows: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut stores: Vec<_> = survey
        .stores
        .iter()
        .filter(|store| store.state.is_trouble())
        .collect();
    stores.sort_by_key(|store| (store.state != State::Failing, store.state));
    let shown = if stores.len() > rows { rows - 1 } else { rows };
    let mut lines = Vec::new();
    for store in stores.iter().take(shown) {
        let (colour, words) = store::condition(app, store, &[]);
        let glyph = theme.span(
            colour,
            format!("{} ", CellKind::of_store(survey, store).look().0),
        );
        lines.push(
            vec![
                glyph,
                theme.span(Colour::Text, format!("{}  ", store.name)),
                theme.span(colour, words),
            ]
            .into(),
        );
    }
    lines.extend((stores.len() > shown).then(|| {
        theme
            .span(Colour::Soft, format!("and {} more", stores.len() - shown))
            .into()
    }));
    lines.extend(
        stores
            .is_empty()
            .then(|| theme.span(Colour::Soft, "No store is in trouble.").into()),
    );
    lines
}
