//! The stores in the order in which the grid shows them, with the cursor and the marks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::fleet::text;
use crate::rollout::Name;
use crate::tui::grid::Shape;

pub struct Item {
    pub name: Name,
    pub zone: usize,
    /// Its position among the members that were seated.
    pub source: usize,
}

#[derive(Default)]
pub struct Board {
    pub items: Vec<Item>,
    pub zones: Vec<Name>,
    pub shape: Shape,
    pub cursor: usize,
    pub marks: BTreeSet<Name>,
}

impl Board {
    /// Takes each member's name and zone. The cursor and the marks stay with their names, whoever comes and goes.
    pub fn seat(&mut self, members: Vec<(Name, Name)>) {
        let current = self.current().map(|item| item.name.clone());
        let mut zones: BTreeMap<Name, Vec<(usize, Name)>> = BTreeMap::new();
        for (source, (name, zone)) in members.into_iter().enumerate() {
            zones.entry(zone).or_default().push((source, name));
        }
        let mut zones: Vec<_> = zones.into_iter().collect();
        zones.sort_by(|a, b| text::natural(&a.0, &b.0));
        (self.items, self.zones, self.shape) = Default::default();
        for (zone, (label, members)) in zones.into_iter().enumerate() {
            self.shape
                .bands
                .push(self.items.len()..self.items.len() + members.len());
            self.items
                .extend(
                    members
                        .into_iter()
                        .map(|(source, name)| Item { name, zone, source }),
                );
            self.zones.push(label);
        }
        let note = self
            .shape
            .bands
            .iter()
            .map(|band| 2 * band.len().to_string().len() + 1);
        self.shape.longest_label = self
            .zones
            .iter()
            .map(|zone| zone.width())
            .chain(note)
            .max()
            .unwrap_or(0);
        self.shape.longest_name = self
            .items
            .iter()
            .map(|item| item.name.width())
            .max()
            .unwrap_or(0);
        self.go_to(
            current
                .and_then(|name| self.position(&name))
                .unwrap_or(self.cursor),
        );
        self.marks = self.marked().into_iter().collect();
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

    pub fn names(&self, wanted: impl Fn(&Item) -> bool) -> Vec<Name> {
        self.items
            .iter()
            .filter(|item| wanted(item))
            .map(|item| item.name.clone())
            .collect()
    }

    pub fn marked(&self) -> Vec<Name> {
        self.names(|item| self.marks.contains(&item.name))
    }

    /// Marks them all, or unmarks them if they all are marked.
    pub fn toggle(&mut self, names: Vec<Name>) {
        if names.iter().all(|name| self.marks.contains(name)) {
            names.iter().for_each(|name| _ = self.marks.remove(name));
        } else {
            self.marks.extend(names);
        }
    }
}
