//! The demo's hints, which lead through a promotion, a halt, a rollback and the search for a cause.

use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::engine::Phase;
use crate::rollout::spec::Stage;
use crate::tui::app::{App, Mode};
use crate::tui::text::StyledLine;
use crate::tui::theme::Colour;

pub fn hint(app: &App) -> Option<StyledLine> {
    if !matches!(app.mode, Mode::Grid) {
        return None;
    }
    let status = app.status()?;
    let tour = app.tour()?;
    let record = &status.record;
    let is_bad = tour.is_bad(&record.release);
    let fails_on_some = tour.fails_on_some_hardware(&record.release);
    let key = |action| app.config.keys.name(action);
    let promote = key(Action::Promote);
    let start = key(Action::Start);
    let trouble = key(Action::NextTrouble);
    let reach = count(record.stores_up_to(record.stage.next()), "store");
    let words = match status.phase {
        Phase::Planned if fails_on_some => {
            format!("This one fails on some stores only. Press {promote} to promote it.")
        }
        Phase::Halted if fails_on_some => {
            format!(
                "Why these? Press {} to see what they have in common.",
                key(Action::Causes)
            )
        }
        Phase::RolledBack if is_bad => {
            format!("Rolled back. Press {start} for a release with a subtler fault.")
        }
        Phase::Planned if is_bad => {
            format!("This release crashes. Press {promote} to promote it, and watch it halt.")
        }
        Phase::Planned => format!("A release is ready. Press {promote} to promote it to {reach}."),
        Phase::Waiting if record.stage > Stage::FIRST => {
            format!("Press {promote} for {reach}, or {start} to start a bad release.")
        }
        Phase::Waiting => format!("That went well. Press {promote} to go on to {reach}."),
        Phase::Rolling => format!(
            "Shape is state, colour is wave. Arrows move; {} pauses.",
            key(Action::Pause)
        ),
        Phase::Paused => format!("Press {} to resume.", key(Action::Pause)),
        Phase::Halted => {
            format!(
                "It halted by itself. {trouble} finds the failure; {} rolls the release back.",
                key(Action::RollBackRelease)
            )
        }
        Phase::RollingBack => "Going back to the last completed release.".to_owned(),
        Phase::RolledBack => {
            format!(
                "Rolled back. {} shows who did what; {} quits.",
                key(Action::History),
                key(Action::Quit)
            )
        }
        Phase::Complete => format!("Complete. Press {start} to start a bad release."),
    };
    Some(
        vec![
            app.theme.badge(Colour::Notice, "demo"),
            app.theme.span(Colour::Notice, format!(" {words}")),
        ]
        .into(),
    )
}
