//! The stores as rows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::cell_kind::CellKind;
use super::palette;
use super::store::image;
use crate::rollout::spec::Traits;
use crate::tui::app::table::{Column, Table};
use crate::tui::app::{App, Item, Mode};
use crate::tui::areas::cut_top;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

/// A column with its width. The last has none, and takes what is left.
type SizedColumn = (Column, Option<usize>);

pub fn draw(app: &App, table: &Table, mut area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let board = &app.board;
    let rows = app.rows(table);
    let here = rows.iter().position(|at| *at == board.cursor).unwrap_or(0);
    let traits = app.traits();
    let sized = |column: Column| {
        let width = column_width(app, &traits, &column, area.width.into());
        (column, width)
    };
    let columns: Vec<SizedColumn> = app.table_columns().into_iter().map(sized).collect();

    let place = format!("{}/{}", (here + 1).min(rows.len()), rows.len());
    let headings = headings(app, table, &columns);
    let has_room_for_place = headings.width() + place.len() < area.width.into();
    let place = theme.line(Colour::Soft, if has_room_for_place { &place } else { "" });
    text::sides(headings, place, cut_top(&mut area, 1), buffer);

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
        for (column, width) in &columns {
            let (colour, words) = cell(app, &traits, item, column);
            line.push_span(theme.span(colour, pad(&words, *width)));
        }
        text::put([line], row, buffer);
        if is_marked {
            buffer.set_style(row, theme.mark());
        }
        if *at == board.cursor {
            let name_width = columns[0].1.unwrap_or(0) as u16;
            let width = row.width.min(name_width + 3);
            buffer.set_style(Rect { width, ..row }, Modifier::REVERSED);
        }
    }
}

fn headings(app: &App, table: &Table, columns: &[SizedColumn]) -> StyledLine {
    let arrow = if table.reversed { '↑' } else { '↓' };
    let mut line = StyledLine::from("  ");
    for (column, width) in columns {
        let name = match column {
            Column::Name => "store",
            Column::Zone => "zone",
            Column::Wave => "wave",
            Column::State => "state",
            Column::Running => "running",
            Column::Trait(key) => key,
            Column::Reason => "reason",
        };
        let width = *width;
        if *column == table.column {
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

fn column_width(app: &App, traits: &Traits, column: &Column, table_width: usize) -> Option<usize> {
    let shape = &app.board.shape;
    match column {
        Column::Name => Some(shape.longest_name.min(table_width / 3).max(6)),
        Column::Zone => Some(shape.longest_label.min(table_width / 6).max(5)),
        Column::Wave => Some(5),
        Column::State => Some(13),
        Column::Running => Some((table_width / 7).max(8)),
        Column::Trait(key) => {
            let values = app
                .board
                .items
                .iter()
                .filter_map(|item| traits.value(&item.name, key));
            let widest = values.map(str::width).max().unwrap_or(0);
            // The heading needs room for its arrow.
            Some(widest.max(key.width() + 1).min(table_width / 5))
        }
        Column::Reason => None,
    }
}

fn pad(words: &str, width: Option<usize>) -> String {
    match width {
        Some(width) => text::padded(words, width) + "  ",
        None => words.to_owned(),
    }
}

fn cell(app: &App, traits: &Traits, item: &Item, column: &Column) -> (Colour, String) {
    let status = app.status();
    let look = CellKind::of(app, status, item).look();
    match (column, status) {
        (Column::Name, _) => (Colour::Text, item.name.to_string()),
        (Column::Zone, _) => (
            palette::zone_name(app, item.zone),
            app.board.zones[item.zone].to_string(),
        ),
        (Column::Trait(key), _) => {
            let value = traits.value(&item.name, key).unwrap_or("-");
            (Colour::Text, value.to_owned())
        }
        (Column::State, _) => (look.health, format!("{} {}", look.glyph, look.name)),
        (Column::Wave, Some(status)) => {
            let wave = status.stores[item.source].wave;
            (palette::wave(app, wave), wave.to_string())
        }
        (Column::Running, Some(status)) => match status.stores[item.source].running {
            Some(number) => (Colour::Text, image(&status.record, number)),
            None => (Colour::Text, "-".to_owned()),
        },
        (Column::Reason, Some(status)) => (look.health, status.stores[item.source].remarks()),
        (_, None) => (Colour::Soft, String::new()),
    }
}
