//! All that happened to one store.

use crate::rollout::record::{Action, Event, Record};

pub struct StoreHistory<'a> {
    /// What operators and rollwave decided, and the store's own steps. The oldest comes first.
    pub events: Vec<&'a Event>,
    /// Why it may lack some.
    pub gap: Option<&'static str>,
}

impl<'a> StoreHistory<'a> {
    pub fn of(record: &'a Record, store: &str) -> Self {
        let steps = record
            .steps
            .iter()
            .map(|step| (step.follows.unwrap_or(0), step));
        let mut numbered: Vec<(u64, &Event)> = steps.chain(record.history.since(0)).collect();
        numbered.retain(|(_, event)| event.action == Action::Start || event.is_about(store));
        numbered.sort_by_key(|(number, _)| *number);
        let events = numbered.into_iter().map(|(_, event)| event).collect();
        Self {
            events,
            gap: gap(record),
        }
    }
}

fn gap(record: &Record) -> Option<&'static str> {
    if !record.history.iter().all(Event::knows_its_stores) {
        return Some(
            "rollwave 0.1.0 wrote some of this history; it kept no store's steps, and only the first names of each event",
        );
    }
    let is_cut = record.history.has_dropped_some() || record.steps.has_dropped_some();
    is_cut.then_some("the oldest events are no longer on record")
}
