//! The stores as rows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::cell_kind::CellKind;
use super::palette;
use super::store::image;
use crate::tui::app::table::{Column, Table};
use crate::tui::app::{App, Item, Mode};
use crate::tui::areas::cut_top;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, table: &Table, mut area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let board = &app.board;
    let rows = app.rows(table);
    let here = rows.iter().position(|at| *at == board.cursor).unwrap_or(0);
    let width = usize::from(area.width);

    let place = format!("{}/{}", (here + 1).min(rows.len()), rows.len());
    let place = theme.line(Colour::Soft, place);
    text::sides(
        headings(app, table, width),
        place,
        cut_top(&mut area, 1),
        buffer,
    );

    // The table scrolls no further than it takes to show the cursor.
    let room = usize::from(area.height);
    let lowest_top = rows.len().saturating_sub(room).min(here);
    let highest_top = (here + 1).saturating_sub(room);
    table
        .top
        .set(table.top.get().min(lowest_top).max(highest_top));

    let range = match &app.mode {
        Mode::Range(anchor) => app.range_from(anchor),
        _ => Vec::new(),
    };
    for (at, row) in rows.iter().skip(table.top.get()).zip(area.rows()) {
        let item = &board.items[*at];
        let is_marked = board.marks.contains(&item.name) || range.contains(at);
        let mark = if is_marked { "* " } else { "  " };
        let mut line = StyledLine::from(theme.bold(Colour::Accent, mark));
        for column in Column::ALL {
            let (colour, words) = cell(app, item, column);
            line.push_span(theme.span(colour, pad(&words, column_width(app, column, width))));
        }
        text::put([line], row, buffer);
        if is_marked {
            buffer.set_style(row, theme.mark());
        }
        if *at == board.cursor {
            let name_width = column_width(app, Column::Name, width).unwrap_or(0) as u16;
            let width = row.width.min(name_width + 3);
            buffer.set_style(Rect { width, ..row }, Modifier::REVERSED);
        }
    }
}

fn headings(app: &App, table: &Table, width: usize) -> StyledLine {
    let arrow = if table.reversed { '↑' } else { '↓' };
    let mut line = StyledLine::from("  ");
    for column in Column::ALL {
        let name = match column {
            Column::Name => "store",
            Column::Zone => "zone",
            Column::Wave => "wave",
            Column::State => "state",
            Column::Running => "running",
            Column::Reason => "reason",
        };
        let width = column_width(app, column, width);
        if column == table.column {
            line.push_span(
                app.theme
                    .bold(Colour::Accent, pad(&format!("{name}{arrow}"), width)),
            );
        } else {
            line.push_span(app.theme.bold(Colour::Soft, pad(name, width)));
        }
    }
    line
}

/// The last column has no width of its own, and takes what is left.
fn column_width(app: &App, column: Column, table_width: usize) -> Option<usize> {
    let shape = &app.board.shape;
    match column {
        Column::Name => Some(shape.longest_name.min(table_width / 3).max(6)),
        Column::Zone => Some(shape.longest_label.min(table_width / 6).max(5)),
        Column::Wave => Some(5),
        Column::State => Some(13),
        Column::Running => Some((table_width / 7).max(8)),
        Column::Reason => None,
    }
}

fn pad(words: &str, width: Option<usize>) -> String {
    match width {
        Some(width) => format!("{:<width$}  ", text::tail(words, width)),
        None => words.to_owned(),
    }
}

fn cell(app: &App, item: &Item, column: Column) -> (Colour, String) {
    let status = app.status();
    let look = CellKind::of(app, status, item).look();
    match (column, status) {
        (Column::Name, _) => (Colour::Text, item.name.to_string()),
        (Column::Zone, _) => (
            palette::zone_name(app, item.zone),
            app.board.zones[item.zone].to_string(),
        ),
        (Column::State, _) => (look.health, format!("{} {}", look.glyph, look.name)),
        (Column::Wave, Some(status)) => {
            let wave = status.stores[item.source].wave;
            (palette::wave(app, wave), wave.to_string())
        }
        (Column::Running, Some(status)) => match status.stores[item.source].running {
            Some(number) => (Colour::Text, image(&status.record, number)),
            None => (Colour::Text, "-".to_owned()),
        },
        (Column::Reason, Some(status)) => {
            let reason = status.stores[item.source].reason.clone();
            (look.health, reason.unwrap_or_default())
        }
        (_, None) => (Colour::Soft, String::new()),
    }
}
