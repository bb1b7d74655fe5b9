//! The grid's other face: the same stores, cursor and marks, in sorted rows.

use std::cmp::Ordering;

use super::{App, Scroll};
use crate::config::keys::Action;
use crate::rollout::{State, Store};
use crate::tui::view::Areas;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Column {
    #[default]
    State,
    Name,
    Zone,
    Wave,
    Running,
    Reason,
}

impl Column {
    pub const ALL: [Self; 6] = [
        Self::Name,
        Self::Zone,
        Self::Wave,
        Self::State,
        Self::Running,
        Self::Reason,
    ];

    fn compare(self, a: &Store, b: &Store) -> Ordering {
        let urgency = |it: &Store| {
            (
                it.state != State::Failing,
                !it.state.is_trouble(),
                !it.is_busy(),
                it.state,
            )
        };
        match self {
            Self::State => urgency(a).cmp(&urgency(b)),
            Self::Wave => a.wave.cmp(&b.wave),
            Self::Running => a.running.cmp(&b.running),
            Self::Reason => (a.reason.is_none(), &a.reason).cmp(&(b.reason.is_none(), &b.reason)),
            Self::Name | Self::Zone => Ordering::Equal,
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub column: Column,
    pub reversed: bool,
    pub top: Scroll,
}

impl App {
    /// Places on the board, in the table's order. The cursor's is always there, as keys act on it.
    pub fn rows(&self, table: &Table) -> Vec<usize> {
        let (items, survey) = (&self.board.items, self.survey());
        let mut rows: Vec<_> = (0..items.len())
            .filter(|at| *at == self.board.cursor || self.matches(&items[*at]))
            .collect();
        rows.sort_by(|a, b| {
            let (a, b) = (&items[*a], &items[*b]);
            let order = match (table.column, survey) {
                (Column::Zone, _) => a.zone.cmp(&b.zone),
                (column, Some(survey)) => {
                    column.compare(&survey.stores[a.source], &survey.stores[b.source])
                }
                (_, None) => Ordering::Equal,
            };
            let order = order.then(a.source.cmp(&b.source));
            if table.reversed {
                order.reverse()
            } else {
                order
            }
        });
        rows
    }

    /// From a store to the cursor, in the order that is on the screen.
    pub fn range_from(&self, anchor: &str) -> Vec<usize> {
        let Some(table) = &self.table else {
            return self.board.range_from(anchor).collect();
        };
        let rows = self.rows(table);
        let row = |place: usize| rows.iter().position(|at| *at == place);
        let ends = self
            .board
            .position(anchor)
            .and_then(row)
            .zip(row(self.board.cursor));
        ends.map(|(a, b)| rows[a.min(b)..=a.max(b)].to_vec())
            .unwrap_or_default()
    }

    /// Where a key leads in the table, if that is shown and the key is one that moves in it.
    pub(super) fn step_in_table(&self, action: Action) -> Option<usize> {
        let action = match action {
            Action::Left => Action::Up,
            Action::Right => Action::Down,
            Action::Up
            | Action::Down
            | Action::PageUp
            | Action::PageDown
            | Action::First
            | Action::Last => action,
            _ => return None,
        };
        let rows = self.rows(self.table.as_ref()?);
        let row = Scroll::new(rows.iter().position(|at| *at == self.board.cursor)?);
        self.scroll(&row, Some(action));
        rows.get(row.get()).or(rows.last()).copied()
    }

    pub(super) fn row_at(&self, table: &Table, column: u16, row: u16) -> Option<usize> {
        let area = Some(Areas::of(self).grid).filter(|area| area.contains((column, row).into()))?;
        self.rows(table)
            .get(table.top.get() + usize::from(row.checked_sub(area.y + 1)?))
            .copied()
    }

    /// Opens the table if it is closed, and goes to its first row.
    pub(super) fn sort(&mut self, action: Action) {
        match &mut self.table {
            None => self.table = Some(Table::default()),
            Some(table) if action == Action::Reverse => table.reversed = !table.reversed,
            Some(table) => {
                let next = Column::ALL
                    .into_iter()
                    .cycle()
                    .skip_while(|column| *column != table.column)
                    .nth(1);
                (table.column, table.reversed) = (next.unwrap_or_default(), false);
            }
        }
        self.navigate(Action::First);
    }
}
