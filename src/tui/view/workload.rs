//! A Deployment or DaemonSet that is no rollout: its pods by node, those that are Pending, and the recipes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::CellKind;
use super::frame::Dialog;
use super::store::describe_pod;
use super::text::{self, StyledLine, field, heading};
use crate::config::keys::Action;
use crate::fleet::Pod;
use crate::fleet::text::{count, some_of};
use crate::placement::occupancy::Occupancy;
use crate::placement::placed::Placed;
use crate::tui::app::recipes::{CHOICES, Recipes};
use crate::tui::app::{App, OpenWorkload, Scroll};
use crate::tui::theme::Colour;

pub fn sort(app: &App, occupancy: &Occupancy, node: &str) -> CellKind {
    match occupancy.on(node) {
        _ if app
            .snapshot
            .fleet
            .nodes
            .get(node)
            .is_none_or(|node| !node.ready) =>
        {
            CellKind::Offline
        }
        pods if pods.iter().any(|pod| pod.fault().is_some()) => CellKind::Failing,
        [] => CellKind::Empty,
        [pod] if pod.ready => CellKind::Single,
        [_] => CellKind::Starting,
        _ => CellKind::Doubled,
    }
}

pub fn version_colour(version: usize) -> Colour {
    version.checked_sub(1).map_or(Colour::Good, Colour::Series)
}

/// The second line: the pods by version, and how many are ready and Pending.
pub fn strip(app: &App, occupancy: &Occupancy, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let versions = occupancy.versions.iter().zip(0..);
    let versions = versions.map(|(version, at)| {
        theme
            .bold(
                version_colour(at),
                format!("{} {}", version.pods, version.image),
            )
            .into()
    });
    let mut right = StyledLine::from(theme.span(
        Colour::Text,
        format!("{} of {} ready", occupancy.ready(), occupancy.pods()),
    ));
    let pending = occupancy.pending.len();
    right.extend((pending > 0).then(|| theme.bold(Colour::Bad, format!("  {pending} Pending"))));
    text::sides(text::joined(versions, "   "), right, area, buffer);
}

pub fn news(app: &App, shown: &OpenWorkload) -> Option<(Colour, String)> {
    let Some(workload) = app.plain_workload() else {
        return Some((Colour::Bad, format!("{} is gone.", shown.reference)));
    };
    let placed = Placed::read(workload).ok().flatten();
    if let Some(placed) = placed
        .as_ref()
        .filter(|placed| placed.is_overwritten(workload))
    {
        return Some((
            Colour::Warn,
            format!(
                "Something else has overwritten its recipe: {}",
                placed.recipe
            ),
        ));
    }
    if app.snapshot.unguarded(workload).is_some() {
        let key = app.config.keys.name(Action::Drive);
        return Some((
            Colour::Warn,
            format!("No driver is guarding its zone: `rollwave run` would, or {key} from here."),
        ));
    }
    let pending = shown
        .occupancy
        .pending
        .first()
        .map(|pod| (Colour::Bad, format!("Pending: {}", why_pending(pod))));
    pending.or(placed.map(|placed| {
        let pin = placed
            .pin
            .map(|zone| format!(", guarded in {zone}"))
            .unwrap_or_default();
        (Colour::Soft, format!("Placed with {}{pin}", placed.recipe))
    }))
}

/// The scheduler's words, without what it goes on to say of preemption.
fn why_pending(pod: &Pod) -> &str {
    [" no new claims", " preemption:"]
        .iter()
        .fold(pod.holdup(), |why, tail| {
            why.split(tail).next().unwrap_or(why)
        })
}

pub fn summary(occupancy: &Occupancy, node: &str) -> (Colour, String) {
    let describe = |pod: &Pod| {
        let state = if pod.ready {
            String::new()
        } else {
            format!(" ({})", pod.holdup())
        };
        format!(
            "{}{state}",
            occupancy.versions[occupancy.version(pod)].image
        )
    };
    match occupancy
        .on(node)
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .as_slice()
    {
        [] => (Colour::Soft, "no pod".to_owned()),
        pods => (
            Colour::Text,
            format!("{}: {}", count(pods.len(), "pod"), some_of(pods, 4)),
        ),
    }
}

pub fn pods(app: &App, occupancy: &Occupancy, node: &str) -> Vec<StyledLine> {
    let (theme, here) = (&app.theme, occupancy.on(node));
    let mut lines = heading(theme, if here.is_empty() { "No pod" } else { "Pods" }).to_vec();
    lines.extend(here.iter().flat_map(|pod| describe_pod(app, pod)));
    let mut causes: Vec<(&str, Vec<&str>)> = Vec::new();
    for pod in &occupancy.pending {
        match causes.iter_mut().find(|(why, _)| *why == why_pending(pod)) {
            Some((_, pods)) => pods.push(&pod.meta.name),
            None => causes.push((why_pending(pod), vec![&pod.meta.name])),
        }
    }
    for (why, pods) in causes {
        lines.extend(heading(
            theme,
            &format!("Pending, on no node: {}", some_of(&pods, 2)),
        ));
        lines.push(theme.span(Colour::Warn, why).into());
    }
    lines
}

pub fn recipes(app: &App, recipes: &Recipes, over: Rect, buffer: &mut Buffer) {
    let (theme, mut body) = (&app.theme, Vec::new());
    for (at, (_, flag, purpose)) in CHOICES.iter().enumerate() {
        let mut line = StyledLine::from(if at == recipes.chosen {
            theme.bold(Colour::Accent, format!("▸ {flag}"))
        } else {
            theme.span(Colour::Text, format!("  {flag}"))
        });
        if at == recipes.chosen && recipes.wants_number() {
            line.extend(text::typing(theme, &recipes.number, 6));
        }
        line.push_span(theme.span(
            Colour::Soft,
            format!(
                "{}{purpose}",
                " ".repeat(29_usize.saturating_sub(line.width()))
            ),
        ));
        body.push(text::clip(line, Dialog::room(over)));
    }
    let zones = if recipes.zones.is_empty() {
        "none".to_owned()
    } else {
        some_of(&recipes.zones, 6)
    };
    let state = recipes.error.as_ref().map_or_else(
        || field(theme, "marked", Colour::Text, zones),
        |why| theme.span(Colour::Bad, why).into(),
    );
    let prompt = vec![
        state,
        text::hints(theme, [("enter", "preview it"), ("esc", "cancel")]),
    ];
    let scroll = Scroll::new(
        recipes
            .chosen
            .saturating_sub(usize::from(over.height.saturating_sub(6) / 2)),
    );
    Dialog {
        title: "Choose a recipe",
        colour: Colour::Accent,
        body,
        prompt,
    }
    .draw(app, &scroll, over, buffer);
}
