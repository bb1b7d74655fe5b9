//! The stores in the order in which the grid shows them, with the cursor and the marks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::fleet::text;
use crate::rollout::spec::{StoreId, Zone};
use crate::tui::grid::Shape;

/// A store on the board, or a node where no rollout is open.
pub struct Item {
    pub name: StoreId,
    pub zone: usize,
    /// Its position in the list that the board was filled from, such as the rollout's stores.
    pub source: usize,
}

#[derive(Default)]
pub struct Board {
    pub items: Vec<Item>,
    pub zones: Vec<Zone>,
    pub shape: Shape,
    pub cursor: usize,
    pub marks: BTreeSet<StoreId>,
}

impl Board {
    /// Takes each member's name and zone. The cursor and the marks stay with their names, whoever comes and goes.
    pub fn fill(&mut self, members: Vec<(StoreId, Zone)>) {
        let under_cursor = self.current().map(|item| item.name.clone());
        let mut by_zone: BTreeMap<Zone, Vec<(usize, StoreId)>> = BTreeMap::new();
        for (source, (name, zone)) in members.into_iter().enumerate() {
            by_zone.entry(zone).or_default().push((source, name));
        }
        let mut by_zone: Vec<_> = by_zone.into_iter().collect();
        by_zone.sort_by(|(a, _), (b, _)| text::natural(a, b));

        self.items.clear();
        self.zones.clear();
        self.shape = Shape::default();
        for (label, members) in by_zone {
            self.add_zone(label, members);
        }
        let position = under_cursor.and_then(|name| self.position(&name));
        self.go_to(position.unwrap_or(self.cursor));
        self.marks = self.marked().into_iter().collect();
    }

    fn add_zone(&mut self, label: Zone, members: Vec<(usize, StoreId)>) {
        let shape = &mut self.shape;
        let first = self.items.len();
        shape.bands.push(first..first + members.len());
        // A note such as `12/200` stands under the label.
        let note_width = 2 * members.len().to_string().len() + 1;
        shape.longest_label = shape.longest_label.max(label.width()).max(note_width);
        let zone = self.zones.len();
        for (source, name) in members {
            shape.longest_name = shape.longest_name.max(name.width());
            self.items.push(Item { name, zone, source });
        }
        self.zones.push(label);
    }

    pub fn current(&self) -> Option<&Item> {
        self.items.get(self.cursor)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| *item.name == *name)
    }

    pub fn go_to(&mut self, position: usize) {
        self.cursor = position.min(self.items.len().saturating_sub(1));
    }

    /// From a store to the cursor, whichever comes first.
    pub fn range_from(&self, anchor: &str) -> Range<usize> {
        self.position(anchor)
            .map_or(0..0, |at| at.min(self.cursor)..at.max(self.cursor) + 1)
    }

    pub fn names(&self, wanted: impl Fn(&Item) -> bool) -> Vec<StoreId> {
        self.items
            .iter()
            .filter(|item| wanted(item))
            .map(|item| item.name.clone())
            .collect()
    }

    pub fn marked(&self) -> Vec<StoreId> {
        self.names(|item| self.marks.contains(&item.name))
    }

    /// What a key acts on: the marked stores, or else the one under the cursor.
    pub fn marked_or_current(&self) -> Vec<StoreId> {
        match self.current() {
            Some(item) if self.marks.is_empty() => vec![item.name.clone()],
            _ => self.marked(),
        }
    }

    /// Marks them all, or unmarks them if they all are marked.
    pub fn toggle(&mut self, names: Vec<StoreId>) {
        if names.iter().all(|name| self.marks.contains(name)) {
            for name in &names {
                self.marks.remove(name);
            }
        } else {
            self.marks.extend(names);
        }
    }
}
