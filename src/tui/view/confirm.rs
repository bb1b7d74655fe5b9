//! The dialog that shows what a change would do, and asks for a yes.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tui_input::Input;

use super::dialog::{self, acts_on, force_hint, wave_sizes};
use super::frame::Dialog;
use super::store::image;
use crate::fleet::text::{count, some_of};
use crate::rollout::intent::Intent;
use crate::rollout::spec::{Stage, StoreId};
use crate::tui::app::App;
use crate::tui::app::modes::confirm::{Confirm, Focus};
use crate::tui::app::modes::form::promotes_every;
use crate::tui::change::PreparedChange;
use crate::tui::text::{self, StyledLine, field};
use crate::tui::theme::{Colour, Theme};

pub fn draw(app: &App, confirm: &Confirm, over: Rect, buffer: &mut Buffer) {
    let title = &confirm.effect.title;
    let mut body = body(app, confirm);
    let is_title_cut = title.len() > Dialog::room(over).saturating_sub(2);
    if is_title_cut {
        body.insert(0, app.theme.bold(Colour::Text, title).into());
    }
    let dialog = Dialog {
        title,
        colour: border_colour(confirm),
        body,
        prompt: prompt(&app.theme, confirm, Dialog::room(over)),
    };
    let is_legible = dialog.draw_question(app, &confirm.scroll, over, buffer);
    confirm.legible.set(is_legible);
}

fn body(app: &App, confirm: &Confirm) -> Vec<StyledLine> {
    let theme = &app.theme;
    let effect = &confirm.effect;
    let mut body = vec![context(app, &confirm.change)];
    if !effect.stores.is_empty() {
        body.push(acts_on(app, &effect.stores));
        body.extend(zones(app, &effect.stores));
    }
    if confirm.hidden > 0 {
        let hidden = count(confirm.hidden, "marked store");
        body.push(field(
            theme,
            "hidden",
            Colour::Warn,
            format!("{hidden} that the filter hides"),
        ));
    }
    body.extend(new_image(app, &confirm.change));
    for change in &effect.changes {
        let before = format!("{} {}", change.key, change.before);
        body.push(from_to(theme, "changes", &before, &change.after));
    }
    for warning in &effect.warnings {
        let label = theme.bold(Colour::Bad, "warning   ");
        body.push(vec![label, theme.span(Colour::Bad, warning)].into());
    }
    body.extend(first_stage(theme, &confirm.change));
    body.extend(image_or_waves(theme, &confirm.change));
    let told: Vec<_> = effect.changes.iter().map(ToString::to_string).collect();
    for note in effect.notes.iter().filter(|note| !told.contains(note)) {
        body.push(field(theme, "note", Colour::Text, note));
    }
    body.extend(effect.diff.iter().map(|line| text::diff_line(theme, line)));
    body
}

fn context(app: &App, change: &PreparedChange) -> StyledLine {
    let name = match change {
        PreparedChange::Rollout(proposal) => &proposal.request.rollout,
        PreparedChange::Place(plan) => &plan.before.meta.name,
    };
    dialog::context(app, name)
}

/// How many of the stores are in each zone.
fn zones(app: &App, stores: &[StoreId]) -> Option<StyledLine> {
    let board = &app.board;
    let stores: HashSet<_> = stores.iter().collect();
    let mut shares = Vec::new();
    for (zone, band) in board.zones.iter().zip(&board.shape.bands) {
        let items = &board.items[band.clone()];
        let there = items
            .iter()
            .filter(|item| stores.contains(&item.name))
            .count();
        if there > 0 {
            shares.push(format!("{zone} {there}"));
        }
    }
    if shares.is_empty() {
        return None;
    }
    Some(field(
        &app.theme,
        "zones",
        Colour::Text,
        some_of(&shares, 6),
    ))
}

fn from_to(theme: &Theme, label: &str, from: &str, to: &str) -> StyledLine {
    let mut line = field(theme, label, Colour::Soft, format!("{from} → "));
    line.push_span(theme.bold(Colour::Text, to));
    line
}

