//! The dialog that offers the placement recipes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use crate::fleet::text::some_of;
use crate::tui::app::modes::recipes::{CHOICES, Recipes};
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::{Colour, Theme};

const FLAG_WIDTH: usize = 29;

pub fn draw(app: &App, recipes: &Recipes, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let mut body = Vec::new();
    for (at, (_, flag, purpose)) in CHOICES.iter().enumerate() {
        let mut line = StyledLine::default();
        if at == recipes.chosen {
            line.push_span(theme.bold(Colour::Accent, format!("▸ {flag}")));
            if recipes.wants_number() {
                line.extend(text::typing(theme, &recipes.number, 6));
            }
        } else {
            line.push_span(theme.span(Colour::Text, format!("  {flag}")));
        }
        let padding = " ".repeat(FLAG_WIDTH.saturating_sub(line.width()));
        line.push_span(theme.span(Colour::Soft, format!("{padding}{purpose}")));
        body.push(text::clip(line, Dialog::room(over)));
    }
    let hints = text::hints(theme, [("enter", "preview it"), ("esc", "cancel")]);
    let prompt = vec![error_or_zones(theme, recipes), hints];
    let rows_above = usize::from(over.height.saturating_sub(6) / 2);
    let scroll = Scroll::new(recipes.chosen.saturating_sub(rows_above));
    let dialog = Dialog {
        title: "Choose a recipe",
        colour: Colour::Accent,
        body,
        prompt,
    };
    dialog.draw(app, &scroll, over, buffer);
}

fn error_or_zones(theme: &Theme, recipes: &Recipes) -> StyledLine {
    if let Some(error) = &recipes.error {
        theme.line(Colour::Bad, error)
    } else if recipes.zones.is_empty() {
        field(theme, "marked", Colour::Text, "none")
    } else {
        field(theme, "marked", Colour::Text, some_of(&recipes.zones, 6))
    }
}
