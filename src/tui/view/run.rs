//! The dialog that asks before a command of the user's own is run.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::dialog::context;
use super::frame::Dialog;
use crate::fleet::text::{count, some_of};
use crate::tui::app::modes::run::Run;
use crate::tui::app::{App, Scroll};
use crate::tui::text::{self, field};
use crate::tui::theme::Colour;

pub fn draw(app: &App, run: &Run, over: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let program = &run.program;
    let mut body = vec![
        context(app, app.rollout.as_deref().unwrap_or_default()),
        field(theme, "store", Colour::Text, &run.store),
    ];
    if !run.marked.is_empty() {
        let marked = count(run.marked.len(), "store");
        let words = format!("{marked}: {}", some_of(&run.marked, 6));
        body.push(field(theme, "marked", Colour::Text, words));
    }
    let mut words = vec![program.name.as_str().into()];
    words.extend(program.arguments.iter().map(|word| word.to_string_lossy()));
    body.push(field(theme, "runs", Colour::Text, words.join(" ")));
    let dialog = Dialog {
        title: &format!("Run {}", run.name),
        colour: Colour::Warn,
        body,
        prompt: vec![text::hints(theme, [("y", "run"), ("esc", "cancel")])],
    };
    let is_legible = dialog.draw_question(app, &Scroll::new(0), over, buffer);
    run.legible.set(is_legible);
}
