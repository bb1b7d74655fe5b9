//! What the key that an operator most likely presses next would do.

use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::engine::Phase;
use crate::rollout::status::Status;
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine};

/// It is empty where no key would change a rollout.
pub fn line(app: &App) -> StyledLine {
    let can_change = !app.place.read_only && app.snapshot.is_live();
    let Some(status) = app.status().filter(|_| can_change) else {
        return StyledLine::default();
    };
    let offers = if app.board.marks.is_empty() {
        for_the_release(app, status)
    } else {
        for_the_marks(app)
    };
    let keys = &app.config.keys;
    let bound = offers.iter().filter(|(action, _)| keys.is_bound(*action));
    text::hints(
        &app.theme,
        bound.map(|(action, does)| (keys.name(*action), does.as_str())),
    )
}

fn for_the_marks(app: &App) -> Vec<(Action, String)> {
    let them = if app.board.marks.len() == 1 {
        "it"
    } else {
        "them"
    };
    let hold = if app.are_all_held(&app.board.marked()) {
        "lifts the hold".to_owned()
    } else {
        format!("holds {them}")
    };
    let forward = if app.is_braked() {
        (Action::Hotfix, format!("starts a hotfix on {them}"))
    } else {
        (Action::Promote, format!("promotes only {them}"))
    };
    vec![
        forward,
        (Action::Hold, hold),
        (Action::RollBack, format!("rolls {them} back")),
    ]
}

fn for_the_release(app: &App, status: &Status) -> Vec<(Action, String)> {
    let record = &status.record;
    let resume = (
        Action::Pause,
        format!("resumes release {}", record.release.number),
    );
    let failed = app.failed_stores().len();
    match status.phase {
        Phase::Halted if record.broken_budget().is_some() => vec![
            (Action::Causes, "shows why".to_owned()),
            (
                Action::Hotfix,
                format!("starts a hotfix on the {failed} failed"),
            ),
            (Action::Pause, "asks to waive and resume".to_owned()),
        ],
        Phase::Halted | Phase::Paused => vec![resume],
        Phase::Complete | Phase::RolledBack => {
            vec![(Action::Start, "starts the next release".to_owned())]
        }
        Phase::RollingBack => Vec::new(),
        Phase::Planned | Phase::Rolling | Phase::Waiting => vec![onward(status)],
    }
}

fn onward(status: &Status) -> (Action, String) {
    let record = &status.record;
    if record.is_at_last_stage() || status.phase == Phase::Rolling {
        return (Action::Pause, "pauses: no more stores begin".to_owned());
    }
    let stage = record.stage.next();
    let added = status
        .stores
        .count(|store| store.wave == stage && !store.released);
    let added = count(added, "more store");
    let does = if status.next_stage(false).is_ok() {
        format!("promotes stage {stage}: {added}")
    } else {
        format!("asks to pass the closed gate to stage {stage}: {added}")
    };
    (Action::Promote, does)
}
