//! A Deployment or DaemonSet that is no rollout: its pods by node, those that are Pending, and the recipes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::Sort;
use super::frame::Dialog;
use super::store::describe_pod;
use super::text::{self, Words, field, heading};
use crate::config::keys::Action;
use crate::fleet::Pod;
use crate::fleet::text::{count, some_of};
use crate::placement::occupancy::Occupancy;
use crate::placement::placed::Placed;
use crate::tui::app::recipes::{CHOICES, Recipes};
use crate::tui::app::{App, Scroll, Shown};
use crate::tui::theme::Ink;

pub fn sort(app: &App, occupancy: &Occupancy, node: &str) -> Sort {
    match occupancy.on(node) {
        _ if app
            .snapshot
            .fleet
            .nodes
            .get(node)
            .is_none_or(|node| !node.ready) =>
        {
            Sort::Offline
        }
        pods if pods.iter().any(|pod| pod.fault().is_some()) => Sort::Failing,
        [] => Sort::Empty,
        [pod] if pod.ready => Sort::Single,
        [_] => Sort::Starting,
        _ => Sort::Doubled,
    }
}

pub fn version_ink(version: usize) -> Ink {
    version.checked_sub(1).map_or(Ink::Good, Ink::Series)
}

/// The second line: the pods by version, and how many are ready and Pending.
pub fn strip(app: &App, occupancy: &Occupancy, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let versions = occupancy.versions.iter().zip(0..);
    let versions = versions.map(|(version, at)| {
        theme
            .bold(
                version_ink(at),
                format!("{} {}", version.pods, version.image),
            )
            .into()
    });
    let mut right = Words::from(theme.span(
        Ink::Text,
        format!("{} of {} ready", occupancy.ready(), occupancy.pods()),
    ));
    let pending = occupancy.pending.len();
    right.extend((pending > 0).then(|| theme.bold(Ink::Bad, format!("  {pending} Pending"))));
    text::sides(text::joined(versions, "   "), right, area, buffer);
}

pub fn news(app: &App, shown: &Shown) -> Option<(Ink, String)> {
    let Some(workload) = app.foreign() else {
        return Some((Ink::Bad, format!("{} is gone.", shown.reference)));
    };
    let placed = Placed::read(workload).ok().flatten();
    if let Some(placed) = placed
        .as_ref()
        .filter(|placed| placed.is_overwritten(workload))
    {
        return Some((
            Ink::Warn,
            format!(
                "Something else has overwritten its recipe: {}",
                placed.recipe
            ),
        ));
    }
    if app.snapshot.unguarded(workload).is_some() {
        let key = app.config.keys.name(Action::Drive);
        return Some((
            Ink::Warn,
            format!("No driver is guarding its zone: `rollwave run` would, or {key} from here."),
        ));
    }
    let pending = shown
        .occupancy
        .pending
        .first()
        .map(|pod| (Ink::Bad, format!("Pending: {}", why_pending(pod))));
    pending.or(placed.map(|placed| {
        let pin = placed
            .pin
            .map(|zone| format!(", guarded in {zone}"))
            .unwrap_or_default();
        (Ink::Soft, format!("Placed with {}{pin}", placed.recipe))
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

pub fn summary(occupancy: &Occupancy, node: &str) -> (Ink, String) {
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
        [] => (Ink::Soft, "no pod".to_owned()),
        pods => (
            Ink::Text,
            format!("{}: {}", count(pods.len(), "pod"), some_of(pods, 4)),
        ),
    }
}

pub fn pods(app: &App, occupancy: &Occupancy, node: &str) -> Vec<Words> {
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
        lines.push(theme.span(Ink::Warn, why).into());
    }
    lines
}

pub fn recipes(app: &App, recipes: &Recipes, over: Rect, buffer: &mut Buffer) {
    let (theme, mut body) = (&app.theme, Vec::new());
    for (at, (_, flag, purpose)) in CHOICES.iter().enumerate() {
        let mut line = Words::from(if at == recipes.chosen {
            theme.bold(Ink::Accent, format!("▸ {flag}"))
        } else {
            theme.span(Ink::Text, format!("  {flag}"))
        });
        if at == recipes.chosen && recipes.wants_number() {
            line.extend(text::typing(theme, &recipes.number, 6));
        }
        line.push_span(theme.span(
            Ink::Soft,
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
        || field(theme, "marked", Ink::Text, zones),
        |why| theme.span(Ink::Bad, why).into(),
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
        ink: Ink::Accent,
        body,
        prompt,
    }
    .draw(app, &scroll, over, buffer);
}
