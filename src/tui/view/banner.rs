//! The third line: the one thing that most needs saying, if there is one.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{trend, workload};
use crate::config::keys::Action;
use crate::ops::{Link, Role};
use crate::rollout::engine::{Gate, Phase};
use crate::rollout::record::format;
use crate::rollout::status::Status;
use crate::tui::app::App;
use crate::tui::text;
use crate::tui::theme::Colour;

type News = (Colour, String);

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    if let Some((colour, words)) = news(app) {
        text::put([app.theme.line(colour, words)], area, buffer);
    } else if let Some(rate) = trend::rate(app) {
        text::put([app.theme.line(Colour::Soft, rate)], area, buffer);
    }
}

fn news(app: &App) -> Option<News> {
    if let Link::Stale { cause, .. } | Link::Failing(cause) = &app.snapshot.link {
        return Some((
            Colour::Bad,
            format!("This is the last view, reconnecting: {cause}"),
        ));
    }
    if let Some(open) = &app.workload {
        return workload::news(app, open);
    }
    let Some(name) = &app.rollout else {
        let none = if app.snapshot.rollouts.is_empty() {
            "in this namespace"
        } else {
            "is open"
        };
        let key = app.config.keys.name(Action::Start);
        return Some((
            Colour::Soft,
            format!("No rollout {none}: {key} starts one."),
        ));
    };
    match app.snapshot.rollout(name) {
        Ok(found) => rollout_news(app, name, &found.status),
        Err(error) => Some((Colour::Bad, error.to_string())),
    }
}

fn rollout_news(app: &App, name: &str, status: &Status) -> Option<News> {
    if status.ahead().is_some() {
        let words = format!("The cluster is ahead of the record: run rollwave recover {name}");
        return Some((Colour::Bad, words));
    }
    if let Err(newer) = format::check_writable(&status.record) {
        return Some((Colour::Warn, newer.to_string()));
    }
    if let Some(Role::Failed(cause)) = &app.role {
        return Some((Colour::Bad, format!("This console cannot drive: {cause}")));
    }
    let has_driver = app.snapshot.driver(name).is_some();
    let needs_driver = status.wants_driver() && !has_driver;
    if needs_driver && app.role.is_none() {
        return Some((Colour::Warn, call_for_a_driver(app, status)));
    }
    if let Some(brake) = &status.record.brake {
        let colour = if status.phase == Phase::Halted {
            Colour::Bad
        } else {
            Colour::Warn
        };
        return Some((
            colour,
            format!("{name} is {brake} ({} ago)", app.clock.age(brake.at)),
        ));
    }
    if let Some(words) = status.beyond_the_driver() {
        return Some((Colour::Warn, format!("Warning: {words}")));
    }
    if needs_driver && app.role == Some(Role::Standby) {
        return Some((Colour::Soft, "Taking over as the driver…".to_owned()));
    }
    closed_gate(app, status).or_else(|| next_stage(app, status, has_driver))
}

fn call_for_a_driver(app: &App, status: &Status) -> String {
    if app.place.read_only {
        return "Work is waiting for a driver.".to_owned();
    }
    let key = app.config.keys.name(Action::Drive);
    let goal = match &status.record.goal {
        Some(goal) => format!(", on to stage {}", goal.stage),
        None => String::new(),
    };
    format!("Work is waiting for a driver: {key} drives from here{goal}.")
}

fn closed_gate(app: &App, status: &Status) -> Option<News> {
    if status.phase != Phase::Waiting {
        return None;
    }
    match status.gate()? {
        Gate::Soaking { stage, until } => {
            let left = app.clock.left(until);
            Some((
                Colour::Soft,
                format!("Stage {stage} soaks for {left} more."),
            ))
        }
        Gate::Uptime { stage, until } => {
            let left = app.clock.left(until);
            Some((
                Colour::Soft,
                format!("Stage {stage} must stay up for {left} more."),
            ))
        }
        // A promotion runs the checks itself, so this gate is in nobody's way.
        Gate::Unchecked => None,
        gate => Some((Colour::Warn, format!("The gate is closed: {gate}"))),
    }
}

/// Says what will promote the next stage, if anything will.
fn next_stage(app: &App, status: &Status, has_driver: bool) -> Option<News> {
    if let Some(goal) = &status.record.goal {
        let key = app.config.keys.name(Action::CancelGoal);
        let words = format!(
            "Going on to stage {}, as {} asked; {key} withdraws that.",
            goal.stage, goal.by
        );
        return Some((Colour::Soft, words));
    }
    let due = status.scheduled()?;
    let stage = status.record.stage.next();
    let time = due.strftime("%a %H:%MZ");
    let words = format!("Stage {stage} is due in {}, {time}", app.clock.left(due));
    if has_driver {
        Some((Colour::Soft, format!("{words}.")))
    } else {
        Some((Colour::Warn, format!("{words}, if a driver runs then.")))
    }
}
