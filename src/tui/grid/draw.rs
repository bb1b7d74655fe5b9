//! Draws the cells where the layout has put them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::layout::{Caption, Layout, Row, WIDEST_GLYPH};
use crate::tui::text::{clip, tail};
use crate::tui::theme::{Colour, Theme};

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
    /// With none, it is grey.
    pub colour: Option<Colour>,
    /// Whether a pointer stands before its label.
    pub is_pointed_at: bool,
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
        buffer.set_style(area, self.background(band, theme));
        let colour = self.bands[band].colour.unwrap_or(Colour::Text);
        let room = layout.gutter.saturating_sub(2);
        let caption = match row.caption {
            Caption::Label => theme.bold(colour, tail(self.bands[band].label, room)),
            Caption::Note => theme.span(Colour::Soft, &self.bands[band].note),
            Caption::None => theme.span(colour, ""),
        };
        let edge = if self.bands[band].is_pointed_at && row.caption == Caption::Label {
            theme.bold(Colour::Accent, "▸")
        } else {
            theme.span(self.bands[band].colour.unwrap_or(Colour::Faint), "▎")
        };
        let gutter = Line::from(vec![edge, caption]);
        clip(gutter, layout.gutter).render(area, buffer);

        let shows_names = layout.cell_width > WIDEST_GLYPH;
        let width = if shows_names {
            layout.cell_width
        } else {
            layout.cell_width.min(3)
        };
        for (column, index) in row.cells.clone().enumerate() {
            let cell = &self.cells[index];
            let x = area.x + (layout.gutter + column * layout.cell_width) as u16;
            let place = Rect {
                x,
                width: width as u16,
                ..area
            }
            .intersection(area);
            let has_margin = layout.cell_width > 2;
            if index == self.cursor {
                buffer.set_style(place, cell.style_under_cursor(theme));
            } else {
                buffer.set_style(place, self.background(cell.band, theme));
                buffer.set_style(place, cell.style(theme, has_margin));
            }
            cell.draw_glyph(place, has_margin, buffer);
            if shows_names {
                let name = theme.span(Colour::Text, cell.name);
                buffer.set_span(place.x + 3, place.y, &name, place.width.saturating_sub(3));
            }
        }
    }

    fn background(&self, band: usize, theme: &Theme) -> Style {
        theme.band(band, self.bands[band].colour)
    }

    /// The line that says what is out of sight on one side.
    fn edge(&self, arrow: char, side: &str, hidden: &[Cell], theme: &Theme) -> Line<'static> {
        let mut line = Line::default();
        if !hidden.is_empty() {
            let more = format!("{arrow} {} more {side}  ", hidden.len());
            line.push_span(theme.span(Colour::Soft, more));
        }
        let alarms = hidden
            .iter()
            .filter(|cell| cell.tone == Tone::Alarm)
            .count();
        if alarms > 0 {
            line.push_span(theme.badge(Colour::Bad, &format!("{alarms} {} {side}", self.alarms)));
        }
        line
    }
}

impl Cell<'_> {
    fn style(&self, theme: &Theme, has_margin: bool) -> Style {
        let plain = theme.style(self.colour);
        let style = match self.tone {
            Tone::Filled if has_margin => plain.patch(theme.tile(self.colour)),
            Tone::Muted if !self.marked => theme.muted(self.colour),
            Tone::Plain | Tone::Filled | Tone::Muted => plain,
            Tone::Found => plain.bold().patch(theme.bar(Some(self.colour))),
            Tone::Alarm => theme.alarm(),
        };
        if self.marked && self.tone == Tone::Alarm {
            // A mark's background would not show on a solid cell.
            theme.style(Colour::Bad).bold().patch(theme.mark())
        } else if self.marked {
            style.patch(theme.mark())
        } else {
            style
        }
    }

    fn style_under_cursor(&self, theme: &Theme) -> Style {
        let style = theme.cursor(self.tone == Tone::Alarm);
        if self.marked {
            style.underlined()
        } else {
            style
        }
    }

    fn draw_glyph(&self, place: Rect, has_margin: bool, buffer: &mut Buffer) {
        if let Some(middle) = buffer.cell_mut((place.x + u16::from(has_margin), place.y)) {
            middle.set_char(self.glyph);
        }
        if self.marked && place.width == 3 {
            buffer[(place.x, place.y)].set_char('[');
            buffer[(place.x + 2, place.y)].set_char(']');
        }
    }
}
