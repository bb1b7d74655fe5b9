//! Events in their order, of which the oldest are dropped.

use std::mem;
use std::sync::Arc;

use super::event::Event;
use crate::fleet::ReleaseNumber;

const EVENTS_IN_A_PAGE: usize = 32;
/// The head has no room for the names of thousands of stores.
const BYTES_IN_A_PAGE: usize = 16 << 10;
const MOST_PAGES: usize = 64;
const MOST_BYTES: usize = 4 << 20;

/// The newest events are in the head, and older ones in pages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub(super) pages: Vec<Arc<Vec<Event>>>,
    pub(super) recent: Vec<Event>,
    /// How many there have ever been.
    pub total: u64,
    /// The highest release number that was lost with a restore from a backup. It is never given out again.
    pub lost_release: Option<ReleaseNumber>,
}

impl History {
    pub fn push(&mut self, event: Event) {
        if self.recent.len() >= EVENTS_IN_A_PAGE {
            self.turn_page();
        }
        self.extend(vec![event]);
    }

    /// However many they are, they end at most one page.
    pub(super) fn extend(&mut self, events: Vec<Event>) {
        self.total += events.len() as u64;
        self.recent.extend(events);
        if size(&self.recent) > BYTES_IN_A_PAGE {
            self.turn_page();
        }
    }

    fn turn_page(&mut self) {
        self.pages.push(Arc::new(mem::take(&mut self.recent)));
        let mut bytes = 0;
        let newest_first = self.pages.iter().rev().take(MOST_PAGES);
        let fitting = newest_first.take_while(|page| {
            bytes += size(page);
            bytes <= MOST_BYTES
        });
        let kept = fitting.count().max(1);
        self.pages.drain(..self.pages.len() - kept);
    }

    pub fn has_dropped_some(&self) -> bool {
        (self.iter().count() as u64) < self.total
    }

    /// The events after the first `known`, each with its number.
    pub fn since(&self, known: u64) -> Vec<(u64, &Event)> {
        let newest_first = (known..self.total).rev().zip(self.iter().rev());
        let mut events: Vec<_> = newest_first.collect();
        events.reverse();
        events
    }

    /// The oldest comes first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Event> {
        let older = self.pages.iter().flat_map(|page| page.iter());
        older.chain(&self.recent)
    }
}

fn size(events: &[Event]) -> usize {
    events.iter().map(Event::size).sum()
}
