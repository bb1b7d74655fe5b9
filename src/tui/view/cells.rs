//! What each cell of the grid shows: its shape is the store's state, and its colour the operator's choice.

use super::workload;
use crate::placement::Likelihood;
use crate::placement::preview::Preview;
use crate::rollout::release::Outcome;
use crate::rollout::{State, Store, Survey};
use crate::tui::app::{App, Colouring, GridView, Item, Mode};
use crate::tui::grid::{Band, Cell, Grid, Tone};
use crate::tui::theme::Colour;

/// One entry of the legend. They sort in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellKind {
    Updated,
    Updating,
    Failing,
    Queued,
    Offline,
    Blocked,
    Drifted,
    Held,
    RolledBack,
    Gone,
    /// Waiting, in the wave that the next promotion releases.
    Next,
    Waiting,
    Ready,
    Single,
    Starting,
    Doubled,
    Empty,
    Likely,
    Fits,
    Gap,
    Unfit,
}

impl CellKind {
    pub const OF_STORES: [Self; 12] = [
        Self::Updated,
        Self::Updating,
        Self::Queued,
        Self::Next,
        Self::Waiting,
        Self::Failing,
        Self::Offline,
        Self::Blocked,
        Self::Drifted,
        Self::Held,
        Self::RolledBack,
        Self::Gone,
    ];

    /// Its glyph, its name, and its colour by health.
    pub fn look(self) -> (char, &'static str, Colour) {
        match self {
            Self::Updated => ('●', "updated", Colour::Good),
            Self::Updating => ('◐', "updating", Colour::Accent),
            Self::Failing => ('✗', "failing", Colour::Bad),
            Self::Queued => ('◔', "queued", Colour::Soft),
            Self::Offline => ('○', "offline", Colour::Warn),
            Self::Blocked => ('▲', "blocked", Colour::Warn),
            Self::Drifted => ('≠', "drifted", Colour::Warn),
            Self::Held => ('■', "held", Colour::Series(1)),
            Self::RolledBack => ('◁', "rolled back", Colour::Series(1)),
            Self::Gone => ('?', "gone", Colour::Warn),
            Self::Next => ('•', "next", Colour::Soft),
            Self::Waiting => ('·', "waiting", Colour::Soft),
            Self::Ready => ('•', "ready", Colour::Good),
            Self::Single => ('●', "with one pod", Colour::Good),
            Self::Starting => ('◐', "not ready", Colour::Accent),
            Self::Doubled => ('2', "doubled up", Colour::Warn),
            Self::Empty => ('·', "empty", Colour::Soft),
            Self::Likely => ('●', "likely", Colour::Good),
            Self::Fits => ('•', "fit", Colour::Good),
            Self::Gap => ('◐', "with a gap", Colour::Warn),
            Self::Unfit => ('✗', "cannot fit", Colour::Bad),
        }
    }

    pub fn of_store(survey: &Survey, store: &Store) -> Self {
        let record = &survey.record;
        match store.state {
            State::Gone => Self::Gone,
            State::Held => Self::Held,
            State::Failing => Self::Failing,
            State::Offline => Self::Offline,
            State::Drifted => Self::Drifted,
            State::Blocked => Self::Blocked,
            State::RolledBack => Self::RolledBack,
            State::Queued => Self::Queued,
            State::Updating => Self::Updating,
            State::Updated => Self::Updated,
            // The last wave is everybody else, and needs no pointing out.
            State::Waiting
                if store.wave < record.waves
                    && store.wave == record.stage + 1
                    && record.release.outcome == Outcome::Open =>
            {
                Self::Next
            }
            State::Waiting => Self::Waiting,
        }
    }

    pub fn of(app: &App, survey: Option<&Survey>, item: &Item) -> Self {
        match (survey, &app.grid_view) {
            (_, GridView::Affinity(Some(preview))) => Self::of_verdict(preview, &item.name),
            (Some(survey), _) => Self::of_store(survey, &survey.stores[item.source]),
            (None, _) if let Some(shown) = &app.workload => {
                workload::sort(app, &shown.occupancy, &item.name)
            }
            (None, _)
                if app
                    .snapshot
                    .fleet
                    .nodes
                    .get(&item.name)
                    .is_some_and(|node| node.ready) =>
            {
                Self::Ready
            }
            (None, _) => Self::Offline,
        }
    }

