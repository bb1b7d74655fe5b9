//! The affinity preview: why the pod does not fit, the YAML for the marks, and the change to one store.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{frame, store};
use crate::config::keys::Action;
use crate::fleet::Node;
use crate::fleet::selector::NodeTerms;
use crate::fleet::text::{count, some_of};
use crate::placement::affinity;
use crate::placement::preview::Preview;
use crate::rollout::engine::preview;
use crate::tui::app::App;
use crate::tui::text::{self, StyledLine, field, heading};
use crate::tui::theme::Colour;
use std::collections::HashSet;

const REASONS_SHOWN: usize = 8;

/// Says whether the pod fits the store under the cursor.
fn verdict_here(app: &App, preview: &Preview) -> (Colour, String) {
    let Some(verdict) = app
        .board
        .current()
        .and_then(|item| preview.verdict(&item.name))
    else {
        return (Colour::Warn, "its node is gone".to_owned());
    };
    if !verdict.preempts.is_empty() {
        let victims = verdict.preempts.join(", ");
        (
            Colour::Warn,
            format!("needs room: it would preempt {victims}"),
        )
    } else if !verdict.fits {
        (
            Colour::Bad,
            format!("cannot fit: {}", verdict.reasons.join("; ")),
        )
    } else if let Some(gap) = &verdict.gap {
        (Colour::Warn, format!("fits, with a gap: {gap}"))
    } else if let Some(likelihood) = verdict.likelihood {
        (
            Colour::Good,
            format!("fits: by its soft rules it is {likelihood}"),
        )
    } else {
        (Colour::Good, "fits".to_owned())
    }
}

pub fn summary(app: &App, preview: &Preview) -> [(Colour, String); 2] {
    let (colour, words) = verdict_here(app, preview);
    if let Some((verdict, why)) = words.split_once(": ") {
        return [(colour, verdict.to_owned()), (colour, why.to_owned())];
    }
    let subject = if !app.board.marks.is_empty() {
        "the marks' affinity as YAML"
    } else if app.workload.is_some() {
        "what becomes of its replicas"
    } else {
        "the change to it"
    };
    let key = app.config.keys.name(Action::Details);
    let more = format!("{key} shows {subject}, and what is unchecked");
    [(colour, words), (Colour::Soft, more)]
}

fn terms_of_the_marks(app: &App) -> NodeTerms {
    let nodes: Vec<&Node> = app.snapshot.fleet.nodes.iter().collect();
    let zone_label = app
        .status()
        .and_then(|status| status.record.settings().zone_label.as_deref());
    let sites = app.sites();
    let marked = app.board.marks.iter().filter_map(|store| sites.of(store));
    let marked: HashSet<&str> = marked
        .flat_map(|site| site.nodes())
        .map(|node| &*node.name)
        .collect();
    let is_marked = |node: &Node| marked.contains(&*node.name);
    affinity::terms_for(&nodes, is_marked, zone_label)
}

/// The affinity of the marks, written as selectors.
fn in_one_line(app: &App) -> StyledLine {
    let terms = terms_of_the_marks(app).node_selector_terms;
    let requirements = terms
        .iter()
        .flat_map(|term| term.match_expressions.iter().chain(&term.match_fields));
    let selectors: Vec<_> = requirements.map(ToString::to_string).collect();
    field(&app.theme, "affinity", Colour::Text, selectors.join(" or "))
}

/// No more than `most_terms` are written out, as a panel has room for few.
fn yaml(app: &App, most_terms: usize) -> Vec<StyledLine> {
    let mut terms = terms_of_the_marks(app);
    terms.node_selector_terms.truncate(most_terms);
    let written = affinity::yaml(&terms);
    let lines = written.lines();
    lines
        .map(|line| super::yaml::line(&app.theme, line))
        .collect()
}

fn marks_title(app: &App) -> String {
    format!(
        "Affinity for {}",
        count(app.board.marks.len(), "marked store")
    )
}

