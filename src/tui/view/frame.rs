//! The boxes that pages and dialogs stand in.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::tui::app::{App, Scroll};
use crate::tui::areas::{cut_bottom, cut_top};
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

const DIALOG_WIDTH: u16 = 78;
/// The least room in which the verb, the context and the stores can be read.
const LEGIBLE_WIDTH: usize = 30;
const LEGIBLE_LINES: usize = 3;

/// Draws a titled border, and returns the room inside it.
pub fn border(app: &App, title: &str, colour: Colour, area: Rect, buffer: &mut Buffer) -> Rect {
    let title_colour = if colour == Colour::Faint {
        Colour::Text
    } else {
        colour
    };
    let title = app.theme.bold(title_colour, format!(" {title} "));
    let title = StyledLine::from(vec![app.theme.span(colour, "─"), title]);
    let title = text::clip(title, area.width.saturating_sub(2).into());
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

/// Draws the lines that are in view.
fn scrolled(app: &App, lines: Vec<StyledLine>, scroll: &Scroll, area: Rect, buffer: &mut Buffer) {
    let furthest = lines.len().saturating_sub(area.height.into());
    scroll.set(scroll.get().min(furthest));
    text::put(lines.into_iter().skip(scroll.get()), area, buffer);
    count_below(app, furthest - scroll.get(), area, buffer);
}

/// Says on the row below the area how many lines are out of sight.
pub fn count_below(app: &App, below: usize, area: Rect, buffer: &mut Buffer) {
    if below > 0 && !area.is_empty() {
        let more = app.theme.line(Colour::Accent, format!(" ↓ {below} more "));
        let row_below = Rect {
            y: area.bottom(),
            height: 1,
            ..area
        };
        text::sides(StyledLine::default(), more, row_below, buffer);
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

    /// Returns whether enough of it can be read for a yes to count, and says so if not.
    pub fn draw_question(
        self,
        app: &App,
        scroll: &Scroll,
        over: Rect,
        buffer: &mut Buffer,
    ) -> bool {
        let lines_needed = LEGIBLE_LINES.min(self.body.len());
        let lines_shown = usize::from(self.draw(app, scroll, over, buffer));
        let is_legible = lines_shown >= lines_needed && Self::room(over) >= LEGIBLE_WIDTH;
        if !is_legible {
            let warning = app
                .theme
                .badge(Colour::Warn, "Too small to confirm; esc cancels");
            let mut screen = buffer.area;
            text::put([warning.into()], cut_bottom(&mut screen, 1), buffer);
        }
        is_legible
    }

    /// Returns how many lines of the body there is room for.
    pub fn draw(self, app: &App, scroll: &Scroll, over: Rect, buffer: &mut Buffer) -> u16 {
        for position in over.positions() {
            if let Some(cell) = buffer.cell_mut(position) {
                app.theme.fade(cell);
            }
        }
        let body = text::wrap(self.body, Self::room(over));
        let prompt = text::wrap(self.prompt, Self::room(over));
        // The border takes two rows, and the gap above the prompt one.
        let wanted = body.len() + prompt.len() + 3;
        let margin = u16::from(wanted < over.height.into());
        let width = over.width.min(DIALOG_WIDTH);
        let height = (wanted + usize::from(margin)).min(over.height.into()) as u16;
        let area = Rect::new(
            over.x + (over.width - width) / 2,
            over.y + (over.height - height) / 2,
            width,
            height,
        );
        let mut inside = border(app, self.title, self.colour, area, buffer);
        let foot = cut_bottom(&mut inside, prompt.len() as u16);
        cut_bottom(&mut inside, 1);
        cut_top(&mut inside, margin);
        scrolled(app, body, scroll, inside, buffer);
        text::put(prompt, foot, buffer);
        inside.height
    }
}