    fn of_verdict(preview: &Preview, name: &str) -> Self {
        match preview.verdict(name) {
            None => Self::Gone,
            Some(verdict) if !verdict.fits => Self::Unfit,
            Some(verdict) if verdict.gap.is_some() => Self::Gap,
            Some(verdict) if verdict.likelihood == Some(Likelihood::Likely) => Self::Likely,
            Some(_) => Self::Fits,
        }
    }
}

pub fn version_colour(survey: &Survey, running: Option<u32>) -> Colour {
    match running.map(|number| survey.record.release.number.saturating_sub(number)) {
        None => Colour::Faint,
        Some(0) => Colour::Good,
        Some(older) => Colour::Series(older as usize - 1),
    }
}

pub fn grid(app: &App) -> Grid<'_> {
    let (board, survey) = (&app.board, app.survey());
    let previewing = matches!(app.grid_view, GridView::Affinity(Some(_)));
    let range = if let Mode::Range(anchor) = &app.mode {
        board.range_from(anchor)
    } else {
        0..0
    };
    let (mut cells, mut good) = (
        Vec::with_capacity(board.items.len()),
        vec![0; board.zones.len()],
    );
    for (at, item) in board.items.iter().enumerate() {
        let sort = CellKind::of(app, survey, item);
        let (mut glyph, _, mut health) = sort.look();
        if let Some(occupancy) = app.workload.as_ref().map(|shown| &shown.occupancy) {
            match (sort, occupancy.on(&item.name)) {
                (CellKind::Doubled, pods) => {
                    glyph = char::from_digit(pods.len() as u32, 10).unwrap_or('*')
                }
                (CellKind::Single, [pod]) if app.colouring != Colouring::Health => {
                    health = workload::version_colour(occupancy.version(pod))
                }
                _ => {}
            }
        }
        let colour = match (survey.filter(|_| !previewing), app.colouring) {
            (Some(survey), Colouring::Wave) => {
                Colour::wave(survey.stores[item.source].wave, survey.record.waves)
            }
            (Some(survey), Colouring::Version) => {
                version_colour(survey, survey.stores[item.source].running)
            }
            (_, Colouring::Zone) if !previewing => Colour::Zone(item.zone),
            _ => health,
        };
        let (colour, tone) = match sort {
            CellKind::Failing | CellKind::Unfit => (Colour::Bad, Tone::Alarm),
            _ if app.filter.is_on() && app.matches(item) => (colour, Tone::Found),
            _ if app.filter.is_on() => (Colour::Faint, Tone::Muted),
            CellKind::Waiting | CellKind::Ready | CellKind::Fits | CellKind::Empty => {
                (colour, Tone::Muted)
            }
            CellKind::Updated | CellKind::Updating => (colour, Tone::Filled),
            _ => (colour, Tone::Plain),
        };
        good[item.zone] += usize::from(matches!(
            sort,
            CellKind::Updated
                | CellKind::Ready
                | CellKind::Single
                | CellKind::Doubled
                | CellKind::Likely
                | CellKind::Fits
                | CellKind::Gap
        ));
        let marked = range.contains(&at) || board.marks.contains(&item.name);
        cells.push(Cell {
            name: &item.name,
            band: item.zone,
            glyph,
            colour,
            tone,
            marked,
        });
    }
    let band = |zone: usize| Band {
        label: &board.zones[zone],
        note: format!("{}/{}", good[zone], board.shape.bands[zone].len()),
    };
    let alarms = if previewing {
        CellKind::Unfit
    } else {
        CellKind::Failing
    }
    .look()
    .1;
    Grid {
        cells,
        bands: (0..board.zones.len()).map(band).collect(),
        cursor: board.cursor,
        alarms,
    }
}
