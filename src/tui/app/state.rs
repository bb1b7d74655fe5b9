//! The console's state, and how it follows the cluster.

use std::collections::HashSet;
use std::sync::Arc;

use ratatui::layout::Size;

use super::board::{Board, Item};
use super::clock::Clock;
use super::filter::Filter;
use super::inspected::Inspected;
use super::modes::Mode;
use super::modes::stores::Watched;
use super::scroll::{self, Scroll};
use super::table::Table;
use super::trend::Trend;
use crate::config::Config;
use crate::config::keys::Action;
use crate::fleet::{PlainWorkload, text};
use crate::ops::remote::Remote;
use crate::ops::workload::Reference;
use crate::ops::{Duty, Role, Rollout, Snapshot};
use crate::placement::guard::Standing;
use crate::placement::occupancy::Occupancy;
use crate::placement::preview::Preview;
use crate::port::{Place, PortError};
use crate::rollout::analysis;
use crate::rollout::analysis::Group;
use crate::rollout::engine::{State, Store};
use crate::rollout::spec::{Sites, StoreId, Traits, Zone};
use crate::rollout::status::Status;
use crate::tui::areas::Areas;
use crate::tui::focus::Focus;
use crate::tui::grid;
use crate::tui::guide::Guide;
use crate::tui::host::Host;
use crate::tui::jobs::Job;
use crate::tui::program::Program;
use crate::tui::theme::{Colour, Theme};
use crate::tui::tour::Tour;

/// What the colour of a cell stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colouring {
    Wave,
    Zone,
    Health,
    Version,
}

impl Colouring {
    pub fn next(self) -> Self {
        match self {
            Self::Wave => Self::Zone,
            Self::Zone => Self::Health,
            Self::Health => Self::Version,
            Self::Version => Self::Wave,
        }
    }
}

/// What the cells show.
pub enum GridView {
    Progress,
    /// `None` until the first preview has been worked out.
    Affinity(Option<Preview>),
}

/// Something that is laid over the plain grid, and that `esc` takes away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Filter,
    Table,
    Preview,
}

/// What the app asks the event loop to do.
#[derive(Debug)]
pub enum Command {
    Run(Job),
    Ring,
    Copy(String),
    /// Gives the terminal to a program until that ends.
    Lend(Box<Program>),
    Repaint,
    Suspend,
    Quit,
}

/// A workload that is no rollout, and where its pods are.
pub struct OpenWorkload {
    pub reference: Reference,
    pub occupancy: Occupancy,
    /// `None` unless it is kept in one zone.
    pub standing: Option<Standing>,
}

pub struct App {
    pub place: Place,
    pub config: Config,
    pub theme: Theme,
    pub guide: Option<Guide>,
    pub clock: Clock,
    pub size: Size,
    pub snapshot: Arc<Snapshot>,
    /// With none, the grid shows the cluster's nodes.
    pub rollout: Option<String>,
    pub workload: Option<OpenWorkload>,
    pub board: Board,
    pub layout: grid::Layout,
    pub filter: Filter,
    /// The stores that the filter lets through, while it is on.
    matching: HashSet<StoreId>,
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
    /// The labels and inventory columns that the table shows.
    pub columns: Vec<String>,
    pub trend: Trend,
    pub inspected: Option<Inspected>,
    pub host: Host,
    pub watched: Watched,
    /// `None` until the picker has asked for them.
    pub namespaces: Option<Result<Vec<String>, PortError>>,
    /// In the order in which they were opened. Some may have been closed since by their own keys.
    pub(super) levels: Vec<Level>,
    /// The place on the store's page, while something that was opened from there is in front of it.
    pub(super) store_page: Option<Scroll>,
    pub(super) is_fetching_log: bool,
    /// The store that is being visited for the screen, with its rollout.
    pub(super) followed: Option<(String, StoreId)>,
    /// How many tickets have been given out. A reply carries the ticket of its job.
    tickets: u64,
    pub(super) commands: Vec<Command>,
}

impl App {
    pub fn new(
        place: Place,
        config: Config,
        host: Host,
        theme: Theme,
        snapshot: Arc<Snapshot>,
        focus: Option<Focus>,
        guide: Option<Guide>,
    ) -> Self {
        let watched = if focus.is_some() {
            Watched::Some
        } else {
            Watched::All
        };
        let focus = focus.or_else(|| only_rollout(&snapshot));
        let mut app = Self {
            place,
            config,
            theme,
            guide,
            clock: Clock::new(snapshot.at),
            size: Size::ZERO,
            mode: Mode::Grid,
            snapshot,
            rollout: None,
            workload: None,
            board: Board::default(),
            layout: grid::Layout::default(),
            filter: Filter::default(),
            matching: HashSet::new(),
            grid_view: GridView::Progress,
            colouring: Colouring::Wave,
            message: None,
            role: None,
            saving: 0,
            table: None,
            columns: Vec::new(),
            trend: Trend::default(),
            inspected: None,
            host,
            watched,
            namespaces: None,
            levels: Vec::new(),
            store_page: None,
            is_fetching_log: false,
            followed: None,
            tickets: 0,
            commands: Vec::new(),
        };
        if let Some(focus) = focus {
            app.set_focus(focus);
        }
        app.fill_board();
        app.go_to_first_failure();
        if app.focus().is_none() && !app.snapshot.rollouts.is_empty() {
            app.open_picker();
        }
        app
    }

