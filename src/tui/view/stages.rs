//! The second line: how far the stages have got, and the phase.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text::{self, StyledLine};
use crate::fleet::text::count;
use crate::rollout::failures::Failures;
use crate::rollout::release::Outcome;
use crate::rollout::survey::Tally;
use crate::rollout::{Phase, Store, Survey};
use crate::tui::app::App;
use crate::tui::theme::{Colour, Theme};

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    if let Some(shown) = &app.workload {
        return super::workload::strip(app, &shown.occupancy, area, buffer);
    }
    let Some(survey) = app.survey() else {
        let fleet = format!(
            "{} in {}",
            count(app.board.items.len(), "node"),
            count(app.board.zones.len(), "zone")
        );
        return text::put([theme.span(Colour::Soft, fleet).into()], area, buffer);
    };
    let (right, tallies, stage) = (phase(theme, survey), survey.tallies(), survey.record.stage);
    let strip = |reach: usize, meter: usize| {
        let near = tallies
            .iter()
            .filter(|tally| tally.stage.abs_diff(stage.max(1)) <= reach);
        text::joined(
            near.map(|tally| step(theme, survey, tally, meter)),
            if meter > 6 { "   " } else { "  " },
        )
    };
    let choices = [
        (usize::MAX, usize::from(area.width / 7)),
        (usize::MAX, 6),
        (usize::MAX, 0),
        (2, 0),
        (1, 0),
        (0, 0),
    ];
    let room = usize::from(area.width).saturating_sub(right.width() + 2);
    text::sides(
        text::fitting(choices.map(|(reach, meter)| strip(reach, meter)), room),
        right,
        area,
        buffer,
    );
}

/// A stage is ticked only once nothing in it is under way or failing.
pub fn sign(survey: &Survey, tally: &Tally) -> (Colour, &'static str) {
    let record = &survey.record;
    let colour = Colour::wave(tally.stage, record.waves);
    match tally {
        _ if tally.stage > record.stage => (colour, "·"),
        _ if record.release.outcome == Outcome::RolledBack => (Colour::Soft, "◁"),
        Tally { busy: 1.., .. } if tally.stage == record.stage => (colour, "▸"),
        Tally { failing: 1.., .. } if tally.stage == record.stage => (Colour::Bad, "✗"),
        Tally { updated: 0, .. } => (colour, "▸"),
        _ => (colour, "✓"),
    }
}

fn step(theme: &Theme, survey: &Survey, tally: &Tally, meter: usize) -> StyledLine {
    let ((colour, sign), record) = (sign(survey, tally), &survey.record);
    let words = format!("{sign} {}", tally.stores);
    let mut step = StyledLine::from(if tally.stage > record.stage {
        theme.span(colour, words)
    } else {
        theme.bold(colour, words)
    });
    if tally.stage == record.stage
        && tally.updated < tally.stores
        && record.release.outcome != Outcome::RolledBack
    {
        if meter > 0 {
            step.push_span(" ");
            step.extend(text::meter(
                theme,
                Colour::wave(tally.stage, record.waves),
                tally.updated,
                tally.stores,
                meter,
            ));
        }
        step.push_span(theme.span(
            Colour::Text,
            if meter > 0 {
                format!(" {}", tally.updated)
            } else {
                format!(" ({})", tally.updated)
            },
        ));
    }
    if let Some(due) = survey
        .time_of(tally.stage)
        .filter(|_| tally.stage > record.stage && meter > 0)
    {
        let by_hand = record.policy().approve.contains(&tally.stage)
            && !record.approved.contains(&tally.stage);
        step.push_span(theme.span(
            Colour::Soft,
            if by_hand {
                " by hand".to_owned()
            } else {
                due.strftime(" %a %H:%MZ").to_string()
            },
        ));
    }
    step
}

pub fn phase_colour(phase: Phase) -> Colour {
    match phase {
        Phase::Halted => Colour::Bad,
        Phase::Paused | Phase::RollingBack | Phase::RolledBack => Colour::Warn,
        Phase::Complete => Colour::Good,
        Phase::Planned | Phase::Rolling | Phase::Waiting => Colour::Accent,
    }
}

fn phase(theme: &Theme, survey: &Survey) -> StyledLine {
    let (record, colour, name) = (
        &survey.record,
        phase_colour(survey.phase),
        survey.phase.to_string(),
    );
    let mut words = StyledLine::from(if record.brake.is_some() {
        theme.badge(colour, &name)
    } else {
        theme.bold(colour, name)
    });
    let failures = survey.failures();
    if failures.counted > 0 && record.release.outcome != Outcome::RolledBack {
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
    if survey.not_serving() > 0 {
        // Before a first install reaches them, stores are not expected to serve.
        let colour = if survey.stores.iter().any(Store::is_down) {
            Colour::Bad
        } else {
            Colour::Soft
        };
        words.push_span(theme.span(colour, format!("  {} not serving", survey.not_serving())));
    }
    if survey.behind() > 0 {
        words.push_span(theme.span(Colour::Soft, format!("  {} behind", survey.behind())));
    }
    words
}
