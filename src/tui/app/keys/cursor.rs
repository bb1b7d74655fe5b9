//! The keys that move the cursor.

use crate::config::keys::Action;
use crate::rollout::engine::State;
use crate::tui::app::board::Item;
use crate::tui::app::scroll;
use crate::tui::app::state::App;
use crate::tui::theme::Colour;

/// How badly a store needs a look. The worst sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    Failing,
    Other,
}

impl Trouble {
    fn of(is_failing: bool, has_other_trouble: bool) -> Option<Self> {
        if is_failing {
            Some(Self::Failing)
        } else if has_other_trouble {
            Some(Self::Other)
        } else {
            None
        }
    }
}

impl App {
    /// Returns whether the action is one that moves the cursor.
    pub(super) fn move_cursor(&mut self, action: Action) -> bool {
        if matches!(action, Action::NextTrouble | Action::PreviousTrouble) {
            self.go_to_trouble(action == Action::NextTrouble);
            return true;
        }
        let Some(position) = self
            .step_in_table(action)
            .or_else(|| self.step_in_grid(action))
        else {
            return false;
        };
        self.board.go_to(position);
        true
    }

    fn step_in_grid(&self, action: Action) -> Option<usize> {
        let cursor = self.board.cursor;
        let page = self.layout.window().cast_signed();
        Some(match action {
            Action::Left => cursor.saturating_sub(1),
            Action::Right => cursor + 1,
            Action::Up => self.layout.step(cursor, -1),
            Action::Down => self.layout.step(cursor, 1),
            Action::PageUp => self.layout.step(cursor, -page),
            Action::PageDown => self.layout.step(cursor, page),
            Action::First => 0,
            Action::Last => usize::MAX,
            Action::NextZone => self.start_of_zone_ahead(1),
            Action::PreviousZone => {
                self.start_of_zone_ahead(self.board.zones.len().saturating_sub(1))
            }
            _ => return None,
        })
    }

    /// The first zone follows the last.
    fn start_of_zone_ahead(&self, zones: usize) -> usize {
        let bands = &self.board.shape.bands;
        match self.board.current() {
            Some(item) => bands[(item.zone + zones) % bands.len()].start,
            None => 0,
        }
    }

    /// Where a key leads in the table, if that is shown and the key is one that moves in it.
    fn step_in_table(&self, action: Action) -> Option<usize> {
        let table = self.table.as_ref()?;
        let action = match action {
            Action::Left => Action::Up,
            Action::Right => Action::Down,
            other => other,
        };
        if !scroll::is_vertical(action) {
            return None;
        }
        let rows = self.rows(table);
        let here = rows.iter().position(|at| *at == self.board.cursor)?;
        let row = scroll::moved(here, Some(action), self.size.height);
        rows.get(row).or(rows.last()).copied()
    }

    pub(super) fn go_to_first_match(&mut self) {
        if !self.filter.is_on() {
            return;
        }
        if let Some(first) = self.board.items.iter().position(|item| self.matches(item)) {
            self.board.go_to(first);
        }
    }

    /// Whoever opens a rollout has most likely been paged for this store.
    pub(in crate::tui::app) fn go_to_first_failure(&mut self) {
        let is_failing = |item| self.trouble(item) == Some(Trouble::Failing);
        if let Some(first) = self.board.items.iter().position(is_failing) {
            self.board.go_to(first);
        }
    }

    fn go_to_trouble(&mut self, forward: bool) {
        self.message = None;
        match self.find_trouble(forward) {
            Some(position) => self.board.go_to(position),
            None => self.say(Colour::Soft, "No store is in trouble."),
        }
    }

    /// Goes round the failing stores and then the others, so that dozens offline cannot bury one failure.
    fn find_trouble(&self, forward: bool) -> Option<usize> {
        let items = self.board.items.iter().enumerate();
        let mut round: Vec<_> = items
            .filter_map(|(at, item)| Some((self.trouble(item)?, at)))
            .collect();
        round.sort_unstable();
        let (worst, _) = *round.first()?;
        let cursor = self.board.cursor;
        let (before, after) = match round.iter().position(|(_, at)| *at == cursor) {
            Some(here) => (here + round.len() - 1, here + 1),
            // From a store that is well, the search begins at the nearest of the worst.
            None => {
                round.retain(|(trouble, _)| *trouble == worst);
                let next = round.partition_point(|(_, at)| *at < cursor);
                (next + round.len() - 1, next)
            }
        };
        let stop = if forward { after } else { before };
        let (_, position) = round[stop % round.len()];
        Some(position)
    }

    fn trouble(&self, item: &Item) -> Option<Trouble> {
        if let Some(preview) = self.preview() {
            let verdict = preview.verdict(&item.name)?;
            return Trouble::of(!verdict.fits, verdict.gap.is_some());
        }
        if let Some(status) = self.status() {
            let state = status.stores[item.source].state;
            return Trouble::of(state == State::Failing, state.is_trouble());
        }
        let pods = match &self.workload {
            Some(workload) => workload.occupancy.on(&item.name),
            None => &[],
        };
        let node = self.snapshot.fleet.nodes.get(&item.name);
        let is_offline = node.is_some_and(|node| !node.ready);
        let is_failing = pods.iter().any(|pod| pod.fault().is_some());
        Trouble::of(is_failing, is_offline || pods.len() > 1)
    }
}
