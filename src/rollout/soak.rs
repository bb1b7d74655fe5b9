//! The soak: once a stage has settled, its stores must stay as they are for a while.

use jiff::{SignedDuration, Timestamp};

use super::Survey;
use super::exam::{Exam, Health, later};
use super::record::{Cause, Entry, Failure, Progress, Proving, Record};
use super::release::Outcome;
use super::site::Site;

/// Notes how an updated store's pod stands until the soak begins, and from then on holds any change against it.
pub fn watch(record: &Record, entry: &mut Entry, exam: &Exam, site: &Site, now: Timestamp) {
    let soaks = record.policy().soak.is_some() && record.release.outcome == Outcome::Open && exam.drift().is_none();
    let order = entry
        .order
        .as_mut()
        .filter(|order| order.aim == Some(record.release.number) && order.progress == Progress::Done);
    let (Some(order), Some(node)) = (order.filter(|_| soaks), site.node.filter(|node| node.ready)) else { return };
    let arrived = exam.vitals.filter(|_| exam.health == Health::Arrived);
    let before = order.vitals.filter(|before| node.since.is_none_or(|since| since <= before.since));
    let (Proving::Soaking(_), Some(before)) = (record.proving, before) else {
        // A lost link makes a pod unready too, so a store that is back starts afresh.
        order.vitals = arrived.filter(|_| record.proving.soaked().is_none()).or(order.vitals);
        return;
    };
    let reason = match exam.vitals {
        Some(vitals) if vitals.restarts > before.restarts => "restarted during the soak",
        Some(vitals) if arrived == Some(before) || (arrived.is_none() && vitals.works) => return,
        _ => "lost readiness during the soak",
    };
    order.vitals = arrived;
    if entry.failure.as_ref().is_none_or(|failure| failure.waived) {
        entry.failure = Some(Failure::new(Cause::Soak, reason, now));
    }
    entry.failure.iter_mut().for_each(|failure| failure.cause = Cause::Soak);
}

impl Survey {
    /// Starts and ends the soak. Its start comes from the cluster, so every view and driver finds the same.
    pub(super) fn keep_soak(&mut self) {
        let (record, policy) = (&self.record, self.record.policy());
        if (policy.soak.is_none() && policy.checks.is_empty()) || record.release.outcome != Outcome::Open {
            return;
        }
        // Or the soak would end on the few that are there, and the rest go through it as they return.
        if self.too_dark().is_some() {
            self.record.proving = Proving::Settling;
            return;
        }
        let ready = self.stores.iter().filter(|store| store.released).filter_map(|store| store.exam.vitals);
        let since = match (record.proving, record.promoted.last()) {
            (Proving::Settling, Some(promoted)) if self.unsettled() == 0 => {
                // The cluster's times are cut to whole seconds, and a soak must not come out short.
                ready
                    .map(|vitals| later(vitals.since, SignedDuration::from_secs(1)))
                    .fold(*promoted, Timestamp::max)
                    .min(self.at)
            }
            (Proving::Soaking(since), _) => since,
            _ => return,
        };
        let ends = policy.soak.map_or(since, |soak| later(since, soak.get()));
        // A soak on which no store was updated would prove nothing when one at last is.
        let proves = self.stores.iter().any(|store| store.wave >= record.stage && store.state == super::State::Updated);
        self.record.proving = match (proves, self.at < ends) {
            (false, _) if record.proving == Proving::Settling && record.stage < record.waves => return,
            (_, true) => Proving::Soaking(since),
            (_, false) => Proving::Soaked(ends),
        };
    }
}
