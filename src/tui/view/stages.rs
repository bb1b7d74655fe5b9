//! The second line: how far the stages have got, and the phase.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::workload;
use crate::fleet::text::count;
use crate::rollout::engine::{Phase, Store};
use crate::rollout::spec::Stage;
use crate::rollout::status::{Failures, Status, Tally};
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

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
    let right = phase(theme, status);
    let tallies = status.tallies();
    let current = status.record.stage.max(Stage::FIRST);
    // Shows the stages within `reach` of the current one.
    let strip = |reach: usize, meter_width: usize| {
        let near = tallies
            .iter()
            .filter(|tally| tally.stage.0.abs_diff(current.0) <= reach);
        let gap = if meter_width > 6 { "   " } else { "  " };
        text::joined(
            near.map(|tally| stage(theme, status, tally, meter_width)),
            gap,
        )
    };
    let fullest_first = [
        strip(usize::MAX, usize::from(area.width / 7)),
        strip(usize::MAX, 6),
        strip(usize::MAX, 0),
        strip(2, 0),
        strip(1, 0),
        strip(0, 0),
    ];
    let room = usize::from(area.width).saturating_sub(right.width() + 2);
    text::sides(text::fitting(fullest_first, room), right, area, buffer);
}

/// A stage is ticked only once nothing in it is under way or failing.
pub fn sign(status: &Status, tally: &Tally) -> (Colour, &'static str) {
    let record = &status.record;
    let colour = Colour::wave(tally.stage, record.last_stage);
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

fn stage(theme: &Theme, status: &Status, tally: &Tally, meter_width: usize) -> StyledLine {
    let record = &status.record;
    let (colour, sign) = sign(status, tally);
    let words = format!("{sign} {}", tally.stores);
    if tally.stage > record.stage {
        let mut line = theme.line(colour, words);
        if meter_width > 0
            && let Some(when) = when_due(status, tally.stage)
        {
            line.push_span(theme.span(Colour::Soft, when));
        }
        return line;
    }
    let mut line = StyledLine::from(theme.bold(colour, words));
    let is_unfinished = tally.stage == record.stage && tally.updated < tally.stores;
    if !is_unfinished || record.release.is_rolled_back() {
        return line;
    }
    if meter_width > 0 {
        let wave_colour = Colour::wave(tally.stage, record.last_stage);
        line.push_span(" ");
        line.extend(text::meter(
            theme,
            wave_colour,
            tally.updated,
            tally.stores,
            meter_width,
        ));
        line.push_span(theme.span(Colour::Text, format!(" {}", tally.updated)));
    } else {
        line.push_span(theme.span(Colour::Text, format!(" ({})", tally.updated)));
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
    if status.behind() > 0 {
        words.push_span(theme.span(Colour::Soft, format!("  {} behind", status.behind())));
    }
    words
}
