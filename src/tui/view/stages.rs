//! The second line: how far the stages have got, and the phase.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text::{self, Words};
use crate::fleet::text::count;
use crate::rollout::failures::Failures;
use crate::rollout::release::Outcome;
use crate::rollout::survey::Tally;
use crate::rollout::{Phase, Store, Survey};
use crate::tui::app::App;
use crate::tui::theme::{Ink, Theme};

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    if let Some(shown) = &app.workload {
        return super::workload::strip(app, &shown.occupancy, area, buffer);
    }
    let Some(survey) = app.survey() else {
        let fleet = format!(
            "{} in {}",
            count(app.board.spots.len(), "node"),
            count(app.board.zones.len(), "zone")
        );
        return text::put([theme.span(Ink::Soft, fleet).into()], area, buffer);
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
pub fn sign(survey: &Survey, tally: &Tally) -> (Ink, &'static str) {
    let record = &survey.record;
    let ink = Ink::wave(tally.stage, record.waves);
    match tally {
        _ if tally.stage > record.stage => (ink, "·"),
        _ if record.release.outcome == Outcome::RolledBack => (Ink::Soft, "◁"),
        Tally { busy: 1.., .. } if tally.stage == record.stage => (ink, "▸"),
        Tally { failing: 1.., .. } if tally.stage == record.stage => (Ink::Bad, "✗"),
        Tally { updated: 0, .. } => (ink, "▸"),
        _ => (ink, "✓"),
    }
}

fn step(theme: &Theme, survey: &Survey, tally: &Tally, meter: usize) -> Words {
    let ((ink, sign), record) = (sign(survey, tally), &survey.record);
    let words = format!("{sign} {}", tally.stores);
    let mut step = Words::from(if tally.stage > record.stage {
        theme.span(ink, words)
    } else {
        theme.bold(ink, words)
    });
    if tally.stage == record.stage
        && tally.updated < tally.stores
        && record.release.outcome != Outcome::RolledBack
    {
        if meter > 0 {
            step.push_span(" ");
            step.extend(text::meter(
                theme,
                Ink::wave(tally.stage, record.waves),
                tally.updated,
                tally.stores,
                meter,
            ));
        }
        step.push_span(theme.span(
            Ink::Text,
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
            Ink::Soft,
            if by_hand {
                " by hand".to_owned()
            } else {
                due.strftime(" %a %H:%MZ").to_string()
            },
        ));
    }
    step
}

pub fn phase_ink(phase: Phase) -> Ink {
    match phase {
        Phase::Halted => Ink::Bad,
        Phase::Paused | Phase::RollingBack | Phase::RolledBack => Ink::Warn,
        Phase::Complete => Ink::Good,
        Phase::Planned | Phase::Rolling | Phase::Waiting => Ink::Accent,
    }
}

fn phase(theme: &Theme, survey: &Survey) -> Words {
    let (record, ink, name) = (
        &survey.record,
        phase_ink(survey.phase),
        survey.phase.to_string(),
    );
    let mut words = Words::from(if record.brake.is_some() {
        theme.badge(ink, &name)
    } else {
        theme.bold(ink, name)
    });
    let failures = survey.failures();
    if failures.counted > 0 && record.release.outcome != Outcome::RolledBack {
        let budget = format!(
            "  {} failing of {} allowed",
            failures.counted,
            record.failures_allowed()
        );
        words.push_span(theme.span(Ink::Bad, budget));
    }
    let uncounted = Failures {
        counted: 0,
        set_aside: 0,
        ..failures
    };
    if !uncounted.is_empty() {
        words.push_span(theme.span(Ink::Warn, format!("  {uncounted}")));
    }
    if survey.not_serving() > 0 {
        // Before a first install reaches them, stores are not expected to serve.
        let ink = if survey.stores.iter().any(Store::is_down) {
            Ink::Bad
        } else {
            Ink::Soft
        };
        words.push_span(theme.span(ink, format!("  {} not serving", survey.not_serving())));
    }
    if survey.behind() > 0 {
        words.push_span(theme.span(Ink::Soft, format!("  {} behind", survey.behind())));
    }
    words
}
