//! The boxes that pages and dialogs stand in.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::text::{self, StyledLine};
use crate::tui::app::{App, Scroll};
use crate::tui::theme::Colour;

const DIALOG_WIDTH: u16 = 78;

/// Draws a titled border, and returns the room inside it.
pub fn border(app: &App, title: &str, colour: Colour, area: Rect, buffer: &mut Buffer) -> Rect {
    let title = app.theme.bold(
        if colour == Colour::Faint {
            Colour::Text
        } else {
            colour
        },
        format!(" {title} "),
    );
    let title = text::clip(
        vec![app.theme.span(colour, "─"), title].into(),
        area.width.saturating_sub(2).into(),
    );
    Clear.render(area, buffer);
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(app.theme.style(colour))
        .render(area, buffer);
    text::put([title], area.inner(Margin::new(1, 0)), buffer);
    area.inner(Margin::new(2, 1))
}

pub fn page(
    app: &App,
    title: &str,
    lines: Vec<StyledLine>,
    scroll: &Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let inside = border(app, title, Colour::Faint, area, buffer);
    scrolled(
        app,
        text::wrap(lines, inside.width.into()),
        scroll,
        inside,
        buffer,
    );
}

/// Says on the row below the area how much more there is.
fn scrolled(app: &App, lines: Vec<StyledLine>, scroll: &Scroll, area: Rect, buffer: &mut Buffer) {
    let beyond = lines.len().saturating_sub(area.height.into());
    scroll.set(scroll.get().min(beyond));
    text::put(lines.into_iter().skip(scroll.get()), area, buffer);
    if beyond > scroll.get() && !area.is_empty() {
        let more = app.theme.span(
            Colour::Accent,
            format!(" ↓ {} more ", beyond - scroll.get()),
        );
        text::sides(
            StyledLine::default(),
            more.into(),
            Rect {
                y: area.bottom(),
                height: 1,
                ..area
            },
            buffer,
        );
    }
}

pub struct Dialog<'a> {
    pub title: &'a str,
    pub colour: Colour,
    pub body: Vec<StyledLine>,
    /// Stays in view however long the body is.
    pub prompt: Vec<StyledLine>,
}

impl Dialog<'_> {
    /// The width of the text in a dialog over this area.
    pub fn room(over: Rect) -> usize {
        over.width.min(DIALOG_WIDTH).saturating_sub(4).into()
    }

    /// Returns how many lines of the body there is room for.
    pub fn draw(self, app: &App, scroll: &Scroll, over: Rect, buffer: &mut Buffer) -> u16 {
        over.positions().for_each(|at| {
            buffer
                .cell_mut(at)
                .into_iter()
                .for_each(|cell| app.theme.fade(cell))
        });
        let [body, prompt] =
            [self.body, self.prompt].map(|lines| text::wrap(lines, Self::room(over)));
        let wanted = body.len() + prompt.len() + 3;
        let margin = u16::from(wanted < over.height.into());
        let (width, height) = (
            over.width.min(DIALOG_WIDTH),
            (wanted + usize::from(margin)).min(over.height.into()) as u16,
        );
        let area = Rect::new(
            over.x + (over.width - width) / 2,
            over.y + (over.height - height) / 2,
            width,
            height,
        );
        let mut inside = border(app, self.title, self.colour, area, buffer);
        let foot = super::cut_bottom(&mut inside, prompt.len() as u16);
        super::cut_bottom(&mut inside, 1);
        super::cut_top(&mut inside, margin);
        scrolled(app, body, scroll, inside, buffer);
        text::put(prompt, foot, buffer);
        inside.height
    }
}
