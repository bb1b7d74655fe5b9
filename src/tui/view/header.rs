//! The top line: which cluster and release this is, how fresh the view is, and who drives.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text::{self, StyledLine};
use crate::ops::{Link, Role};
use crate::placement::placed::Placed;
use crate::tui::app::App;
use crate::tui::theme::Colour;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, width) = (&app.theme, usize::from(area.width));
    let warning = Colour::warning(app.config.warning(&app.place.context));
    buffer.set_style(area, theme.bar(warning));
    let context = theme.badge(
        warning.unwrap_or(Colour::Soft),
        &text::tail(&app.place.context, (width / 3).max(8)),
    );
    let read_only = app
        .place
        .read_only
        .then(|| theme.span(Colour::Warn, "read-only").into());
    let standing = [link(app), read_only.unwrap_or_default(), driver(app)];
    let briefer = (1..=standing.len())
        .rev()
        .map(|parts| text::joined(standing[..parts].to_vec(), "  "));
    let mut right = text::fitting(briefer, width.saturating_sub(context.width() + 12));
    right.push_span(" ");

    let workload = app
        .workload
        .as_ref()
        .map(|shown| format!("  {}", shown.reference));
    let name = app
        .rollout
        .as_ref()
        .map(|name| format!("/{name}"))
        .or(workload)
        .unwrap_or_default();
    let subject = StyledLine::from(vec![
        context,
        theme.span(Colour::Soft, format!(" {}", app.place.namespace)),
        theme.bold(Colour::Text, name),
    ]);
    let choices = releases(app)
        .into_iter()
        .map(|release| text::joined([subject.clone(), release], "  "));
    let left = text::fitting(
        choices.chain([subject.clone()]),
        width.saturating_sub(right.width() + 1),
    );
    text::sides(left, right, area, buffer);
}

/// Ways to name the release, the fullest first.
fn releases(app: &App) -> Vec<StyledLine> {
    let Some(record) = app.survey().map(|survey| &survey.record) else {
        return Vec::new();
    };
    let (theme, before) = (&app.theme, record.predecessor());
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
    let tag = |image: &str| image.rsplit(':').next().unwrap_or(image).to_owned();
    let tags = with(old.as_deref().map(tag).as_deref(), &tag(&new));
    vec![
        with(old.as_deref(), &new),
        tags,
        with(None, &tag(&new)),
        number.clone().into(),
    ]
}

fn link(app: &App) -> StyledLine {
    let theme = &app.theme;
    StyledLine::from(match &app.snapshot.link {
        Link::Live if app.place.simulated => theme.bold(Colour::Series(1), "simulated"),
        Link::Live => theme.bold(Colour::Good, "live"),
        Link::Stale { since, .. } => {
            theme.badge(Colour::Bad, &format!("stale {}", app.clock.age(*since)))
        }
        Link::Loading | Link::Failing(_) => theme.span(Colour::Warn, "loading"),
    })
}

fn driver(app: &App) -> StyledLine {
    let concerned = app.rollout.is_some() || app.plain_workload().is_some_and(Placed::is_guarded);
    let Some(name) = app.driven().filter(|_| concerned) else {
        return StyledLine::default();
    };
    let holder = app
        .snapshot
        .driver(name)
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
