//! What was decided between two stored records, in words.

use crate::rollout::record::{Admission, Course, Entry, Progress, Pull, Record, Soak};
use crate::rollout::spec::Method;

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
    let joiner = Entry::default();
    for entry in &after.stores {
        let was = before.stores.find(&entry.name).unwrap_or(&joiner);
        for words in of_store(was, entry) {
            lines.push(format!("{}: {words}", entry.name));
        }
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

fn of_store(was: &Entry, entry: &Entry) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(pull) = &entry.pull {
        let is_the_same =
            |earlier: &&Pull| earlier.release == pull.release && earlier.sequence == pull.sequence;
        let earlier = was.pull.as_ref().filter(is_the_same);
        if earlier.is_none() {
            lines.push(format!("pulling the images of release {}", pull.release));
        }
        if pull.is_done() && !earlier.is_some_and(Pull::is_done) {
            lines.push(format!("has the images of release {}", pull.release));
        }
    }
    match (&was.failure, &entry.failure) {
        (None, Some(failure)) => lines.push(format!("failed: {}", failure.reason)),
        (Some(_), None) => lines.push("no longer counts as failed".to_owned()),
        _ => {}
    }
    if let (None, Some(why)) = (&was.blocked, &entry.blocked) {
        lines.push(format!("blocked: {why}"));
    }
    if let Some(admission) = &entry.admission {
        let earlier = was
            .admission
            .as_ref()
            .filter(|earlier| earlier.serial == admission.serial);
        if earlier.is_none() {
            lines.push(of_new_admission(entry, admission));
        }
        if earlier.is_none_or(|earlier| earlier.progress() != admission.progress()) {
            lines.extend(of_progress(admission));
        }
    }
    lines
}

fn of_new_admission(entry: &Entry, admission: &Admission) -> String {
    let Some(release) = admission.release else {
        return "removing its workload".to_owned();
    };
    let verb = match (admission.is_rollback, entry.course) {
        (true, Course::Reverted) => "reverting to",
        (true, _) => "rolling back to",
        (false, _) => "admitted to",
    };
    let method = match admission.method {
        Method::Surge => "surge",
        Method::KillFirst => "kill-first",
    };
    format!("{verb} release {release}, {method}")
}

fn of_progress(admission: &Admission) -> Option<String> {
    Some(match (admission.progress(), admission.release) {
        (Progress::Done, Some(release)) if admission.is_rollback => {
            format!("returned to release {release}")
        }
        (Progress::Done, Some(release)) => format!("updated to release {release}"),
        (Progress::Done, None) => "its workload is removed".to_owned(),
        (Progress::Refused { reason, .. }, _) => format!("its write was refused: {reason}"),
        (Progress::CalledOff, _) => "its admission has lapsed".to_owned(),
        (Progress::InFlight | Progress::Failed | Progress::RetryAsked, _) => return None,
    })
}
