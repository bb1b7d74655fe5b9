//! The grid: cells in labelled bands. It knows nothing of what they stand for.

mod layout;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use self::layout::{Caption, Row, WIDEST_GLYPH};
pub use self::layout::{Hit, Layout, Shape};
use super::theme::{Ink, Theme};
use super::view::text::{clip, tail};

pub struct Cell<'a> {
    pub name: &'a str,
    pub band: usize,
    pub glyph: char,
    pub ink: Ink,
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
        let (ink, room) = (Ink::Zone(band), layout.gutter.saturating_sub(2));
        buffer.set_style(area, theme.band(band));
        let caption = match row.caption {
            Caption::Label => theme.bold(ink, tail(self.bands[band].label, room)),
            Caption::Note => theme.span(Ink::Soft, &self.bands[band].note),
            Caption::None => theme.span(ink, ""),
        };
        clip(
            Line::from(vec![theme.span(ink, "▎"), caption]),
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
                    theme.style(cell.ink).patch(theme.tile(cell.ink))
                }
                Tone::Muted if !cell.marked => theme.muted(cell.ink),
                Tone::Plain | Tone::Filled | Tone::Muted => theme.style(cell.ink),
                Tone::Found => theme
                    .style(cell.ink)
                    .bold()
                    .patch(theme.bar(Some(cell.ink))),
                Tone::Alarm => theme.alarm(),
            });
            if cell.marked {
                style = style.patch(theme.mark());
            }
            if index == self.cursor {
                let ink = if cell.tone == Tone::Alarm {
                    Ink::Bad
                } else {
                    Ink::Text
                };
                let underlined = if cell.marked {
                    Style::new().underlined()
                } else {
                    Style::new()
                };
                style = Style::reset()
                    .patch(theme.style(ink))
                    .patch(underlined)
                    .reversed();
            }
            buffer.set_style(place, style);
            if let Some(spot) = buffer.cell_mut((place.x + u16::from(layout.pitch > 2), place.y)) {
                spot.set_char(cell.glyph);
            }
            if cell.marked && place.width == 3 {
                buffer[(place.x, place.y)].set_char('[');
                buffer[(place.x + 2, place.y)].set_char(']');
            }
            if named {
                buffer.set_span(
                    place.x + 3,
                    place.y,
                    &theme.span(Ink::Text, cell.name),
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
        let more = (!hidden.is_empty())
            .then(|| theme.span(Ink::Soft, format!("{arrow} {} more {side}  ", hidden.len())));
        let alarms = (alarms > 0)
            .then(|| theme.badge(Ink::Bad, &format!("{alarms} {} {side}", self.alarms)));
        more.into_iter().chain(alarms).collect()
    }
}
