//! The stores as rows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::cells::Sort;
use super::store::image;
use super::text::{self, Words};
use crate::tui::app::table::{Column, Table};
use crate::tui::app::{App, Mode, Spot};
use crate::tui::theme::Ink;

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
                    Ink::Accent,
                    fitted(
                        &format!("{name}{}", if reversed { '↑' } else { '↓' }),
                        width,
                    ),
                ),
                (false, _) => theme.bold(Ink::Soft, fitted(name, width)),
            },
        );
    let place = theme.span(
        Ink::Soft,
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
        let spot = &board.spots[*at];
        let marked = board.marks.contains(&spot.name) || range.contains(at);
        let cells = columns.map(|(column, _, width)| {
            let (ink, words) = cell(app, spot, column);
            theme.span(ink, fitted(&words, width))
        });
        let mark = theme.bold(Ink::Accent, if marked { "* " } else { "  " });
        text::put(
            [[mark].into_iter().chain(cells).collect::<Words>()],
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

fn cell(app: &App, spot: &Spot, column: Column) -> (Ink, String) {
    let survey = app.survey();
    let (glyph, state, ink) = Sort::of(app, survey, spot).look();
    match (
        column,
        survey.map(|survey| (&survey.record, &survey.stores[spot.source])),
    ) {
        (Column::Name, _) => (Ink::Text, spot.name.to_string()),
        (Column::Zone, _) => (Ink::Zone(spot.zone), app.board.zones[spot.zone].to_string()),
        (Column::State, _) => (ink, format!("{glyph} {state}")),
        (Column::Wave, Some((record, store))) => {
            (Ink::wave(store.wave, record.waves), store.wave.to_string())
        }
        (Column::Running, Some((record, store))) => (
            Ink::Text,
            store
                .running
                .map_or_else(|| "-".to_owned(), |number| image(record, number)),
        ),
        (Column::Reason, Some((_, store))) => (ink, store.reason.clone().unwrap_or_default()),
        (_, None) => (Ink::Soft, String::new()),
    }
}
