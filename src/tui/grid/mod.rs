//! The grid: cells in labelled bands. It knows nothing of what they stand for.

mod layout;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use self::layout::{Caption, Row, WIDEST_GLYPH};
pub use self::layout::{Hit, Layout, Shape};
use super::theme::{Colour, Theme};
use super::view::text::{clip, tail};

pub struct Cell<'a> {
    pub name: &'a str,
    pub band: usize,
    pub glyph: char,
    pub colour: Colour,
    pub tone: Tone,
    pub marked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    /// A tile, where the cells are wide enough.
    Filled,
    Muted,
    /// Sought out, as by a filter.
    Found,
    /// Always red, and counted when it is out of sight.
    Alarm,
}

pub struct Band<'a> {
    pub label: &'a str,
    pub note: String,
}

pub struct Grid<'a> {
    pub cells: Vec<Cell<'a>>,
    pub bands: Vec<Band<'a>>,
    pub cursor: usize,
    /// What alarms are called, as in `3 failing`.
    pub alarms: &'a str,
}

impl Grid<'_> {
    pub fn draw(&self, layout: &Layout, theme: &Theme, buffer: &mut Buffer) {
        let line = |y: u16| Rect {
            y,
            height: 1,
            ..layout.area
        };
        for (y, row) in layout.visible() {
            self.draw_row(row, line(y), layout, theme, buffer);
        }
        if layout.has_edges() {
            let first = layout
                .visible()
                .next()
                .map_or(0, |(_, row)| row.cells.start);
            let last = layout.visible().last().map_or(0, |(_, row)| row.cells.end);
            self.edge('↑', "above", &self.cells[..first], theme)
                .render(line(layout.area.y), buffer);
            self.edge('↓', "below", &self.cells[last..], theme)
                .render(line(layout.area.bottom() - 1), buffer);
        }
    }

    fn draw_row(&self, row: &Row, area: Rect, layout: &Layout, theme: &Theme, buffer: &mut Buffer) {
        let Some(band) = row.band else { return };
        let (colour, room) = (Colour::Zone(band), layout.gutter.saturating_sub(2));
        buffer.set_style(area, theme.band(band));
        let caption = match row.caption {
            Caption::Label => theme.bold(colour, tail(self.bands[band].label, room)),
            Caption::Note => theme.span(Colour::Soft, &self.bands[band].note),
            Caption::None => theme.span(colour, ""),
        };
        clip(
            Line::from(vec![theme.span(colour, "▎"), caption]),
            layout.gutter,
        )
        .render(area, buffer);
        for (column, index) in row.cells.clone().enumerate() {
            let (cell, x) = (&self.cells[index], layout.gutter + column * layout.pitch);
            let place = Rect {
                x: area.x + x as u16,
                width: layout.pitch.min(3) as u16,
                ..area
            };
            let named = layout.pitch > WIDEST_GLYPH;
            let place = if named {
                Rect {
                    width: layout.pitch as u16,
                    ..place
                }
            } else {
                place
            }
            .intersection(area);
            let mut style = theme.band(cell.band).patch(match cell.tone {
                Tone::Filled if layout.pitch > 2 => {
                    theme.style(cell.colour).patch(theme.tile(cell.colour))
                }
                Tone::Muted if !cell.marked => theme.muted(cell.colour),
                Tone::Plain | Tone::Filled | Tone::Muted => theme.style(cell.colour),
                Tone::Found => theme
                    .style(cell.colour)
                    .bold()
                    .patch(theme.bar(Some(cell.colour))),
                Tone::Alarm => theme.alarm(),
            });
            if cell.marked {
                style = style.patch(theme.mark());
            }
            if index == self.cursor {
                let colour = if cell.tone == Tone::Alarm {
                    Colour::Bad
                } else {
                    Colour::Text
                };
                let underlined = if cell.marked {
                    Style::new().underlined()
                } else {
                    Style::new()
                };
                style = Style::reset()
                    .patch(theme.style(colour))
                    .patch(underlined)
                    .reversed();
            }
            buffer.set_style(place, style);
            if let Some(item) = buffer.cell_mut((place.x + u16::from(layout.pitch > 2), place.y)) {
                item.set_char(cell.glyph);
            }
            if cell.marked && place.width == 3 {
                buffer[(place.x, place.y)].set_char('[');
                buffer[(place.x + 2, place.y)].set_char(']');
            }
            if named {
                buffer.set_span(
                    place.x + 3,
                    place.y,
                    &theme.span(Colour::Text, cell.name),
                    place.width.saturating_sub(3),
                );
            }
        }
    }

    fn edge(&self, arrow: char, side: &str, hidden: &[Cell], theme: &Theme) -> Line<'static> {
        let alarms = hidden
            .iter()
            .filter(|cell| cell.tone == Tone::Alarm)
            .count();
        let more = (!hidden.is_empty()).then(|| {
            theme.span(
                Colour::Soft,
                format!("{arrow} {} more {side}  ", hidden.len()),
            )
        });
        let alarms = (alarms > 0)
            .then(|| theme.badge(Colour::Bad, &format!("{alarms} {} {side}", self.alarms)));
        more.into_iter().chain(alarms).collect()
    }
}
