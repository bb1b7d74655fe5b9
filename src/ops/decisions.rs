//! What was decided between two stored records, in words.

use crate::rollout::Record;
use crate::rollout::record::{Course, Entry, Fetch, Method, Order, Progress, Proving};

pub fn between(before: &Record, after: &Record) -> Vec<String> {
    let known = if before.id == after.id {
        before.history.total
    } else {
        0
    };
    let mut lines: Vec<_> = after
        .history
        .since(known)
        .into_iter()
        .map(|(_, event)| format!("{event}, by {}", event.by))
        .collect();
    let joiner = Entry::default();
    for entry in &after.stores {
        let was = before
            .position(&entry.name)
            .map_or(&joiner, |at| &before.stores[at]);
        lines.extend(
            of_store(was, entry)
                .into_iter()
                .map(|words| format!("{}: {words}", entry.name)),
        );
    }
    if after.proving != before.proving {
        match after.proving {
            Proving::Soaking(_) => {
                lines.push(format!("stage {} has settled, and soaks", after.stage))
            }
            Proving::Soaked(_) => lines.push(format!("stage {} has soaked", after.stage)),
            Proving::Settling => {}
        }
    }
    lines.extend(of_checks(before, after));
    lines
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

fn of_store(was: &Entry, entry: &Entry) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(pull) = &entry.pull {
        let same = was
            .pull
            .as_ref()
            .filter(|earlier| (earlier.release, earlier.serial) == (pull.release, pull.serial));
        if same.is_none() {
            lines.push(format!("pulling the images of release {}", pull.release));
        }
        if pull.state == Fetch::Done && same.is_none_or(|earlier| earlier.state != Fetch::Done) {
            lines.push(format!("has the images of release {}", pull.release));
        }
    }
    match (&was.failure, &entry.failure) {
        (None, Some(failure)) => lines.push(format!("failed: {}", failure.reason)),
        (Some(_), None) => lines.push("no longer counts as failed".to_owned()),
        _ => {}
    }
    if let Some(why) = entry.blocked.as_ref().filter(|_| was.blocked.is_none()) {
        lines.push(format!("blocked: {why}"));
    }
    if let Some(order) = &entry.order {
        let same = was
            .order
            .as_ref()
            .filter(|earlier| earlier.serial == order.serial);
        if same.is_none() {
            lines.push(admission(entry, order));
        }
        if same.is_none_or(|earlier| earlier.progress != order.progress) {
            lines.extend(outcome(order));
        }
    }
    lines
}

fn admission(entry: &Entry, order: &Order) -> String {
    let verb = match (order.recall, entry.course) {
        (true, Course::Reverted) => "reverting to",
        (true, _) => "rolling back to",
        (false, _) => "admitted to",
    };
    let method = if order.method == Method::Surge {
        "surge"
    } else {
        "kill-first"
    };
    order.aim.map_or_else(
        || "removing its workload".to_owned(),
        |aim| format!("{verb} release {aim}, {method}"),
    )
}

fn outcome(order: &Order) -> Option<String> {
    Some(match (&order.progress, order.aim) {
        (Progress::Done, Some(aim)) if order.recall => format!("returned to release {aim}"),
        (Progress::Done, Some(aim)) => format!("updated to release {aim}"),
        (Progress::Done, None) => "its workload is removed".to_owned(),
        (Progress::Refused(why), _) => format!("its write was refused: {why}"),
        (Progress::Void, _) => "its admission has lapsed".to_owned(),
        (Progress::Open | Progress::Failed | Progress::Retry, _) => return None,
    })
}
