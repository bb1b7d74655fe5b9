//! The second line: how far the stages have got, and the phase.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{palette, workload};
use crate::fleet::text::count;
use crate::rollout::engine::{Phase, Store};
use crate::rollout::spec::Stage;
use crate::rollout::status::{Failures, Status, Tally};
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

/// How much a stage's label spells out.
#[derive(Clone, Copy)]
enum Label {
    /// `stage 3 (48/100 stores)`, with a meter of this width while it is under way.
    Long(usize),
    /// `stage 3 (48/100)`
    Named,
    /// `3 (48/100)`
    Short,
}

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    if let Some(shown) = &app.workload {
        return workload::strip(app, &shown.occupancy, area, buffer);
    }
    let Some(status) = app.status() else {
        let fleet = format!(
            "{} in {}",
            count(app.board.items.len(), "node"),
            count(app.board.zones.len(), "zone")
        );
        return text::put([theme.span(Colour::Soft, fleet).into()], area, buffer);
    };
    let tallies = status.tallies();
    let current = status.record.stage.max(Stage::FIRST);
    // Shows the stages within `reach` of the current one.
    let strip = |reach: usize, label: Label| {
        let near = tallies
            .iter()
            .filter(|tally| tally.stage.0.abs_diff(current.0) <= reach);
        text::joined(near.map(|tally| stage(app, status, tally, label)), "  ")
    };
    let room_beside =
        |right: &StyledLine| usize::from(area.width).saturating_sub(right.width() + 2);
    let mut right = phase(theme, status);
    let with_behind = text::joined([right.clone(), behind(theme, status)], "  ");
    if strip(usize::MAX, Label::Short).width() <= room_beside(&with_behind) {
        right = with_behind;
    }
    let fullest_first = [
        strip(usize::MAX, Label::Long(usize::from(area.width / 7))),
        strip(usize::MAX, Label::Long(0)),
        strip(usize::MAX, Label::Named),
        strip(usize::MAX, Label::Short),
        strip(2, Label::Short),
        strip(1, Label::Short),
        strip(0, Label::Named),
        strip(0, Label::Short),
    ];
    let left = text::fitting(fullest_first, room_beside(&right));
    text::sides(left, right, area, buffer);
}

/// A stage is ticked only once nothing in it is under way or failing.
pub fn sign(app: &App, status: &Status, tally: &Tally) -> (Colour, &'static str) {
    let record = &status.record;
    let colour = palette::wave(app, tally.stage);
    let is_current = tally.stage == record.stage;
    if tally.stage > record.stage {
        (colour, "·")
    } else if record.release.is_rolled_back() {
        (Colour::Soft, "◁")
    } else if is_current && tally.busy == 0 && tally.failing > 0 {
        (Colour::Bad, "✗")
    } else if (is_current && tally.busy > 0) || tally.updated == 0 {
        (colour, "▸")
    } else {
        (colour, "✓")
    }
}

fn stage(app: &App, status: &Status, tally: &Tally, label: Label) -> StyledLine {
    let theme = &app.theme;
    let record = &status.record;
    let is_under_way = tally.stage == record.stage
        && tally.updated < tally.stores
        && !record.release.is_rolled_back();
    let mut size = match label {
        Label::Long(_) => count(tally.stores, "store"),
        Label::Named | Label::Short => tally.stores.to_string(),
    };
    if is_under_way {
        size = format!("{}/{size}", tally.updated);
    }
    let (colour, sign) = sign(app, status, tally);
    let name = match label {
        Label::Long(_) | Label::Named => format!("{sign} stage {}", tally.stage),
        Label::Short => format!("{sign} {}", tally.stage),
    };
    let is_to_come = tally.stage > record.stage;
    let name = if is_to_come {
        theme.span(colour, name)
    } else {
        theme.bold(colour, name)
    };
    let mut line = StyledLine::from(vec![name, theme.span(Colour::Soft, format!(" ({size})"))]);
    let Label::Long(meter_width) = label else {
        return line;
    };
    if is_to_come && let Some(when) = when_due(status, tally.stage) {
        line.push_span(theme.span(Colour::Soft, when));
    }
    if is_under_way && meter_width > 0 {
        line.push_span(" ");
        line.extend(text::meter(
            theme,
            palette::wave(app, tally.stage),
            tally.updated,
            tally.stores,
            meter_width,
        ));
    }
    line
}

/// When the schedule will promote a stage, if there is a schedule.
fn when_due(status: &Status, stage: Stage) -> Option<String> {
    let due = status.time_of(stage)?;
    let record = &status.record;
    let awaits_approval =
        record.policy().approve.contains(&stage) && !record.approved.contains(&stage);
    if awaits_approval {
        Some(" by hand".to_owned())
    } else {
        Some(due.strftime(" %a %H:%MZ").to_string())
    }
}

pub fn phase_colour(phase: Phase) -> Colour {
    match phase {
        Phase::Halted => Colour::Bad,
        Phase::Paused | Phase::RollingBack | Phase::RolledBack => Colour::Warn,
        Phase::Complete => Colour::Good,
        Phase::Planned | Phase::Rolling | Phase::Waiting => Colour::Accent,
    }
}

fn phase(theme: &Theme, status: &Status) -> StyledLine {
    let record = &status.record;
    let colour = phase_colour(status.phase);
    let name = status.phase.to_string();
    let mut words = StyledLine::from(if record.brake.is_some() {
        theme.badge(colour, &name)
    } else {
        theme.bold(colour, name)
    });
    let failures = status.failures();
    if failures.counted > 0 && !record.release.is_rolled_back() {
        let budget = format!(
            "  {} failing of {} allowed",
            failures.counted,
            record.failures_allowed()
        );
        words.push_span(theme.span(Colour::Bad, budget));
    }
    let uncounted = Failures {
        counted: 0,
        set_aside: 0,
        ..failures
    };
    if !uncounted.is_empty() {
        words.push_span(theme.span(Colour::Warn, format!("  {uncounted}")));
    }
    if status.not_serving() > 0 {
        // Before a first install reaches them, stores are not expected to serve.
        let colour = if status.stores.iter().any(Store::is_down) {
            Colour::Bad
        } else {
            Colour::Soft
        };
        words.push_span(theme.span(colour, format!("  {} not serving", status.not_serving())));
    }
    words
}

fn behind(theme: &Theme, status: &Status) -> StyledLine {
    match status.behind() {
        0 => StyledLine::default(),
        stores => theme.line(Colour::Soft, format!("{stores} behind")),
    }
}
