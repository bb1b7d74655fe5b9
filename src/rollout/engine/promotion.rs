//! Promoting the stage that a goal or the schedule asks for.

use jiff::Timestamp;

use crate::rollout::record::{Action, ITSELF, Record};

/// The caller has seen that the stage is due and its gates are open. The one after it is timed from now.
pub fn promote_next_stage(record: &mut Record, now: Timestamp) {
    let stage = record.stage.next();
    let (by, why) = match &record.goal {
        Some(goal) => (
            goal.by.clone(),
            format!("on the way to stage {}", goal.stage),
        ),
        None => (ITSELF.to_owned(), "on schedule".to_owned()),
    };
    record.reach_stage(stage, now);
    let text = format!("Promote stage {stage}, {why}");
    let wave = record.stores.names(|entry| entry.wave == stage);
    record.log(record.event(now, &by, Action::Promote, text).on(&wave));
}
