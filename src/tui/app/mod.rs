//! All of the console's state. Events and replies go in, and commands come out.

mod board;
mod causes;
mod change;
mod clock;
pub mod dialog;
mod filter;
pub mod form;
mod input;
mod inspect;
pub mod logs;
mod navigate;
pub mod picker;
pub mod recipes;
pub mod table;
pub mod trend;

use std::cell::Cell;
use std::sync::Arc;

use ratatui::layout::Size;
use tui_input::Input;

pub use self::board::{Board, Item};
use self::clock::Clock;
use self::dialog::Confirm;
pub use self::filter::Filter;
use self::form::Form;
use self::inspect::Inspected;
use self::logs::Logs;
use self::picker::Picker;
use self::recipes::Recipes;
use self::table::Table;
use self::trend::Trend;
use super::focus::Focus;
use super::jobs::Job;
use super::theme::{Colour, Theme};
use super::{Tour, grid, view};
use crate::config::Config;
use crate::fleet::PlainWorkload;
use crate::ops::guard::GUARD;
use crate::ops::preview::Reference;
use crate::ops::{Role, Snapshot};
use crate::placement::occupancy::Occupancy;
use crate::placement::preview::Preview;
use crate::port::{Place, PortError};
use crate::rollout::{Name, Store, Survey};

/// Who gets the keys.
pub enum Mode {
    Grid,
    /// Marking from this store to the cursor.
    Range(Name),
    Filter(Input),
    Page(Page, Scroll),
    Picker(Box<Picker>),
    Logs(Box<Logs>),
    Form(Box<Form>),
    Recipes(Recipes),
    /// Asking for the wave to move these stores to.
    Move(Vec<Name>, Input),
    /// Waiting for the proposal with this ticket. The form is returned to if it is refused.
    Proposing(u64, Option<Box<Form>>),
    Confirm(Box<Confirm>),
    /// Why something was not done.
    Refusal(String),
    /// Why a confirmed change failed. Unlike a refusal, a stray key does not close it.
    Failure(String),
    Quit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Help,
    /// With the group that the keys act on.
    Causes(usize),
    Store,
    Trend,
    History,
    Affinity,
}

/// The first line shown. Only drawing knows how far it can go, and pulls it back.
pub type Scroll = Cell<usize>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colouring {
    Wave,
    Zone,
    Health,
    Version,
}

/// What the cells show.
pub enum GridView {
    Progress,
    /// `None` until the first preview has been worked out.
    Affinity(Option<Preview>),
}

#[derive(Debug)]
pub enum Command {
    Run(Job),
    Ring,
    Copy(String),
    Repaint,
    Suspend,
    Quit,
}

/// A workload that is no rollout, and where its pods are.
pub struct OpenWorkload {
    pub reference: Reference,
    pub occupancy: Occupancy,
}

pub struct App {
    pub place: Place,
    pub config: Config,
    pub theme: Theme,
    pub tour: Option<Tour>,
    pub clock: Clock,
    pub size: Size,
    pub snapshot: Arc<Snapshot>,
    /// With none, the grid shows the cluster's nodes.
    pub rollout: Option<String>,
    pub workload: Option<OpenWorkload>,
    pub board: Board,
    pub layout: grid::Layout,
    pub filter: Filter,
    pub mode: Mode,
    pub grid_view: GridView,
    pub colouring: Colouring,
    /// What came of the last key.
    pub message: Option<(Colour, String)>,
    /// `None` while it only watches.
    pub role: Option<Role>,
    /// Confirmed changes that the cluster has not yet answered.
    pub saving: usize,
    /// `None` while the grid is shown.
    pub table: Option<Table>,
    pub trend: Trend,
    pub inspected: Option<Inspected>,
    pub contexts: Vec<String>,
    /// `None` until the picker has asked for them.
    pub namespaces: Option<Result<Vec<String>, PortError>>,
    /// Whether a log is being fetched.
    reading: bool,
    tickets: u64,
    commands: Vec<Command>,
}

impl App {
    pub fn new(
        place: Place,
        config: Config,
        theme: Theme,
        snapshot: Arc<Snapshot>,
        focus: Option<Focus>,
        tour: Option<Tour>,
    ) -> Self {
        let only = snapshot
            .rollouts
            .keys()
            .next()
            .filter(|_| snapshot.rollouts.len() == 1);
        let (rollout, workload) = match focus {
            Some(Focus::Workload(reference)) => (
                None,
                Some(OpenWorkload {
                    reference,
                    occupancy: Occupancy::default(),
                }),
            ),
            Some(Focus::Rollout(name)) => (Some(name), None),
            None => (only.cloned(), None),
        };
        let mut app = Self {
            place,
            config,
            theme,
            tour,
            clock: Clock::new(snapshot.at),
            size: Size::ZERO,
            mode: Mode::Grid,
            snapshot,
            rollout,
            workload,
            board: Board::default(),
            layout: grid::Layout::default(),
            filter: Filter::default(),
            grid_view: GridView::Progress,
            colouring: Colouring::Wave,
            message: None,
            role: None,
            saving: 0,
            table: None,
            trend: Trend::default(),
            inspected: None,
            contexts: Vec::new(),
            namespaces: None,
            reading: false,
            tickets: 0,
            commands: Vec::new(),
        };
        app.seat();
        if app.focus().is_none() && !app.snapshot.rollouts.is_empty() {
            app.open_picker();
        }
        app
    }

