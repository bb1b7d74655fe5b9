//! The stores that must be judged at every step, although nothing of theirs has changed.

use crate::rollout::engine::survey::Survey;
use crate::rollout::engine::writes::{self, Chores};
use crate::rollout::health::{Delivery, FleetHealth, Judged};
use crate::rollout::record::{Admission, Entry, Observations, Progress, Pull, Record};
use crate::rollout::spec::{Variant, names};

/// Their positions in `stored`, among the stores of `survey`. It is `None` if there is work that is no store's.
pub fn find(stored: &Record, survey: &Survey, health: &FleetHealth) -> Option<Vec<usize>> {
    let judged = &survey.record;
    let mut positions = Vec::new();
    for ((entry, store), found) in survey.entries().zip(&health.stores) {
        let position = stored.stores.position(&entry.name)?;
        // What is not stored yet is dated afresh by each judgement.
        let is_unstored = stored.stores[position] != *entry;
        if is_unstored
            || is_under_way(entry, found)
            || entry.has_admission(forgets_in_time)
            || store
                .cluster
                .as_ref()
                .is_some_and(|news| news.changes_with_time(survey.at))
            || lacks_a_log(entry, found)
            || !Chores::of_store(judged, judged, entry, found, survey.at).is_empty()
        {
            positions.push(position);
        }
    }
    for pod in writes::spent_pull_pods(stored, judged, health.index.fleet) {
        positions.push(stored.stores.position(names::store_in(&pod.meta.labels)?)?);
    }
    Some(positions)
}

/// Whether it may be due a write.
fn is_under_way(entry: &Entry, found: &Judged) -> bool {
    let is_open = |admission: &Admission| match admission.progress() {
        Progress::InFlight | Progress::CalledOff | Progress::Refused { .. } => true,
        Progress::Done | Progress::Failed | Progress::RetryAsked => {
            found.verdict.delivery == Delivery::Unwritten
        }
    };
    entry.has_admission(is_open) || entry.pull.as_ref().is_some_and(Pull::is_running)
}

/// Whether it holds something that is dropped once it is old. Nothing wakes a driver for that.
fn forgets_in_time(admission: &Admission) -> bool {
    let is_on_trial = admission.is_done() && admission.previous_variant != Variant::default();
    is_on_trial || admission.observations.as_deref().is_some_and(has_a_version)
}

fn has_a_version(seen: &Observations) -> bool {
    let mut pods = seen.pods.iter();
    seen.readiness.is_some_and(|it| it.version.is_some()) || pods.any(|(_, pod)| has_a_version(pod))
}

fn lacks_a_log(entry: &Entry, found: &Judged) -> bool {
    let is_lacking = entry
        .failure
        .as_ref()
        .is_some_and(|failure| failure.log.is_empty());
    is_lacking && found.verdict.stack.is_some()
}
