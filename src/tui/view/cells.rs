//! What each cell of the grid shows: its shape is the store's state, and its colour the operator's choice.

use super::workload;
use crate::placement::Likelihood;
use crate::placement::preview::Preview;
use crate::rollout::release::Outcome;
use crate::rollout::{State, Store, Survey};
use crate::tui::app::{App, Colouring, Lens, Mode, Spot};
use crate::tui::grid::{Band, Cell, Grid, Tone};
use crate::tui::theme::Ink;

/// One entry of the legend. They sort in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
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

impl Sort {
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
    pub fn look(self) -> (char, &'static str, Ink) {
        match self {
            Self::Updated => ('●', "updated", Ink::Good),
            Self::Updating => ('◐', "updating", Ink::Accent),
            Self::Failing => ('✗', "failing", Ink::Bad),
            Self::Queued => ('◔', "queued", Ink::Soft),
            Self::Offline => ('○', "offline", Ink::Warn),
            Self::Blocked => ('▲', "blocked", Ink::Warn),
            Self::Drifted => ('≠', "drifted", Ink::Warn),
            Self::Held => ('■', "held", Ink::Series(1)),
            Self::RolledBack => ('◁', "rolled back", Ink::Series(1)),
            Self::Gone => ('?', "gone", Ink::Warn),
            Self::Next => ('•', "next", Ink::Soft),
            Self::Waiting => ('·', "waiting", Ink::Soft),
            Self::Ready => ('•', "ready", Ink::Good),
            Self::Single => ('●', "with one pod", Ink::Good),
            Self::Starting => ('◐', "not ready", Ink::Accent),
            Self::Doubled => ('2', "doubled up", Ink::Warn),
            Self::Empty => ('·', "empty", Ink::Soft),
            Self::Likely => ('●', "likely", Ink::Good),
            Self::Fits => ('•', "fit", Ink::Good),
            Self::Gap => ('◐', "with a gap", Ink::Warn),
            Self::Unfit => ('✗', "cannot fit", Ink::Bad),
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

    pub fn of(app: &App, survey: Option<&Survey>, spot: &Spot) -> Self {
        match (survey, &app.lens) {
            (_, Lens::Affinity(Some(preview))) => Self::of_verdict(preview, &spot.name),
            (Some(survey), _) => Self::of_store(survey, &survey.stores[spot.source]),
            (None, _) if let Some(shown) = &app.workload => {
                workload::sort(app, &shown.occupancy, &spot.name)
            }
            (None, _)
                if app
                    .snapshot
                    .fleet
                    .nodes
                    .get(&spot.name)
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

pub fn version_ink(survey: &Survey, running: Option<u32>) -> Ink {
    match running.map(|number| survey.record.release.number.saturating_sub(number)) {
        None => Ink::Faint,
        Some(0) => Ink::Good,
        Some(older) => Ink::Series(older as usize - 1),
    }
}

pub fn grid(app: &App) -> Grid<'_> {
    let (board, survey) = (&app.board, app.survey());
    let previewing = matches!(app.lens, Lens::Affinity(Some(_)));
    let range = if let Mode::Range(anchor) = &app.mode {
        board.range_from(anchor)
    } else {
        0..0
    };
    let (mut cells, mut good) = (
        Vec::with_capacity(board.spots.len()),
        vec![0; board.zones.len()],
    );
    for (at, spot) in board.spots.iter().enumerate() {
        let sort = Sort::of(app, survey, spot);
        let (mut glyph, _, mut health) = sort.look();
        if let Some(occupancy) = app.workload.as_ref().map(|shown| &shown.occupancy) {
            match (sort, occupancy.on(&spot.name)) {
                (Sort::Doubled, pods) => {
                    glyph = char::from_digit(pods.len() as u32, 10).unwrap_or('*')
                }
                (Sort::Single, [pod]) if app.colouring != Colouring::Health => {
                    health = workload::version_ink(occupancy.version(pod))
                }
                _ => {}
            }
        }
        let ink = match (survey.filter(|_| !previewing), app.colouring) {
            (Some(survey), Colouring::Wave) => {
                Ink::wave(survey.stores[spot.source].wave, survey.record.waves)
            }
            (Some(survey), Colouring::Version) => {
                version_ink(survey, survey.stores[spot.source].running)
            }
            (_, Colouring::Zone) if !previewing => Ink::Zone(spot.zone),
            _ => health,
        };
        let (ink, tone) = match sort {
            Sort::Failing | Sort::Unfit => (Ink::Bad, Tone::Alarm),
            _ if app.filter.is_on() && app.matches(spot) => (ink, Tone::Found),
            _ if app.filter.is_on() => (Ink::Faint, Tone::Muted),
            Sort::Waiting | Sort::Ready | Sort::Fits | Sort::Empty => (ink, Tone::Muted),
            Sort::Updated | Sort::Updating => (ink, Tone::Filled),
            _ => (ink, Tone::Plain),
        };
        good[spot.zone] += usize::from(matches!(
            sort,
            Sort::Updated
                | Sort::Ready
                | Sort::Single
                | Sort::Doubled
                | Sort::Likely
                | Sort::Fits
                | Sort::Gap
        ));
        let marked = range.contains(&at) || board.marks.contains(&spot.name);
        cells.push(Cell {
            name: &spot.name,
            band: spot.zone,
            glyph,
            ink,
            tone,
            marked,
        });
    }
    let band = |zone: usize| Band {
        label: &board.zones[zone],
        note: format!("{}/{}", good[zone], board.shape.bands[zone].len()),
    };
    let alarms = if previewing {
        Sort::Unfit
    } else {
        Sort::Failing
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
