//! A Deployment or DaemonSet that is no rollout: its pods by node, and those that are Pending.

use jiff::{SignedDuration, Timestamp};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::pod;
use crate::config::keys::Action;
use crate::fleet::Pod;
use crate::fleet::text::{age, count, some_of};
use crate::placement::occupancy::Occupancy;
use crate::placement::placed::Placed;
use crate::tui::app::{App, OpenWorkload};
use crate::tui::text::{self, StyledLine, heading};
use crate::tui::theme::Colour;

const FAILOVER_IS_NEWS_FOR: SignedDuration = SignedDuration::from_hours(12);

/// The second line: the pods by version, and how many are ready and Pending.
pub fn strip(app: &App, occupancy: &Occupancy, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let mut versions = Vec::new();
    for (behind, version) in occupancy.versions.iter().enumerate() {
        let words = format!("{} {}", version.pods, version.image);
        versions.push(theme.bold(Colour::version(behind), words).into());
    }
    let ready = format!("{} of {} ready", occupancy.ready(), occupancy.pods());
    let mut right = theme.line(Colour::Text, ready);
    let pending = occupancy.pending.len();
    if pending > 0 {
        right.push_span(theme.bold(Colour::Bad, format!("  {pending} Pending")));
    }
    if let Some(standing) = app.standing() {
        right = text::joined(
            [whereabouts(app, &standing.zone, standing.moved), right],
            "  ",
        );
    }
    text::sides(text::joined(versions, "   "), right, area, buffer);
}

pub fn news(app: &App, open: &OpenWorkload) -> Option<(Colour, String)> {
    let Some(workload) = app.plain_workload() else {
        return Some((Colour::Bad, format!("{} is gone.", open.reference)));
    };
    let placed = Placed::read(workload).ok().flatten();
    if let Some(placed) = &placed
        && placed.is_overwritten(workload)
    {
        let words = format!(
            "Something else has overwritten its recipe: {}",
            placed.recipe
        );
        return Some((Colour::Warn, words));
    }
    let is_unguarded = app.snapshot.unguarded(workload).is_some();
    if let Some(news) = failover(app, is_unguarded) {
        return Some(news);
    }
    if is_unguarded {
        let key = app.config.keys.name(Action::Drive);
        let words =
            format!("No driver is guarding its zone: `rollwave run` would, or {key} from here.");
        return Some((Colour::Warn, words));
    }
    if let Some(pod) = open.occupancy.pending.first() {
        return Some((Colour::Bad, format!("Pending: {}", why_pending(pod))));
    }
    let placed = placed?;
    let mut words = format!("Placed with {}", placed.recipe);
    if let Some(zone) = placed.pin {
        words += &format!(", guarded in {zone}");
    }
    Some((Colour::Soft, words))
}

/// A failover that is coming, or that was made lately.
fn failover(app: &App, is_unguarded: bool) -> Option<(Colour, String)> {
    let standing = app.standing()?;
    let zone = &standing.zone;
    let key = |action| app.config.keys.name(action);
    if !standing.zone_can_serve {
        let outlook = if is_unguarded {
            format!("nothing moves it until {} drives", key(Action::Drive))
        } else {
            let wait = age(standing.failover_after);
            format!("it fails over after {wait}, if a zone has room")
        };
        return Some((Colour::Bad, format!("Zone {zone} cannot serve: {outlook}.")));
    }
    let moved = standing.moved?;
    if is_unguarded || app.clock.now().duration_since(moved) > FAILOVER_IS_NEWS_FOR {
        return None;
    }
    let ago = app.clock.age(moved);
    let events = key(Action::Events);
    let words = format!("Failed over {ago} ago, and is now in {zone}; {events} shows why.");
    Some((Colour::Warn, words))
}

/// Where a guarded Deployment is, and when it last failed over.
pub fn whereabouts(app: &App, zone: &str, moved: Option<Timestamp>) -> StyledLine {
    let mut line = app.theme.line(Colour::Text, format!("▸ in {zone}"));
    if let Some(moved) = moved {
        let words = format!(", failed over {} ago", app.clock.age(moved));
        line.push_span(app.theme.span(Colour::Warn, words));
    }
    line
}

/// The scheduler's words, without what it goes on to say of claims and preemption.
fn why_pending(pod: &Pod) -> &str {
    let mut why = pod.holdup();
    for tail in [" no new claims", " preemption:"] {
        if let Some((start, _)) = why.split_once(tail) {
            why = start;
        }
    }
    why
}

pub fn summary(occupancy: &Occupancy, node: &str) -> (Colour, String) {
    let mut pods = Vec::new();
    for pod in occupancy.on(node) {
        let image = &occupancy.versions[occupancy.version(pod)].image;
        if pod.ready {
            pods.push(image.clone());
        } else {
            pods.push(format!("{image} ({})", pod.holdup()));
        }
    }
    if pods.is_empty() {
        return (Colour::Soft, "no pod".to_owned());
    }
    (
        Colour::Text,
        format!("{}: {}", count(pods.len(), "pod"), some_of(&pods, 4)),
    )
}

pub fn pods(app: &App, occupancy: &Occupancy, node: &str) -> Vec<StyledLine> {
    let theme = &app.theme;
    let here = occupancy.on(node);
    let mut lines = heading(theme, if here.is_empty() { "No pod" } else { "Pods" }).to_vec();
    lines.extend(here.iter().flat_map(|pod| pod::lines(app, pod)));
    let mut by_cause: Vec<(&str, Vec<&str>)> = Vec::new();
    for pod in &occupancy.pending {
        match by_cause
            .iter_mut()
            .find(|(why, _)| *why == why_pending(pod))
        {
            Some((_, pods)) => pods.push(&pod.meta.name),
            None => by_cause.push((why_pending(pod), vec![&pod.meta.name])),
        }
    }
    for (why, pods) in by_cause {
        let title = format!("Pending, on no node: {}", some_of(&pods, 2));
        lines.extend(heading(theme, &title));
        lines.push(theme.line(Colour::Warn, why));
    }
    lines
}
