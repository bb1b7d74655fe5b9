//! The third line: the one thing that most needs saying, if there is one.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text;
use crate::config::keys::Action;
use crate::ops::{Link, Role};
use crate::rollout::gate::Gate;
use crate::rollout::{Phase, codec};
use crate::tui::app::App;
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let news = news(app).or_else(|| super::trend::pace(app).map(|pace| (Colour::Soft, pace)));
    text::put(
        news.map(|(colour, words)| app.theme.span(colour, words).into()),
        area,
        buffer,
    );
}

fn news(app: &App) -> Option<(Colour, String)> {
    let key = |action| app.config.keys.name(action);
    if let Link::Stale { cause, .. } | Link::Failing(cause) = &app.snapshot.link {
        return Some((
            Colour::Bad,
            format!("This is the last view, reconnecting: {cause}"),
        ));
    }
    if let Some(shown) = &app.workload {
        return super::workload::news(app, shown);
    }
    let Some(name) = &app.rollout else {
        let none = if app.snapshot.rollouts.is_empty() {
            "in this namespace"
        } else {
            "is open"
        };
        return Some((
            Colour::Soft,
            format!("No rollout {none}: {} starts one.", key(Action::Start)),
        ));
    };
    let survey = match app.snapshot.rollout(name) {
        Ok(found) => &found.survey,
        Err(error) => return Some((Colour::Bad, error.to_string())),
    };
    if survey.ahead().is_some() {
        return Some((
            Colour::Bad,
            format!("The cluster is ahead of the record: run rollwave recover {name}"),
        ));
    }
    let record = &survey.record;
    let undriven = survey.wants_driver() && app.snapshot.driver(name).is_none();
    Some(
        match (&app.role, &record.brake, codec::check_writable(record)) {
            (.., Err(newer)) => (Colour::Warn, newer.to_string()),
            (Some(Role::Failed(cause)), ..) => {
                (Colour::Bad, format!("This console cannot drive: {cause}"))
            }
            (None, ..) if undriven && app.place.read_only => {
                (Colour::Warn, "Work is waiting for a driver.".to_owned())
            }
            (None, ..) if undriven => {
                let goal = record
                    .goal
                    .as_ref()
                    .map(|goal| format!(", on to stage {}", goal.stage))
                    .unwrap_or_default();
                (
                    Colour::Warn,
                    format!(
                        "Work is waiting for a driver: {} drives from here{goal}.",
                        key(Action::Drive)
                    ),
                )
            }
            (_, Some(brake), _) => {
                let colour = if survey.phase == Phase::Halted {
                    Colour::Bad
                } else {
                    Colour::Warn
                };
                (
                    colour,
                    format!("{name} is {brake} ({} ago)", app.clock.age(brake.at)),
                )
            }
            (Some(Role::Standby), ..) if undriven => {
                (Colour::Soft, "Taking over as the driver…".to_owned())
            }
            _ => match (
                survey.gate().filter(|_| survey.phase == Phase::Waiting),
                &record.goal,
            ) {
                (Some(Gate::Soaking { stage, until }), _) => (
                    Colour::Soft,
                    format!("Stage {stage} soaks for {} more.", app.clock.left(until)),
                ),
                (Some(Gate::Uptime { stage, until }), _) => (
                    Colour::Soft,
                    format!(
                        "Stage {stage} must stay up for {} more.",
                        app.clock.left(until)
                    ),
                ),
                (Some(gate), _) if gate != Gate::Unchecked => {
                    (Colour::Warn, format!("The gate is closed: {gate}"))
                }
                (_, None) if let Some(due) = survey.scheduled() => {
                    let (stage, driven) = (record.stage + 1, app.snapshot.driver(name).is_some());
                    let (colour, doubt) = if driven {
                        (Colour::Soft, "")
                    } else {
                        (Colour::Warn, ", if a driver runs then")
                    };
                    (
                        colour,
                        format!(
                            "Stage {stage} is due in {}, {}{doubt}.",
                            app.clock.left(due),
                            due.strftime("%a %H:%MZ")
                        ),
                    )
                }
                (_, goal) => {
                    let goal = goal.as_ref()?;
                    (
                        Colour::Soft,
                        format!("Going on to stage {}, as {} asked.", goal.stage, goal.by),
                    )
                }
            },
        },
    )
}
