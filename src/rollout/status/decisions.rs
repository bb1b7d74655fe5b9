//! What was decided between two stored records, in words.

use crate::rollout::record::{Record, Soak};

pub fn between(before: &Record, after: &Record) -> Vec<String> {
    let known = if before.id == after.id {
        before.history.total
    } else {
        0
    };
    let mut lines = Vec::new();
    for (_, event) in after.history.since(known) {
        lines.push(format!("{event}, by {}", event.by));
    }
    for (store, step) in after.steps_since(before) {
        lines.push(format!("{store}: {}", step.text));
    }
    lines.extend(of_soak(before, after));
    lines.extend(of_checks(before, after));
    lines
}

fn of_soak(before: &Record, after: &Record) -> Option<String> {
    if after.soak == before.soak {
        return None;
    }
    match after.soak {
        Soak::Settling => None,
        Soak::Running(_) => Some(format!("stage {} has settled, and soaks", after.stage)),
        Soak::Over(_) => Some(format!("stage {} has soaked", after.stage)),
    }
}

fn of_checks(before: &Record, after: &Record) -> Option<String> {
    let failure = &after.checked.as_ref()?.failure;
    let earlier = before.checked.as_ref().map(|checked| &checked.failure);
    if earlier == Some(failure) {
        return None;
    }
    Some(match failure {
        Some(why) => format!("the checks fail: {why}"),
        None => "the checks pass".to_owned(),
    })
}