/// Draws the affinity of the marks under the grid.
pub fn draw_panel(app: &App, area: Rect, buffer: &mut Buffer) {
    if area.is_empty() {
        return;
    }
    if area.height == 1 {
        return text::put([in_one_line(app)], area, buffer);
    }
    let mut lines = yaml(app, area.height.into());
    let mut title = marks_title(app);
    let excess = lines.len().saturating_sub(usize::from(area.height - 2));
    if excess > 0 {
        title += &format!("; {} shows it all", app.config.keys.name(Action::Details));
        // The three outer keys are always the same, so they are the first to go.
        lines.drain(..excess.min(3));
    }
    let inside = frame::border(app, &title, Colour::Faint, area, buffer);
    text::put(lines, inside, buffer);
}

/// What the release changes on the store under the cursor.
pub fn change(app: &App) -> Vec<StyledLine> {
    let (Some(status), Some(store)) = (app.status(), app.store()) else {
        return Vec::new();
    };
    let Some(site) = status.record.sites(&app.snapshot.fleet).of(&store.name) else {
        return Vec::new();
    };
    let number = status.record.release.number;
    let from = match store.running {
        Some(running) if running != number => Some(running),
        _ => store.baseline,
    };
    let diff = preview::template_diff(&status.record, &site, from);
    let what = if diff.is_empty() { "nothing" } else { "this" };
    let title = format!("Release {number} changes {what} on {}", store.name);
    let mut lines = heading(&app.theme, &title).to_vec();
    lines.extend(diff.iter().map(|line| text::diff_line(&app.theme, line)));
    lines
}

pub fn lines(app: &App, most_terms: usize) -> Vec<StyledLine> {
    let theme = &app.theme;
    let Some(preview) = app.preview() else {
        return vec![theme.line(Colour::Soft, "Loading the other pods on the nodes…")];
    };
    let (colour, words) = verdict_here(app, preview);
    let mut lines = vec![store::title(app), theme.line(colour, words)];
    for (is_warning, words) in preview.findings() {
        let colour = if is_warning {
            Colour::Warn
        } else {
            Colour::Text
        };
        lines.push(theme.line(colour, words));
    }
    if app.board.marks.is_empty() {
        lines.push(theme.line(Colour::Soft, "Mark stores or zones to see their affinity."));
    } else {
        lines.extend(heading(theme, &marks_title(app)));
        lines.extend(yaml(app, most_terms));
    }
    lines.extend(change(app));
    lines.extend(fit_across_the_fleet(app, preview));
    for what in &preview.unchecked {
        lines.push(field(theme, "unchecked", Colour::Soft, what));
    }
    lines
}

/// How many stores the pod fits, and the commonest reasons why it does not fit the others.
fn fit_across_the_fleet(app: &App, preview: &Preview) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut fitting = 0;
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for verdict in app
        .board
        .items
        .iter()
        .filter_map(|item| preview.verdict(&item.name))
    {
        fitting += usize::from(verdict.fits);
        for reason in &verdict.reasons {
            by_reason.entry(reason).or_default().push(&verdict.name);
        }
    }
    let mut by_reason: Vec<_> = by_reason.into_iter().collect();
    by_reason.sort_by_key(|(_, stores)| Reverse(stores.len()));

    let all = count(app.board.items.len(), "store");
    let mut lines = heading(theme, &format!("The pod fits {fitting} of {all}")).to_vec();
    for (reason, stores) in by_reason.iter().take(REASONS_SHOWN) {
        let words = format!("{reason}: {}", some_of(stores, 2));
        lines.push(field(
            theme,
            &count(stores.len(), "store"),
            Colour::Text,
            words,
        ));
    }
    if by_reason.len() > REASONS_SHOWN {
        let others = count(by_reason.len() - REASONS_SHOWN, "other reason");
        lines.push(field(theme, "", Colour::Soft, format!("and {others}")));
    }
    lines
}