/// The image of a new release, beside that of the current one.
fn new_image(app: &App, change: &PreparedChange) -> Option<StyledLine> {
    let PreparedChange::Rollout(proposal) = change else {
        return None;
    };
    let old = &app.status()?.record.release;
    let new = &proposal.new_release()?.release;
    let from = old.image_against(Some(new));
    let to = new.image_against(Some(old));
    (from != to).then(|| from_to(&app.theme, "image", &from, &to))
}

/// A start says what promotes its first stage, by the record that a yes would write.
fn first_stage(theme: &Theme, change: &PreparedChange) -> Option<StyledLine> {
    let PreparedChange::Rollout(proposal) = change else {
        return None;
    };
    let next = proposal.new_release()?;
    let (colour, words) = if next.stage > Stage::NONE {
        (Colour::Warn, "is promoted as soon as you confirm")
    } else if next.release.spec.at.is_some() {
        (Colour::Warn, "is promoted at the time that you gave")
    } else if promotes_every(next.settings()).is_some() {
        (
            Colour::Warn,
            "is promoted by the schedule, as soon as its gate opens",
        )
    } else {
        (Colour::Text, "waits until you promote it")
    };
    Some(field(theme, "stage 1", colour, words))
}

/// A promotion names its image, and a start the sizes of its waves.
fn image_or_waves(theme: &Theme, change: &PreparedChange) -> Option<StyledLine> {
    let PreparedChange::Rollout(proposal) = change else {
        return None;
    };
    let next = proposal.next.as_ref()?;
    let (label, value) = match proposal.request.intent {
        Intent::Promote { .. } | Intent::IgnoreWindow { .. } => {
            ("image", image(next, next.release.number))
        }
        Intent::Start(_) => ("waves", wave_sizes(proposal.new_release()?).join(", ")),
        _ => return None,
    };
    Some(field(theme, label, Colour::Text, value))
}

fn prompt(theme: &Theme, confirm: &Confirm, width: usize) -> Vec<StyledLine> {
    let mut reason = field(theme, "reason", Colour::Text, "");
    let room = width.saturating_sub(reason.width());
    if confirm.focus == Focus::Reason {
        reason.extend(text::typing(theme, &confirm.reason, room));
        let hints = if confirm.lacks_reason() {
            let required = theme.line(Colour::Warn, "Say why, for the record.");
            text::joined([required, text::hints(theme, [("esc", "cancel")])], "  ")
        } else {
            text::hints(theme, [("enter", "done")])
        };
        return vec![reason, hints];
    }
    let mut lines = Vec::new();
    if !confirm.reason.value().is_empty() {
        reason.push_span(theme.span(Colour::Text, confirm.reason.value()));
        lines.push(text::clip(reason, width));
    }
    let mut others = vec![("esc", "cancel")];
    if confirm.takes_reason() {
        others.insert(0, ("tab", "reason"));
    }
    let keys = [question(theme, confirm), text::hints(theme, others)];
    lines.push(text::joined(keys, "  "));
    if confirm.forced.is_some() {
        lines.push(force_hint(theme, confirm.forced.as_deref()));
    }
    lines
}

fn question(theme: &Theme, confirm: &Confirm) -> StyledLine {
    let Some(number) = confirm.number() else {
        return text::hints(theme, [("y", "confirm")]);
    };
    let colour = if confirm.mistyped {
        Colour::Warn
    } else {
        Colour::Text
    };
    let question = format!("Type {number} and enter to confirm: ");
    let mut prompt = StyledLine::from(theme.bold(colour, question));
    prompt.extend(text::typing(theme, &Input::new(confirm.typed.clone()), 8));
    prompt
}

fn border_colour(confirm: &Confirm) -> Colour {
    let rolls_back = match &confirm.change {
        PreparedChange::Rollout(proposal) => {
            matches!(
                proposal.request.intent,
                Intent::RollBack(_) | Intent::RollBackRelease
            )
        }
        PreparedChange::Place(_) => false,
    };
    if !confirm.effect.warnings.is_empty() {
        Colour::Bad
    } else if rolls_back {
        Colour::Warn
    } else {
        Colour::Accent
    }
}
