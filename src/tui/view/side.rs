//! The side panel of a wide terminal.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cell_kind::CellKind;
use super::{affinity, frame, history, palette, stages, store, store_page, trend};
use crate::rollout::engine::State;
use crate::rollout::status::Status;
use crate::tui::app::{App, Scroll};
use crate::tui::areas::cut_top;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

/// The store's box has a fixed height, so that the boxes below do not jump as the cursor moves.
const STORE_LINES: u16 = 7;
const CHART_LINES: u16 = 5;
const ROOM_FOR_A_TREND: u16 = 22;
const ALL_THE_REST: u16 = u16::MAX;

pub fn draw(app: &App, mut area: Rect, buffer: &mut Buffer) {
    if area.is_empty() {
        return;
    }
    if app.is_previewing() {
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
    let width = usize::from(area.width - 4);
    let height = area.height;
    let mut add_box = |title: &str, lines: Vec<StyledLine>, rows: u16| {
        if area.height >= 3 {
            let outside = cut_top(&mut area, rows.saturating_add(2));
            let inside = frame::border(app, title, Colour::Faint, outside, buffer);
            text::put(lines, inside, buffer);
        }
    };
    let Some(status) = app.status() else {
        return add_box(
            "Node",
            text::wrap(store_page::lines(app), width),
            ALL_THE_REST,
        );
    };

    let mut stages = stage_meters(app, status, width);
    let stage_rows = stages.len().min(usize::from(height / 4));
    // Where they do not all fit, the last one shown is the next to be promoted.
    let first = status
        .record
        .stage
        .0
        .saturating_sub(stage_rows.saturating_sub(1));
    stages.drain(..first.min(stages.len() - stage_rows));
    add_box("Stages", stages, stage_rows as u16);
    add_box("Store", text::wrap(store::brief(app), width), STORE_LINES);

    let mut rows_left = height.saturating_sub(stage_rows as u16 + STORE_LINES + 4);
    let shows_trend = rows_left >= ROOM_FOR_A_TREND;
    if shows_trend {
        add_box("Over time", trend::chart(app, width, 3, 1), CHART_LINES);
        rows_left -= CHART_LINES + 2;
    }
    let lists = if shows_trend { 3 } else { 2 };
    let rows = (rows_left / lists).saturating_sub(2).max(3);
    add_box("Trouble", trouble(app, status, rows.into()), rows);
    if shows_trend {
        add_box("Latest changes", trend::feed(app, rows.into()), rows);
    }
    add_box(
        "History",
        history::latest(app, status, height.into()),
        ALL_THE_REST,
    );
}

fn stage_meters(app: &App, status: &Status, width: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let digits = status.stores.len().to_string().len();
    let mut lines = Vec::new();
    for tally in status.tallies() {
        let (colour, sign) = stages::sign(app, status, &tally);
        let mut line = StyledLine::from(theme.bold(colour, format!("{sign} {:<3}", tally.stage)));
        let figures = format!(" {:>digits$}/{:<digits$}", tally.updated, tally.stores);
        let room = width.saturating_sub(line.width() + figures.len());
        let wave_colour = palette::wave(app, tally.stage);
        line.extend(text::meter(
            theme,
            wave_colour,
            tally.updated,
            tally.stores,
            room,
        ));
        line.push_span(theme.span(Colour::Soft, figures));
        lines.push(line);
    }
    lines
}

fn trouble(app: &App, status: &Status, rows: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut stores: Vec<_> = status
        .stores
        .iter()
        .filter(|store| store.state.is_trouble())
        .collect();
    if stores.is_empty() {
        return vec![theme.line(Colour::Soft, "No store is in trouble.")];
    }
    stores.sort_by_key(|store| (store.state != State::Failing, store.state));
    let shown = if stores.len() > rows { rows - 1 } else { rows };
    let mut lines = Vec::new();
    for store in stores.iter().take(shown) {
        let (colour, words) = store::condition(app, store, &[]);
        let glyph = CellKind::of_store(status, store).look().glyph;
        lines.push(StyledLine::from(vec![
            theme.span(colour, format!("{glyph} ")),
            theme.span(Colour::Text, format!("{}  ", store.name)),
            theme.span(colour, words),
        ]));
    }
    if stores.len() > shown {
        lines.push(theme.line(Colour::Soft, format!("and {} more", stores.len() - shown)));
    }
    lines
}