    pub fn observe(&mut self, snapshot: Arc<Snapshot>) {
        let before = std::mem::replace(&mut self.snapshot, snapshot);
        if let Mode::Stores(stores) = &mut self.mode {
            stores.fill(&self.snapshot);
        }
        if !self.shows_the_same_as(&before) {
            self.fill_board();
            self.update_fetches();
        }
    }

    /// Compares by pointer, as a snapshot shares with the last one all that has not changed.
    fn shows_the_same_as(&self, before: &Snapshot) -> bool {
        let old_rollout = self
            .rollout
            .as_ref()
            .and_then(|name| before.rollout(name).ok());
        match (old_rollout, self.status()) {
            (Some(old), Some(new)) => std::ptr::eq(&*old.status, new),
            (None, None) => {
                let old = &before.fleet;
                let new = &self.snapshot.fleet;
                old.nodes.same_as(&new.nodes)
                    && old.plain_pods.same_as(&new.plain_pods)
                    && old.plain_deployments.same_as(&new.plain_deployments)
                    && old.daemon_sets.same_as(&new.daemon_sets)
            }
            _ => false,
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

    pub fn tour(&self) -> Option<Tour> {
        match self.guide {
            Some(Guide::Demo(tour)) => Some(tour),
            _ => None,
        }
    }

    /// It is set in a rehearsal.
    pub fn remote(&self) -> Option<&Remote> {
        match &self.guide {
            Some(Guide::Rehearsal(remote)) => Some(remote),
            _ => None,
        }
    }

    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn open_rollout(&self) -> Option<&Rollout> {
        self.snapshot.rollout(self.rollout.as_ref()?).ok()
    }

    pub fn status(&self) -> Option<&Status> {
        Some(&self.open_rollout()?.status)
    }

    pub fn plain_workload(&self) -> Option<&PlainWorkload> {
        let Reference { kind, name } = &self.workload.as_ref()?.reference;
        self.snapshot.fleet.workload(*kind, name)
    }

    pub fn focus(&self) -> Option<Focus> {
        if let Some(name) = &self.rollout {
            return Some(Focus::Rollout(name.clone()));
        }
        Some(Focus::Workload(self.workload.as_ref()?.reference.clone()))
    }

    pub(super) fn set_focus(&mut self, focus: Focus) {
        self.rollout = None;
        self.workload = None;
        match focus {
            Focus::Rollout(name) => self.rollout = Some(name),
            Focus::Workload(reference) => {
                self.workload = Some(OpenWorkload {
                    reference,
                    occupancy: Occupancy::default(),
                    standing: None,
                });
            }
        }
    }

    pub fn is_previewing(&self) -> bool {
        matches!(self.grid_view, GridView::Affinity(_))
    }

    /// The affinity preview, once it has been worked out.
    pub fn preview(&self) -> Option<&Preview> {
        match &self.grid_view {
            GridView::Affinity(preview) => preview.as_ref(),
            GridView::Progress => None,
        }
    }

    /// Whether the rollout is paused or halted.
    pub fn is_braked(&self) -> bool {
        self.status()
            .is_some_and(|status| status.record.brake.is_some())
    }

    pub fn is_held(&self, store: &str) -> bool {
        let store = self.status().and_then(|status| status.store(store));
        store.is_some_and(|store| store.state == State::Held)
    }

    pub fn are_all_held(&self, stores: &[StoreId]) -> bool {
        stores.iter().all(|store| self.is_held(store))
    }

    /// The stores that have failed, though they may have been held or rolled back since.
    pub fn failed_stores(&self) -> Vec<StoreId> {
        let has_failed = |store: &Store| match store.state {
            State::Failing => true,
            State::Gone => false,
            _ => store.counted,
        };
        self.status()
            .map(|status| status.names(has_failed))
            .unwrap_or_default()
    }

    pub fn causes(&self) -> Vec<Group> {
        match self.status() {
            Some(status) => analysis::find_causes(status, &self.snapshot.fleet),
            None => Vec::new(),
        }
    }

    /// The duty that drives what is shown.
    pub fn driven(&self) -> Option<Duty> {
        if self.workload.is_some() {
            return Some(Duty::ZoneGuard);
        }
        self.rollout.clone().map(Duty::Rollout)
    }

    /// The store under the cursor.
    pub fn store(&self) -> Option<&Store> {
        self.status()?.stores.get(self.board.current()?.source)
    }

    /// The stores' labels and columns. Where no rollout is open, there are only labels.
    pub fn traits(&self) -> Traits<'_> {
        let fleet = &self.snapshot.fleet;
        match self.status() {
            Some(status) => status.record.traits(fleet),
            None => Traits::of_labels(Sites::new(fleet, &self.place.namespace)),
        }
    }

    /// Whether the filter lets an item through.
    pub fn matches(&self, item: &Item) -> bool {
        self.matches_name(&item.name)
    }

    pub fn matches_name(&self, store: &StoreId) -> bool {
        !self.filter.is_on() || self.matching.contains(store)
    }

    /// Works out once what every frame asks about each cell.
    pub(super) fn apply_filter(&mut self) {
        if !self.filter.is_on() {
            return;
        }
        let traits = self.traits();
        let status = self.status();
        let matching = self.board.names(|item| {
            let state = status.map(|status| status.stores[item.source].state);
            self.filter.accepts(&item.name, state, &traits)
        });
        self.matching = matching.into_iter().collect();
    }

    pub fn hidden_marks(&self) -> usize {
        self.board
            .items
            .iter()
            .filter(|item| self.board.marks.contains(&item.name) && !self.matches(item))
            .count()
    }

    /// Puts every store on the board, or every node where no rollout is open.
    pub(super) fn fill_board(&mut self) {
        self.update_workload();
        self.update_trend();
        self.board.fill(self.names_and_zones());
        self.apply_filter();
        self.arrange();
    }

    fn update_workload(&mut self) {
        let Snapshot { fleet, at, .. } = &*self.snapshot;
        let workload = self.plain_workload();
        let occupancy = workload.map(|workload| Occupancy::of(workload, fleet));
        let standing = workload.and_then(|workload| Standing::of(workload, fleet, *at));
        let Some(open) = &mut self.workload else {
            return;
        };
        if let (Some(before), Some(now)) = (&open.standing, &standing)
            && now.is_news_after(before)
        {
            self.commands.push(Command::Ring);
        }
        open.occupancy = occupancy.unwrap_or_default();
        open.standing = standing;
    }

    /// How the open workload stands, if it is kept in one zone.
    pub fn standing(&self) -> Option<&Standing> {
        self.workload.as_ref()?.standing.as_ref()
    }

    fn names_and_zones(&self) -> Vec<(StoreId, Zone)> {
        if let Some(status) = self.status() {
            let stores = status.stores.iter();
            return stores
                .map(|store| (store.name.clone(), store.zone.clone()))
                .collect();
        }
        let zone_label = self.config.defaults().zone_label;
        let mut nodes: Vec<(StoreId, Zone)> = Vec::new();
        for node in self.snapshot.fleet.nodes.iter() {
            let zone = node.zone(zone_label.as_deref());
            nodes.push((node.name.as_str().into(), zone.into()));
        }
        nodes.sort_by(|(a, _), (b, _)| text::natural(a, b));
        nodes
    }

    fn update_trend(&mut self) {
        let Some(name) = &self.rollout else { return };
        let Ok(rollout) = self.snapshot.rollout(name) else {
            return;
        };
        let has_just_halted = self.trend.observe(&rollout.status);
        if has_just_halted {
            self.commands.push(Command::Ring);
        }
    }

    pub fn areas(&self) -> Areas {
        let mut areas = Areas::new(self.size);
        if self.is_previewing() && !self.board.marks.is_empty() {
            let fleet_rows = grid::Layout::fewest_rows(areas.grid.width, &self.board.shape);
            areas.make_room_for_affinity(fleet_rows);
        }
        areas
    }

    pub(super) fn arrange(&mut self) {
        self.layout
            .arrange(self.areas().grid, &self.board.shape, self.board.cursor);
    }

    pub(super) fn scroll(&self, scroll: &Scroll, action: Option<Action>) {
        scroll.set(scroll::moved(scroll.get(), action, self.size.height));
    }

    pub fn say(&mut self, colour: Colour, words: impl Into<String>) {
        self.message = Some((colour, words.into()));
    }

    pub(super) fn refuse(&mut self, cause: impl Into<String>) {
        self.mode = Mode::Refusal(cause.into(), None);
    }

    pub(super) fn new_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }

    pub(super) fn start_job(&mut self, job: Job) {
        self.commands.push(Command::Run(job));
    }
}

fn only_rollout(snapshot: &Snapshot) -> Option<Focus> {
    if snapshot.rollouts.len() != 1 {
        return None;
    }
    snapshot.rollouts.keys().next().cloned().map(Focus::Rollout)
}
