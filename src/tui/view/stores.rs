//! Every store against every rollout: a row for each store, and a column for each rollout.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cell_kind::CellKind;
use super::frame;
use super::store::tag;
use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::engine::State;
use crate::rollout::status::{Standing, StoreRow, StoreTable};
use crate::tui::app::App;
use crate::tui::app::modes::stores::{Stores, Watched};
use crate::tui::areas::cut_top;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::Colour;

const GAP: usize = 3;

pub fn draw(app: &App, place: &Stores, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let rollouts = &place.table.rollouts;
    let stores = in_order(app, &place.table);
    let title = match app.watched {
        Watched::All => format!(
            "{} in {}",
            count(stores.len(), "store"),
            count(rollouts.len(), "rollout")
        ),
        Watched::Some | Watched::Failed(_) => "Stores".to_owned(),
    };
    let mut inside = frame::border(app, &title, Colour::Faint, area, buffer);
    let gaps = text::wrap(gaps(app), inside.width.into());
    let gaps_area = cut_top(&mut inside, gaps.len() as u16);
    text::put(gaps, gaps_area, buffer);

    let rows = usize::from(inside.height.saturating_sub(1));
    place
        .top
        .update(|top| top.min(stores.len().saturating_sub(rows)));
    place
        .left
        .update(|left| left.min(rollouts.len().saturating_sub(1)));
    let shown: Vec<_> = stores.iter().skip(place.top.get()).take(rows).collect();
    let mut lines = vec![StyledLine::default(); shown.len() + 1];
    let names = shown
        .iter()
        .map(|store| theme.line(Colour::Text, &store.name));
    add_column(&mut lines, theme.bold(Colour::Soft, "store").into(), names);
    for rollout in &rollouts[place.left.get()..] {
        let cells = shown
            .iter()
            .map(|store| cell(app, store.standing_in(rollout)));
        add_column(
            &mut lines,
            theme.bold(Colour::Accent, &rollout.name).into(),
            cells,
        );
    }
    text::put(lines, inside, buffer);
    frame::count_below(
        app,
        stores.len() - shown.len() - place.top.get(),
        inside,
        buffer,
    );
}

/// Says which rollouts are missing, so that the rest is not taken for all.
fn gaps(app: &App) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut lines = match &app.watched {
        Watched::All => Vec::new(),
        Watched::Some => vec![theme.line(Colour::Warn, "Loading the other rollouts…")],
        Watched::Failed(cause) => {
            vec![theme.line(
                Colour::Bad,
                format!("The other rollouts cannot be loaded: {cause}"),
            )]
        }
    };
    for unreadable in app.snapshot.unreadable_rollouts() {
        lines.push(theme.line(Colour::Bad, format!("Left out: {unreadable}")));
    }
    lines
}

/// The store under the cursor comes first, and then those in trouble. The filter leaves out what it does not match.
fn in_order<'a>(app: &App, table: &'a StoreTable) -> Vec<&'a StoreRow> {
    let here = app.board.current().map(|item| &item.name);
    let mut rows = Vec::from_iter(&table.stores);
    rows.retain(|row| app.matches_name(&row.name));
    // As `false` sorts first, each of these puts its stores ahead of the rest.
    rows.sort_by_key(|row| {
        let states = || row.rollouts.iter().map(|standing| standing.state);
        (
            Some(&row.name) != here,
            !states().any(|state| state == State::Failing),
            !states().any(State::is_trouble),
        )
    });
    rows
}

fn add_column(
    lines: &mut [StyledLine],
    heading: StyledLine,
    cells: impl Iterator<Item = StyledLine>,
) {
    let widest = lines.iter().map(StyledLine::width).max().unwrap_or(0);
    let start = if widest == 0 { 0 } else { widest + GAP };
    for (line, cell) in lines.iter_mut().zip([heading].into_iter().chain(cells)) {
        line.push_span(" ".repeat(start - line.width()));
        line.extend(cell);
    }
}

/// Its state, the version that it runs, and whether it serves.
fn cell(app: &App, standing: Option<&Standing>) -> StyledLine {
    let theme = &app.theme;
    let Some(standing) = standing else {
        return theme.line(Colour::Faint, "-");
    };
    let look = CellKind::of_state(standing.state).look();
    let mut line = theme.line(look.health, format!("{} {}", look.glyph, look.name));
    if let Some(version) = &standing.version {
        line.push_span(theme.span(Colour::Text, format!(" {}", tag(version))));
    }
    if !standing.serving {
        // Before a first install reaches it, a store is not expected to serve.
        let colour = if standing.target.is_some() {
            Colour::Bad
        } else {
            Colour::Soft
        };
        line.push_span(theme.span(colour, " not serving"));
    }
    line
}

pub fn hints(app: &App) -> StyledLine {
    let keys = &app.config.keys;
    let pair = |a: Action, b: Action| format!("{}/{}", keys.name(a), keys.name(b));
    let down_and_up = pair(Action::Down, Action::Up);
    let sideways = pair(Action::Left, Action::Right);
    let hints = [
        ("esc", "back"),
        (&down_and_up, "scroll"),
        (&sideways, "other rollouts"),
    ];
    text::hints(&app.theme, hints)
}
