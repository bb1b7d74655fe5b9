//! What each cell of the grid shows: its shape is the store's state, and its colour the operator's choice.

use super::cell_kind::CellKind;
use super::palette;
use crate::fleet::ReleaseNumber;
use crate::rollout::status::Status;
use crate::tui::app::{App, Colouring, Item, Mode};
use crate::tui::grid::{Band, Cell, Grid, Tone};
use crate::tui::theme::Colour;

pub fn grid(app: &App) -> Grid<'_> {
    let board = &app.board;
    let status = app.status();
    let range = match &app.mode {
        Mode::Range(anchor) => board.range_from(anchor),
        _ => 0..0,
    };
    let mut cells = Vec::with_capacity(board.items.len());
    let mut good_by_zone = vec![0; board.zones.len()];
    for (at, item) in board.items.iter().enumerate() {
        let kind = CellKind::of(app, status, item);
        if kind.is_good() {
            good_by_zone[item.zone] += 1;
        }
        let tone = tone(app, item, kind);
        let colour = match tone {
            Tone::Alarm => Colour::Bad,
            Tone::Muted if app.filter.is_on() => Colour::Faint,
            _ => chosen_colour(app, status, item, kind),
        };
        cells.push(Cell {
            name: &item.name,
            band: item.zone,
            glyph: glyph(app, item, kind),
            colour,
            tone,
            marked: range.contains(&at) || board.marks.contains(&item.name),
        });
    }
    let band = |zone: usize| Band {
        label: &board.zones[zone],
        note: format!("{}/{}", good_by_zone[zone], board.shape.bands[zone].len()),
        colour: palette::zone(app, zone),
        is_pointed_at: app
            .standing()
            .is_some_and(|it| it.zone == *board.zones[zone]),
    };
    let alarm = if app.preview().is_some() {
        CellKind::Unfit
    } else {
        CellKind::Failing
    };
    Grid {
        cells,
        bands: (0..board.zones.len()).map(band).collect(),
        cursor: board.cursor,
        alarms: alarm.look().name,
    }
}

/// A node with several of a workload's pods shows their number.
fn glyph(app: &App, item: &Item, kind: CellKind) -> char {
    match &app.workload {
        Some(workload) if kind == CellKind::Doubled => {
            let pods = workload.occupancy.on(&item.name).len();
            char::from_digit(pods as u32, 10).unwrap_or('*')
        }
        _ => kind.look().glyph,
    }
}

fn tone(app: &App, item: &Item, kind: CellKind) -> Tone {
    if matches!(kind, CellKind::Failing | CellKind::Unfit) {
        return Tone::Alarm;
    }
    if app.filter.is_on() {
        return if app.matches(item) {
            Tone::Found
        } else {
            Tone::Muted
        };
    }
    match kind {
        CellKind::Waiting | CellKind::Ready | CellKind::Fits | CellKind::Empty => Tone::Muted,
        CellKind::Updated | CellKind::Updating => Tone::Filled,
        _ => Tone::Plain,
    }
}

/// The colour by the operator's colouring, or by health where that one does not apply. Trouble is always amber.
fn chosen_colour(app: &App, status: Option<&Status>, item: &Item, kind: CellKind) -> Colour {
    let is_trouble = kind.look().health == Colour::Warn;
    if is_trouble || app.preview().is_some() || app.colouring == Colouring::Health {
        return kind.look().health;
    }
    if app.colouring == Colouring::Zone {
        return Colour::zone(item.zone);
    }
    if let Some(status) = status {
        let store = &status.stores[item.source];
        return match app.colouring {
            Colouring::Version => release_colour(status, store.running),
            _ => Colour::wave(store.wave, status.record.last_stage),
        };
    }
    if kind == CellKind::Single
        && let Some(workload) = &app.workload
        && let [pod] = workload.occupancy.on(&item.name)
    {
        return Colour::version(workload.occupancy.version(pod));
    }
    kind.look().health
}

pub fn release_colour(status: &Status, running: Option<ReleaseNumber>) -> Colour {
    match running {
        Some(number) => {
            Colour::version(status.record.release.number.0.saturating_sub(number.0) as usize)
        }
        None => Colour::Faint,
    }
}
