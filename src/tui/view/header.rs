//! The top line: which cluster and release this is, how fresh the view is, and who drives.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::store::tag;
use crate::ops::{Link, Role};
use crate::placement::placed::Placed;
use crate::tui::app::App;
use crate::tui::focus::Focus;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let width = usize::from(area.width);
    let warning = Colour::warning(app.config.warning(&app.place.context));
    buffer.set_style(area, theme.bar(warning));
    let context = text::tail(&app.place.context, (width / 3).max(8));
    let context = theme.badge(warning.unwrap_or(Colour::Soft), &context);

    let right = status(app, width.saturating_sub(context.width() + 12));
    let subject = StyledLine::from(vec![
        context,
        theme.span(Colour::Soft, format!(" {}", app.place.namespace)),
        theme.bold(Colour::Text, open_name(app)),
    ]);
    let with_release = releases(app)
        .into_iter()
        .map(|release| text::joined([subject.clone(), release], "  "));
    let room = width.saturating_sub(right.width() + 1);
    let left = text::fitting(with_release.chain([subject.clone()]), room);
    text::sides(left, right, area, buffer);
}

fn open_name(app: &App) -> String {
    match app.focus() {
        Some(Focus::Rollout(name)) => format!("/{name}"),
        Some(Focus::Workload(reference)) => format!("  {reference}"),
        None => String::new(),
    }
}

/// The link, whether the context is read-only, and the driver, as far as they fit.
fn status(app: &App, width: usize) -> StyledLine {
    let mut parts = vec![link(app)];
    if app.place.read_only {
        parts.push(app.theme.line(Colour::Warn, "read-only"));
    }
    parts.push(driver(app));
    let first = |count: usize| text::joined(parts[..count].to_vec(), "  ");
    let mut line = text::fitting((1..=parts.len()).rev().map(first), width);
    line.push_span(" ");
    line
}

/// Ways to name the release, the fullest first.
fn releases(app: &App) -> Vec<StyledLine> {
    let Some(record) = app.status().map(|status| &status.record) else {
        return Vec::new();
    };
    let theme = &app.theme;
    let before = record.predecessor();
    let number = theme.span(Colour::Text, format!("release {}", record.release.number));
    let new = record.release.image_against(before);
    let old = before
        .map(|before| before.image_against(Some(&record.release)))
        .filter(|old| *old != new);
    let with = |old: Option<&str>, new: &str| {
        let old = old.map(|old| format!("{old} → ")).unwrap_or_default();
        StyledLine::from(vec![
            number.clone(),
            theme.span(Colour::Soft, format!("  {old}")),
            theme.bold(Colour::Text, new),
        ])
    };
    vec![
        with(old.as_deref(), &new),
        with(old.as_deref().map(tag), tag(&new)),
        with(None, tag(&new)),
        number.clone().into(),
    ]
}

fn link(app: &App) -> StyledLine {
    let theme = &app.theme;
    StyledLine::from(match &app.snapshot.link {
        Link::Live if app.place.simulated => theme.bold(Colour::Notice, "simulated"),
        Link::Live => theme.bold(Colour::Good, "live"),
        Link::Stale { since, .. } => {
            theme.badge(Colour::Bad, &format!("stale {}", app.clock.age(*since)))
        }
        Link::Loading | Link::Failing(_) => theme.span(Colour::Warn, "loading"),
    })
}

fn driver(app: &App) -> StyledLine {
    let can_be_driven =
        app.rollout.is_some() || app.plain_workload().is_some_and(Placed::is_guarded);
    let duty = match app.driven() {
        Some(duty) if can_be_driven => duty,
        _ => return StyledLine::default(),
    };
    let holder = app
        .snapshot
        .held_lease(&duty)
        .and_then(|lease| lease.holder.as_deref());
    let (colour, who) = match (&app.role, holder) {
        (Some(Role::Driving), _) => (Colour::Text, "you".to_owned()),
        // What follows the last slash only tells one process from another.
        (_, Some(holder)) => {
            let who = holder.rsplit_once('/').map_or(holder, |(who, _)| who);
            (
                Colour::Text,
                text::tail(who, usize::from(app.size.width / 5)),
            )
        }
        _ => (Colour::Soft, "none".to_owned()),
    };
    vec![
        app.theme.span(Colour::Soft, "driver: "),
        app.theme.span(colour, who),
    ]
    .into()
}