    pub fn observe(&mut self, snapshot: Arc<Snapshot>) {
        let before = std::mem::replace(&mut self.snapshot, snapshot);
        let surveyed = self
            .rollout
            .as_ref()
            .and_then(|name| before.rollout(name).ok());
        let same = match (surveyed, self.survey()) {
            (Some(before), Some(now)) => std::ptr::eq(&*before.survey, now),
            (None, None) => {
                let (old, new) = (&before.fleet, &self.snapshot.fleet);
                let workloads = old.plain_deployments.same_as(&new.plain_deployments)
                    && old.daemon_sets.same_as(&new.daemon_sets);
                old.nodes.same_as(&new.nodes)
                    && old.plain_pods.same_as(&new.plain_pods)
                    && workloads
            }
            _ => false,
        };
        if !same {
            self.seat();
            self.update_fetches();
        }
    }

    /// Returns whether the size is a new one.
    pub fn resize(&mut self, size: Size) -> bool {
        let changed = std::mem::replace(&mut self.size, size) != size;
        if changed {
            self.arrange();
        }
        changed
    }

    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn survey(&self) -> Option<&Survey> {
        Some(&self.snapshot.rollout(self.rollout.as_ref()?).ok()?.survey)
    }

    pub fn plain_workload(&self) -> Option<&PlainWorkload> {
        let Reference { kind, name } = &self.workload.as_ref()?.reference;
        self.snapshot.fleet.workload(*kind, name)
    }

    pub fn focus(&self) -> Option<Focus> {
        let workload = self
            .workload
            .as_ref()
            .map(|shown| Focus::Workload(shown.reference.clone()));
        self.rollout.clone().map(Focus::Rollout).or(workload)
    }

    /// The name on the Lease of what is shown.
    pub fn driven(&self) -> Option<&str> {
        self.rollout
            .as_deref()
            .or(self.workload.as_ref().map(|_| GUARD))
    }

    /// The store under the cursor.
    pub fn store(&self) -> Option<&Store> {
        self.survey()?.stores.get(self.board.current()?.source)
    }

    /// Whether the filter lets a place on the board through.
    pub fn matches(&self, item: &Item) -> bool {
        let state = self.survey().map(|survey| survey.stores[item.source].state);
        self.filter.accepts(&item.name, state, &self.snapshot.fleet)
    }

    pub fn hidden_marks(&self) -> usize {
        self.board
            .items
            .iter()
            .filter(|item| self.board.marks.contains(&item.name) && !self.matches(item))
            .count()
    }

    /// Gives every store, or with no rollout every node, its place on the board.
    fn seat(&mut self) {
        let members = match self.survey() {
            Some(survey) => survey
                .stores
                .iter()
                .map(|store| (store.name.clone(), store.zone.clone()))
                .collect(),
            None => {
                let label = self.config.defaults().zone_label;
                let nodes = self.snapshot.fleet.nodes.iter();
                let mut nodes: Vec<(Name, Name)> = nodes
                    .map(|node| {
                        (
                            node.name.as_str().into(),
                            node.zone(label.as_deref()).into(),
                        )
                    })
                    .collect();
                nodes.sort_by(|a, b| crate::fleet::text::natural(&a.0, &b.0));
                nodes
            }
        };
        let occupancy = self
            .plain_workload()
            .map(|workload| Occupancy::of(workload, &self.snapshot.fleet));
        if let Some(shown) = &mut self.workload {
            shown.occupancy = occupancy.unwrap_or_default();
        }
        let snapshot = Arc::clone(&self.snapshot);
        let shown = self
            .rollout
            .as_ref()
            .and_then(|name| snapshot.rollout(name).ok());
        if shown.is_some_and(|shown| self.trend.observe(&shown.survey)) {
            self.commands.push(Command::Ring);
        }
        self.board.seat(members);
        self.arrange();
    }

    fn arrange(&mut self) {
        self.layout.arrange(
            view::Areas::of(self).grid,
            &self.board.shape,
            self.board.cursor,
        );
    }

    fn say(&mut self, colour: Colour, words: impl Into<String>) {
        self.message = Some((colour, words.into()));
    }

    fn start_job(&mut self, job: Job) {
        self.commands.push(Command::Run(job));
    }
}
