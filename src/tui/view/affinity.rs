//! The affinity preview: why the pod does not fit, the YAML for the marks, and the change to one store.

use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::text::{self, StyledLine, field, heading};
use super::{frame, store};
use crate::config::keys::Action;
use crate::fleet::Node;
use crate::fleet::text::{count, some_of};
use crate::placement::affinity;
use crate::placement::preview::{Preview, Verdict};
use crate::rollout;
use crate::tui::app::{App, GridView};
use crate::tui::theme::Colour;

const CAUSES_SHOWN: usize = 8;

fn judgement(verdict: Option<&Verdict>) -> (Colour, String) {
    match verdict.map(|verdict| (verdict, &verdict.gap)) {
        None => (Colour::Warn, "its node is gone".to_owned()),
        Some((verdict, _)) if !verdict.preempts.is_empty() => (
            Colour::Warn,
            format!(
                "needs room: it would preempt {}",
                verdict.preempts.join(", ")
            ),
        ),
        Some((verdict, _)) if !verdict.fits => (
            Colour::Bad,
            format!("cannot fit: {}", verdict.reasons.join("; ")),
        ),
        Some((_, Some(gap))) => (Colour::Warn, format!("fits, with a gap: {gap}")),
        Some((
            Verdict {
                likelihood: Some(lean),
                ..
            },
            _,
        )) => (
            Colour::Good,
            format!("fits: by its soft rules it is {lean}"),
        ),
        Some(_) => (Colour::Good, "fits".to_owned()),
    }
}

pub fn summary(app: &App, preview: &Preview) -> [(Colour, String); 2] {
    let (colour, words) = judgement(
        app.board
            .current()
            .and_then(|item| preview.verdict(&item.name)),
    );
    match words.split_once(": ") {
        Some((verdict, why)) => [(colour, verdict.to_owned()), (colour, why.to_owned())],
        None => {
            let subject = if app.workload.is_some() {
                "what becomes of its replicas"
            } else {
                "the change to it"
            };
            let more = format!(
                "{} shows {subject}, and what is unchecked",
                app.config.keys.name(Action::Details)
            );
            [(colour, words), (Colour::Soft, more)]
        }
    }
}

/// No more than `most` terms are written out, as a panel has room for few.
fn yaml(app: &App, most: usize) -> Vec<StyledLine> {
    let nodes: Vec<&Node> = app.snapshot.fleet.nodes.iter().collect();
    let label = app
        .survey()
        .and_then(|survey| survey.record.settings().zone_label.as_deref());
    let mut terms = affinity::terms_for(
        &nodes,
        |node| app.board.marks.contains(node.name.as_str()),
        label,
    );
    terms.node_selector_terms.truncate(most);
    let line = |line: &str| {
        let (key, value) = line.split_at(line.find(':').map_or(0, |colon| colon + 1));
        StyledLine::from(vec![
            app.theme.span(Colour::Soft, key),
            app.theme.bold(Colour::Text, value),
        ])
    };
    affinity::yaml(&terms).lines().map(line).collect()
}

fn marks_title(app: &App) -> String {
    format!(
        "Affinity for {}",
        count(app.board.marks.len(), "marked store")
    )
}

pub fn draw_under(app: &App, area: Rect, buffer: &mut Buffer) {
    if !area.is_empty() {
        let mut lines = yaml(app, area.height.into());
        let room = usize::from(area.height - 2);
        let more = format!("; {} shows it all", app.config.keys.name(Action::Details));
        let title = marks_title(app) + if lines.len() > room { &more } else { "" };
        // The outer keys are always the same, so they are the first to go.
        lines.drain(..lines.len().saturating_sub(room).min(3));
        text::put(
            lines,
            frame::border(app, &title, Colour::Faint, area, buffer),
            buffer,
        );
    }
}

/// What the release changes on the store under the cursor.
pub fn change(app: &App) -> Vec<StyledLine> {
    let Some((survey, store)) = app.survey().zip(app.store()) else {
        return Vec::new();
    };
    let Some(node) = app.snapshot.fleet.nodes.get(&store.name) else {
        return Vec::new();
    };
    let number = survey.record.release.number;
    let from = store
        .running
        .filter(|running| *running != number)
        .or(store.baseline);
    let diff = rollout::preview::change(&survey.record, node, from);
    let title = format!(
        "Release {number} {} on {}",
        if diff.is_empty() {
            "changes nothing"
        } else {
            "changes this"
        },
        store.name
    );
    heading(&app.theme, &title)
        .into_iter()
        .chain(diff.iter().map(|line| text::diff_line(&app.theme, line)))
        .collect()
}

pub fn lines(app: &App, most_terms: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let GridView::Affinity(Some(preview)) = &app.grid_view else {
        return vec![
            theme
                .span(Colour::Soft, "Loading the other pods on the nodes…")
                .into(),
        ];
    };
    let (colour, words) = judgement(
        app.board
            .current()
            .and_then(|item| preview.verdict(&item.name)),
    );
    let mut lines = vec![store::title(app), theme.span(colour, words).into()];
    let finding = |(is_warning, words)| {
        theme
            .span(
                if is_warning {
                    Colour::Warn
                } else {
                    Colour::Text
                },
                words,
            )
            .into()
    };
    lines.extend(preview.findings().into_iter().map(finding));
    if app.board.marks.is_empty() {
        lines.push(
            theme
                .span(Colour::Soft, "Mark stores or zones to see their affinity.")
                .into(),
        );
    } else {
        lines.extend(heading(theme, &marks_title(app)));
        lines.extend(yaml(app, most_terms));
    }
    lines.extend(change(app));

    let mut causes: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for verdict in app
        .board
        .items
        .iter()
        .filter_map(|item| preview.verdict(&item.name))
    {
        verdict
            .reasons
            .iter()
            .for_each(|reason| causes.entry(reason).or_default().push(&verdict.name));
    }
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|(_, stores)| std::cmp::Reverse(stores.len()));
    let stores = app.board.items.len();
    let fitting = app
        .board
        .names(|item| {
            preview
                .verdict(&item.name)
                .is_some_and(|verdict| verdict.fits)
        })
        .len();
    lines.extend(heading(
        theme,
        &format!("The pod fits {fitting} of {}", count(stores, "store")),
    ));
    for (cause, stores) in causes.iter().take(CAUSES_SHOWN) {
        lines.push(field(
            theme,
            &count(stores.len(), "store"),
            Colour::Text,
            format!("{cause}: {}", some_of(stores, 2)),
        ));
    }
    let others = causes.len().saturating_sub(CAUSES_SHOWN);
    lines.extend((others > 0).then(|| {
        field(
            theme,
            "",
            Colour::Soft,
            format!("and {}", count(others, "other reason")),
        )
    }));
    lines.extend(
        preview
            .unchecked
            .iter()
            .map(|what| field(theme, "unchecked", Colour::Soft, what)),
    );
    lines
}
