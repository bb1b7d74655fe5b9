//! The demo's hints, which lead through a promotion, a halt, a rollback and the search for a cause.

use super::text::StyledLine;
use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::Phase;
use crate::tui::Tour;
use crate::tui::app::{App, Mode};
use crate::tui::theme::Colour;

pub fn hint(app: &App) -> Option<StyledLine> {
    let (survey, tour) = (
        app.survey()?,
        app.tour.filter(|_| matches!(app.mode, Mode::Grid))?,
    );
    let (record, key) = (&survey.record, |action| app.config.keys.name(action));
    let [is_bad, is_picky] =
        [tour.bad_image, tour.hardware_image].map(|image| Tour::has(&record.release, image));
    let (promote, start, trouble) = (
        key(Action::Promote),
        key(Action::Start),
        key(Action::NextTrouble),
    );
    let reach = count(
        survey
            .tallies()
            .get(record.stage)
            .map_or(0, |tally| tally.stores),
        "store",
    );
    let words = match survey.phase {
        Phase::Planned if is_picky => {
            format!("This one fails on some stores only. Press {promote} to promote it.")
        }
        Phase::Halted if is_picky => {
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
        Phase::Waiting if record.stage > 1 => {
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
            app.theme.badge(Colour::Series(1), "demo"),
            app.theme.span(Colour::Series(1), format!(" {words}")),
        ]
        .into(),
    )
}
