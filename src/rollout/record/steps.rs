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

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub text: String,
    /// What a driver decides comes after the events of the same write, such as the end of a hold. What it has only
    /// seen comes before them, as a failure does before its halt.
    is_decision: bool,
}

impl Step {
    fn seen(text: String) -> Self {
        Self {
            text,
            is_decision: false,
        }
    }

    fn decided(text: String) -> Self {
        Self {
            text,
            is_decision: true,
        }
    }
}

impl Record {
    pub fn steps_since(&self, before: &Self) -> Vec<(&StoreId, Step)> {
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
        let mut stores_by_step: HashMap<Step, Vec<StoreId>> = HashMap::new();
        for (store, step) in self.steps_since(stored) {
            let stores = stores_by_step.entry(step.clone()).or_default();
            if stores.is_empty() {
                order.push(step);
            }
            stores.push(store.clone());
        }
        order.sort_by_key(|step| step.is_decision);
        let event_of = |step: Step| {
            let stores = &stores_by_step[&step];
            let history = if step.is_decision {
                &self.history
            } else {
                &stored.history
            };
            let mut event = self.event(now, ITSELF, Action::Step, step.text).on(stores);
            event.follows = Some(history.total);
            event
        };
        let events = order.into_iter().map(event_of).collect();
        self.steps.extend(events);
    }
}

fn of_store(was: &Entry, entry: &Entry) -> Vec<Step> {
    let mut steps = Vec::new();
    if let Some(pull) = &entry.pull {
        let is_the_same =
            |earlier: &&Pull| earlier.release == pull.release && earlier.sequence == pull.sequence;
        let earlier = was.pull.as_ref().filter(is_the_same);
        if earlier.is_none() {
            steps.push(Step::decided(format!(
                "pulling the images of release {}",
                pull.release
            )));
        }
        if pull.is_done() && !earlier.is_some_and(Pull::is_done) {
            steps.push(Step::seen(format!(
                "has the images of release {}",
                pull.release
            )));
        }
    }
    match (&was.failure, &entry.failure) {
        (None, Some(failure)) => steps.push(Step::seen(format!("failed: {}", failure.reason))),
        (Some(_), None) => steps.push(Step::decided("no longer counts as failed".to_owned())),
        _ => {}
    }
    if let (None, Some(why)) = (&was.blocked, &entry.blocked) {
        steps.push(Step::seen(format!("blocked: {why}")));
    }
    let Some(admission) = &entry.admission else {
        return steps;
    };
    match was
        .admission
        .as_ref()
        .filter(|it| it.serial == admission.serial)
    {
        None => {
            steps.push(Step::decided(of_new_admission(entry, admission)));
            steps.extend(of_progress(admission).map(Step::decided));
        }
        Some(earlier) if earlier.progress() != admission.progress() => {
            steps.extend(of_progress(admission).map(Step::seen));
        }
        Some(_) => {}
    }
    steps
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
