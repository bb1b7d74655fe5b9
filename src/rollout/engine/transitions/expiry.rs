//! What ends by time alone: a hold with an end, and an exception to the window that was not used.

use jiff::Timestamp;

use crate::fleet::text;
use crate::rollout::record::{Action, ITSELF, Record};

const NAMES_SHOWN: usize = 6;

pub fn end_what_is_over(record: &mut Record, now: Timestamp) {
    let mut let_go = Vec::new();
    let is_over = |end: Option<Timestamp>| end.is_some_and(|end| end <= now);
    for entry in record
        .stores
        .filter_mut(|entry| is_over(entry.held_until()))
    {
        entry.hold = None;
        let_go.push(entry.name.clone());
    }
    for entry in record
        .stores
        .filter_mut(|entry| is_over(entry.ignores_window_until))
    {
        entry.ignores_window_until = None;
    }
    if !let_go.is_empty() {
        let text = format!(
            "The hold on {} has ended: {}",
            text::count(let_go.len(), "store"),
            text::some_of(&let_go, NAMES_SHOWN)
        );
        record.log(record.event(now, ITSELF, Action::Unhold, text).on(&let_go));
    }
}
