//! The namespace's rollouts, to choose one from.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Dialog;
use super::stages::phase_ink;
use super::text::{self, Words};
use crate::rollout::State;
use crate::tui::app::{App, Scroll};
use crate::tui::theme::Ink;

pub fn draw(app: &App, chosen: usize, over: Rect, buffer: &mut Buffer) {
    let (theme, rollouts) = (&app.theme, &app.snapshot.rollouts);
    let width = rollouts.keys().map(String::len).max().unwrap_or(0) + 2;
    let mut body = Vec::new();
    for (at, (name, found)) in rollouts.iter().enumerate() {
        let mut line = Words::from(if at == chosen {
            theme.bold(Ink::Accent, format!("▸ {name:<width$}"))
        } else {
            theme.span(Ink::Text, format!("  {name:<width$}"))
        });
        match found.as_ref().map(|found| &found.survey) {
            Ok(survey) => {
                let (number, updated, all) =
                    (survey.record.release.number, survey.count(State::Updated), survey.stores.len());
                line.push_span(theme.span(phase_ink(survey.phase), format!("{:<14}", survey.phase.to_string())));
                line.push_span(theme.span(Ink::Soft, format!("release {number}, {updated} of {all} updated")));
            }
            Err(unreadable) => line.push_span(theme.span(Ink::Bad, unreadable.to_string())),
        }
        body.push(text::clip(line, Dialog::room(over)));
    }
    body.extend(rollouts.is_empty().then(|| theme.span(Ink::Soft, "There is no rollout in this namespace.").into()));
    let prompt = vec![text::hints(theme, [("enter", "open"), ("esc", "close")])];
    let scroll = Scroll::new(chosen.saturating_sub(usize::from(over.height.saturating_sub(5) / 2)));
    Dialog { title: "Rollouts", ink: Ink::Accent, body, prompt }.draw(app, &scroll, over, buffer);
}
