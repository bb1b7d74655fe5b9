//! The stores as rows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::cells::CellKind;
use super::store::image;
use super::text::{self, StyledLine};
use crate::tui::app::table::{Column, Table};
use crate::tui::app::{App, Item, Mode};
use crate::tui::theme::Colour;

pub fn draw(app: &App, table: &Table, area: Rect, buffer: &mut Buffer) {
    let (theme, board, rows) = (&app.theme, &app.board, app.rows(table));
    let (room, width) = (
        usize::from(area.height.saturating_sub(1)),
        usize::from(area.width),
    );
    let here = rows.iter().position(|at| *at == board.cursor).unwrap_or(0);
    let top = table
        .top
        .get()
        .min(rows.len().saturating_sub(room))
        .min(here)
        .max((here + 1).saturating_sub(room));
    table.top.set(top);
    let columns = Column::ALL.map(|column| match column {
        Column::Name => (
            column,
            "store",
            board.shape.longest_name.min(width / 3).max(6),
        ),
        Column::Zone => (
            column,
            "zone",
            board.shape.longest_label.min(width / 6).max(5),
        ),
        Column::Wave => (column, "wave", 5),
        Column::State => (column, "state", 13),
        Column::Running => (column, "running", (width / 7).max(8)),
        Column::Reason => (column, "reason", 0),
    });
    let fitted = |words: &str, width: usize| match width {
        0 => words.to_owned(),
        _ => format!("{:<width$}  ", text::tail(words, width)),
    };
    let head =
        columns.map(
            |(column, name, width)| match (column == table.column, table.reversed) {
                (true, reversed) => theme.bold(
                    Colour::Accent,
                    fitted(
                        &format!("{name}{}", if reversed { '↑' } else { '↓' }),
                        width,
                    ),
                ),
                (false, _) => theme.bold(Colour::Soft, fitted(name, width)),
            },
        );
    let place = theme.span(
        Colour::Soft,
        format!("{}/{}", (here + 1).min(rows.len()), rows.len()),
    );
    let head = ["  ".into()].into_iter().chain(head).collect();
    text::sides(
        head,
        place.into(),
        Rect {
            height: area.height.min(1),
            ..area
        },
        buffer,
    );
    let range = if let Mode::Range(anchor) = &app.mode {
        app.range_from(anchor)
    } else {
        Vec::new()
    };
    for (at, row) in rows.iter().skip(top).zip(area.rows().skip(1)) {
        let item = &board.items[*at];
        let marked = board.marks.contains(&item.name) || range.contains(at);
        let cells = columns.map(|(column, _, width)| {
            let (colour, words) = cell(app, item, column);
            theme.span(colour, fitted(&words, width))
        });
        let mark = theme.bold(Colour::Accent, if marked { "* " } else { "  " });
        text::put(
            [[mark].into_iter().chain(cells).collect::<StyledLine>()],
            row,
            buffer,
        );
        buffer.set_style(
            row,
            if marked {
                theme.mark()
            } else {
                Default::default()
            },
        );
        if *at == board.cursor {
            buffer.set_style(
                Rect {
                    width: row.width.min(columns[0].2 as u16 + 3),
                    ..row
                },
                Modifier::REVERSED,
            );
        }
    }
}

fn cell(app: &App, item: &Item, column: Column) -> (Colour, String) {
    let survey = app.survey();
    let (glyph, state, colour) = CellKind::of(app, survey, item).look();
    match (
        column,
        survey.map(|survey| (&survey.record, &survey.stores[item.source])),
    ) {
        (Column::Name, _) => (Colour::Text, item.name.to_string()),
        (Column::Zone, _) => (
            Colour::Zone(item.zone),
            app.board.zones[item.zone].to_string(),
        ),
        (Column::State, _) => (colour, format!("{glyph} {state}")),
        (Column::Wave, Some((record, store))) => (
            Colour::wave(store.wave, record.waves),
            store.wave.to_string(),
        ),
        (Column::Running, Some((record, store))) => (
            Colour::Text,
            store
                .running
                .map_or_else(|| "-".to_owned(), |number| image(record, number)),
        ),
        (Column::Reason, Some((_, store))) => (colour, store.reason.clone().unwrap_or_default()),
        (_, None) => (Colour::Soft, String::new()),
    }
}
