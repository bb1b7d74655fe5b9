//! What happened to each store between two versions of a record, in words.

use std::collections::HashMap;

use jiff::Timestamp;

use super::admission::Admission;
use super::entry::{Course, Entry};
use super::event::{Action, ITSELF};
use super::progress::Progress;
use super::pull::Pull;
use super::rollout::Record;
use crate::rollout::spec::{Method, StoreId};

impl Record {
    pub fn steps_since(&self, before: &Self) -> Vec<(&StoreId, String)> {
        let joiner = Entry::default();
        let mut steps = Vec::new();
        for entry in &self.stores {
            let was = before.stores.find(&entry.name).unwrap_or(&joiner);
            let taken = of_store(was, entry).into_iter();
            steps.extend(taken.map(|step| (&entry.name, step)));
        }
        steps
    }

    /// Adds the steps since `stored` to the stores' histories. Stores that took the same step share an event.
    pub fn keep_steps_since(&mut self, stored: &Self, now: Timestamp) {
        let mut order = Vec::new();
        let mut stores_by_step: HashMap<String, Vec<StoreId>> = HashMap::new();
        for (store, step) in self.steps_since(stored) {
            let stores = stores_by_step.entry(step.clone()).or_default();
            if stores.is_empty() {
                order.push(step);
            }
            stores.push(store.clone());
        }
        let event_of = |step: String| {
            let stores = &stores_by_step[&step];
            let mut event = self.event(now, ITSELF, Action::Step, step).on(stores);
            // A halt or a repair in the same write comes of these steps, and so after them.
            event.follows = Some(stored.history.total);
            event
        };
        let events = order.into_iter().map(event_of).collect();
        self.steps.extend(events);
    }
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
        (false, _) if admission.is_restart() => "restarting on",
        (false, _) if admission.amends => "getting its new details on",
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
        (Progress::Done, Some(release)) if admission.amends => {
            format!("up again on release {release}")
        }
        (Progress::Done, Some(release)) => format!("updated to release {release}"),
        (Progress::Done, None) => "its workload is removed".to_owned(),
        (Progress::Refused { reason, .. }, _) => format!("its write was refused: {reason}"),
        (Progress::CalledOff, _) => "its admission has lapsed".to_owned(),
        // Any other failure is on record with its reason.
        (Progress::Failed, _) if admission.is_rollback => "its way back has failed".to_owned(),
        (Progress::InFlight | Progress::Failed | Progress::RetryAsked, _) => return None,
    })
}
