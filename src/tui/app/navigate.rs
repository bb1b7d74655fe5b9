//! The keys that change only the console: moving, marking and looking.

use tui_input::Input;

use super::board::Item;
use super::input::opens;
use super::{
    App, Colouring, Command, Filter, Focus, GridView, Mode, OpenWorkload, Page, Scroll, Trend,
};
use crate::config::keys::Action;
use crate::rollout::{Name, State};
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

impl App {
    pub(super) fn act(&mut self, action: Action) {
        let previewing = matches!(self.grid_view, GridView::Affinity(_));
        let (name, zone) = self
            .board
            .current()
            .map(|item| (item.name.clone(), item.zone))
            .unzip();
        match action {
            _ if self.navigate(action) => {}
            Action::Mark => self.board.toggle(name.into_iter().collect()),
            Action::MarkRange => self.mode = name.map_or(Mode::Grid, Mode::Range),
            Action::MarkZone => self
                .board
                .toggle(self.board.names(|item| Some(item.zone) == zone)),
            Action::MarkWave => {
                let wave = self
                    .survey()
                    .zip(self.store())
                    .map(|(all, this)| all.names(|store| store.wave == this.wave));
                self.board.toggle(wave.unwrap_or_default());
            }
            Action::MarkMatches => self
                .board
                .toggle(self.board.names(|item| self.matches(item))),
            Action::Filter => {
                (self.filter, self.mode) = (Filter::default(), Mode::Filter(Input::default()))
            }
            Action::Clear if !self.board.marks.is_empty() => self.board.marks.clear(),
            Action::Clear if self.filter.is_on() => self.filter = Filter::default(),
            Action::Clear | Action::Affinity | Action::Quit if previewing => {
                self.set_grid_view(GridView::Progress)
            }
            Action::Clear => {}
            Action::Causes => self.mode = Mode::Page(Page::Causes(0), Scroll::new(0)),
            Action::Affinity if self.focus().is_some() => {
                self.set_grid_view(GridView::Affinity(None))
            }
            Action::Details if previewing => self.mode = Mode::Page(Page::Affinity, Scroll::new(0)),
            Action::Details | Action::Trend | Action::History | Action::Help => {
                self.mode =
                    opens(action).map_or(Mode::Grid, |page| Mode::Page(page, Scroll::new(0)));
            }
            Action::Color => {
                self.colouring = match self.colouring {
                    Colouring::Wave => Colouring::Zone,
                    Colouring::Zone => Colouring::Health,
                    Colouring::Health => Colouring::Version,
                    Colouring::Version => Colouring::Wave,
                };
            }
            Action::Open if self.has_unfinished_work() => {
                self.refuse("this console is driving unfinished work")
            }
            Action::Open => self.open_picker(),
            Action::Logs => self.open_logs(Mode::Grid),
            Action::Table | Action::Quit if self.table.is_some() => self.table = None,
            Action::Table => self.table = Some(Default::default()),
            Action::Sort | Action::Reverse => self.sort(action),
            Action::Copy => self.copy_names(),
            Action::Quit => self.quit(),
            _ => self.change(action),
        }
    }

    /// Returns whether the action is one that moves the cursor.
    pub(super) fn navigate(&mut self, action: Action) -> bool {
        let (cursor, bands, page) = (
            self.board.cursor,
            &self.board.shape.bands,
            self.layout.window().cast_signed(),
        );
        let zone_start = |ahead: usize| {
            self.board
                .current()
                .map_or(0, |at| bands[(at.zone + ahead) % bands.len()].start)
        };
        let to = match action {
            _ if let Some(row) = self.step_in_table(action) => row,
            Action::Left => cursor.saturating_sub(1),
            Action::Right => cursor + 1,
            Action::Up => self.layout.step(cursor, -1),
            Action::Down => self.layout.step(cursor, 1),
            Action::PageUp => self.layout.step(cursor, -page),
            Action::PageDown => self.layout.step(cursor, page),
            Action::First => 0,
            Action::Last => usize::MAX,
            Action::NextZone => zone_start(1),
            Action::PreviousZone => zone_start(bands.len().saturating_sub(1)),
            Action::NextTrouble | Action::PreviousTrouble => {
                let found = self.find_trouble(action == Action::NextTrouble);
                self.message = found
                    .is_none()
                    .then(|| (Colour::Soft, "No store is in trouble.".to_owned()));
                found.unwrap_or(cursor)
            }
            _ => return false,
        };
        self.board.go_to(to);
        true
    }

