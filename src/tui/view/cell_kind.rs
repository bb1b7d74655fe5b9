//! The kinds of cell, each with its shape and its name in the legend.

use crate::fleet::Pod;
use crate::placement::Likelihood;
use crate::placement::preview::Preview;
use crate::rollout::engine::{State, Store};
use crate::rollout::status::Status;
use crate::tui::app::{App, Item};
use crate::tui::theme::Colour;

pub struct Look {
    pub glyph: char,
    pub name: &'static str,
    /// Its colour when cells are coloured by health.
    pub health: Colour,
}

/// They sort in the legend's order.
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
    /// A node, where nothing is open.
    Ready,
    /// This and the next three are nodes by the pods that a workload has on them.
    Single,
    Starting,
    Doubled,
    Empty,
    /// This and the rest are the verdicts of the affinity preview.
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

    pub fn look(self) -> Look {
        let (glyph, name, health) = match self {
            Self::Updated => ('●', "updated", Colour::Good),
            Self::Updating => ('◐', "updating", Colour::Accent),
            Self::Failing => ('✗', "failing", Colour::Bad),
            Self::Queued => ('»', "queued", Colour::Soft),
            Self::Offline => ('○', "offline", Colour::Warn),
            Self::Blocked => ('▲', "blocked", Colour::Warn),
            Self::Drifted => ('≠', "drifted", Colour::Warn),
            Self::Held => ('■', "held", Colour::Notice),
            Self::RolledBack => ('◁', "rolled back", Colour::Notice),
            Self::Gone => ('?', "gone", Colour::Warn),
            Self::Next => ('+', "next", Colour::Soft),
            Self::Waiting => ('·', "waiting", Colour::Soft),
            Self::Ready => ('·', "ready", Colour::Good),
            Self::Single => ('●', "with one pod", Colour::Good),
            Self::Starting => ('◐', "not ready", Colour::Accent),
            Self::Doubled => ('2', "doubled up", Colour::Warn),
            Self::Empty => ('·', "empty", Colour::Soft),
            Self::Likely => ('●', "likely", Colour::Good),
            Self::Fits => ('·', "fit", Colour::Good),
            Self::Gap => ('◐', "with a gap", Colour::Warn),
            Self::Unfit => ('✗', "cannot fit", Colour::Bad),
        };
        Look {
            glyph,
            name,
            health,
        }
    }

    /// Whether it counts in the note under its zone's name.
    pub fn is_good(self) -> bool {
        matches!(
            self,
            Self::Updated
                | Self::Ready
                | Self::Single
                | Self::Doubled
                | Self::Likely
                | Self::Fits
                | Self::Gap
        )
    }

    pub fn of_store(status: &Status, store: &Store) -> Self {
        if store.state == State::Waiting && is_in_next_early_wave(status, store) {
            return Self::Next;
        }
        Self::of_state(store.state)
    }

    pub fn of_state(state: State) -> Self {
        match state {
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
            State::Waiting => Self::Waiting,
        }
    }

    /// `status` is the app's. It is passed in so that it is looked up once for all the cells.
    pub fn of(app: &App, status: Option<&Status>, item: &Item) -> Self {
        if let Some(preview) = app.preview() {
            return Self::of_verdict(preview, &item.name);
        }
        if let Some(status) = status {
            return Self::of_store(status, &status.stores[item.source]);
        }
        let node = app.snapshot.fleet.nodes.get(&item.name);
        if node.is_none_or(|node| !node.ready) {
            return Self::Offline;
        }
        match &app.workload {
            Some(workload) => Self::of_pods(workload.occupancy.on(&item.name)),
            None => Self::Ready,
        }
    }

    fn of_pods(pods: &[Pod]) -> Self {
        if pods.iter().any(|pod| pod.fault().is_some()) {
            return Self::Failing;
        }
        match pods {
            [] => Self::Empty,
            [pod] if pod.ready => Self::Single,
            [_] => Self::Starting,
            _ => Self::Doubled,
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

/// The last wave is everybody else, and needs no pointing out.
fn is_in_next_early_wave(status: &Status, store: &Store) -> bool {
    let record = &status.record;
    let is_next = store.wave == record.stage.next() && record.release.is_open();
    is_next && store.wave < record.last_stage
}
