//! The board's items as the rows of the table.

use std::cmp::Ordering;

use ratatui::layout::Position;

use super::board::Item;
use super::state::App;
use super::table::{Column, Table};
use crate::fleet::text;
use crate::rollout::status::Status;

impl App {
    /// What the filter asks about has a column too.
    pub fn table_columns(&self) -> Vec<Column> {
        let mut columns = vec![
            Column::Name,
            Column::Zone,
            Column::Wave,
            Column::State,
            Column::Running,
        ];
        for key in self
            .columns
            .iter()
            .map(String::as_str)
            .chain(self.filter.key())
        {
            let column = Column::Trait(key.to_owned());
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        columns.push(Column::Reason);
        columns
    }

    /// Positions on the board, in the table's order. The cursor's is always there, as keys act on it.
    pub fn rows(&self, table: &Table) -> Vec<usize> {
        let items = &self.board.items;
        let status = self.status();
        let mut rows: Vec<_> = (0..items.len())
            .filter(|at| *at == self.board.cursor || self.matches(&items[*at]))
            .collect();
        rows.sort_by(|a, b| compare(&table.column, status, &items[*a], &items[*b]));
        if let Column::Trait(key) = &table.column {
            let traits = self.traits();
            let value = |item: &Item| traits.value(&item.name, key).unwrap_or_default();
            let values: Vec<_> = items.iter().map(value).collect();
            rows.sort_by(|a, b| text::natural(values[*a], values[*b]));
        }
        if table.reversed {
            rows.reverse();
        }
        rows
    }

    /// The positions from a store to the cursor, in the order that is on the screen.
    pub fn range_from(&self, anchor: &str) -> Vec<usize> {
        let Some(table) = &self.table else {
            return self.board.range_from(anchor).collect();
        };
        let rows = self.rows(table);
        let row_of = |position: usize| rows.iter().position(|at| *at == position);
        let anchor = self.board.position(anchor).and_then(row_of);
        match (anchor, row_of(self.board.cursor)) {
            (Some(a), Some(b)) => rows[a.min(b)..=a.max(b)].to_vec(),
            _ => Vec::new(),
        }
    }

    /// The position on the board of the row at a point of the screen.
    pub(super) fn row_at(&self, table: &Table, at: Position) -> Option<usize> {
        let area = self.areas().grid;
        if !area.contains(at) {
            return None;
        }
        let below_headings = at.y.checked_sub(area.y + 1)?;
        let row = table.top.get() + usize::from(below_headings);
        self.rows(table).get(row).copied()
    }
}

fn compare(column: &Column, status: Option<&Status>, a: &Item, b: &Item) -> Ordering {
    let by_column = match status {
        Some(status) => column.compare(&status.stores[a.source], &status.stores[b.source]),
        None => Ordering::Equal,
    };
    let by_name = a.source.cmp(&b.source);
    if *column == Column::Zone {
        a.zone.cmp(&b.zone).then(by_name)
    } else {
        by_column.then(by_name)
    }
}