    /// How badly a store needs a look: the lower, the sooner.
    fn urgency(&self, item: &Item) -> Option<u8> {
        if let GridView::Affinity(Some(preview)) = &self.grid_view {
            let verdict = preview.verdict(&item.name)?;
            return (!verdict.fits || verdict.gap.is_some()).then_some(u8::from(verdict.fits));
        }
        match self.survey().map(|survey| survey.stores[item.source].state) {
            Some(state) => state
                .is_trouble()
                .then_some(u8::from(state != State::Failing)),
            None => {
                let pods = self
                    .workload
                    .as_ref()
                    .map_or(&[][..], |shown| shown.occupancy.on(&item.name));
                let offline = self
                    .snapshot
                    .fleet
                    .nodes
                    .get(&item.name)
                    .is_some_and(|node| !node.ready);
                let failing = pods.iter().any(|pod| pod.fault().is_some());
                (failing || offline || pods.len() > 1).then_some(u8::from(!failing))
            }
        }
    }

    /// Goes round the failing stores and then the others, so that dozens offline cannot bury one failure.
    fn find_trouble(&self, forward: bool) -> Option<usize> {
        let items = self.board.items.iter().enumerate();
        let mut round: Vec<_> = items
            .filter_map(|(at, item)| Some((self.urgency(item)?, at)))
            .collect();
        round.sort_unstable();
        let here = self.board.cursor;
        let next = match round.iter().position(|(_, at)| *at == here) {
            Some(at) => round[(at + if forward { 1 } else { round.len() - 1 }) % round.len()],
            None => {
                let worst = round.first()?.0;
                round.retain(|(urgency, _)| *urgency == worst);
                let after = round.partition_point(|(_, at)| *at < here);
                round[(after + if forward { 0 } else { round.len() - 1 }) % round.len()]
            }
        };
        Some(next.1)
    }

    /// Moving stretches the range. Any other action marks it first.
    pub(super) fn extend_range(&mut self, anchor: Name, action: Option<Action>) {
        let Some(action) = action.filter(|action| !self.navigate(*action)) else {
            self.mode = Mode::Range(anchor);
            return;
        };
        let range = self.range_from(&anchor);
        self.board.marks.extend(
            range
                .into_iter()
                .map(|at| self.board.items[at].name.clone()),
        );
        if !matches!(action, Action::MarkRange | Action::Mark | Action::Details) {
            self.act(action);
        }
    }

    pub(super) fn go_to_first_match(&mut self) {
        let first = self.board.items.iter().position(|item| self.matches(item));
        self.board.go_to(
            first
                .filter(|_| self.filter.is_on())
                .unwrap_or(self.board.cursor),
        );
    }

    pub(super) fn open(&mut self, focus: Focus) {
        if self.focus().as_ref() != Some(&focus) {
            (self.rollout, self.workload) = match focus {
                Focus::Rollout(name) => (Some(name), None),
                Focus::Workload(reference) => (
                    None,
                    Some(OpenWorkload {
                        reference,
                        occupancy: Default::default(),
                    }),
                ),
            };
            (self.role, self.trend) = (None, Trend::default());
            self.start_job(Job::Drive(None));
            self.set_grid_view(GridView::Progress);
            self.board.marks.clear();
            self.seat();
        }
    }

    pub(super) fn quit(&mut self) {
        if self.has_unfinished_work() {
            self.mode = Mode::Quit;
        } else {
            self.commands.push(Command::Quit);
        }
    }

    fn set_grid_view(&mut self, grid_view: GridView) {
        self.start_job(Job::Preview(
            self.focus()
                .filter(|_| matches!(grid_view, GridView::Affinity(_))),
        ));
        self.grid_view = grid_view;
    }
}
