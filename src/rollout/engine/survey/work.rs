//! What is under way on one store.

use super::store::Work;
use crate::rollout::engine::fit::Fit;
use crate::rollout::health::{Delivery, Health, Judged, Observed, Verdict};
use crate::rollout::record::{Admission, Entry, Pull, Record};
use crate::rollout::spec::Method;

/// One store, with all that its work and its state follow from.
pub struct Situation<'a> {
    pub record: &'a Record,
    pub entry: &'a Entry,
    pub observed: &'a Observed<'a>,
    pub verdict: &'a Verdict,
    /// How the next release that it is to get fits it.
    fit: Option<&'a Fit>,
    /// A store that has left the fleet still counts as in it until its rollback is admitted.
    pub is_in_fleet: bool,
    /// What keeps its next release off it.
    pub obstacle: Option<String>,
}

impl<'a> Situation<'a> {
    pub fn new(
        record: &'a Record,
        entry: &'a Entry,
        judged: &'a Judged<'a>,
        fit: Option<&'a Fit>,
    ) -> Self {
        let site = judged.observed.site.as_ref();
        let mut situation = Self {
            record,
            entry,
            observed: &judged.observed,
            verdict: &judged.verdict,
            fit,
            is_in_fleet: site
                .is_some_and(|site| entry.rollback_due || record.release.spec.covers(site)),
            obstacle: None,
        };
        if let Some(fit) = fit
            && situation.update_to_withdraw().is_none()
        {
            situation.obstacle = fit.obstacle().or_else(|| entry.blocked.clone());
        }
        if let Some(why) = judged.observed.sight.obstacle() {
            situation.obstacle = Some(why.to_owned());
        }
        situation
    }

    pub fn work(&self) -> Work {
        if self.observed.sight.obstacle().is_some() {
            return Work::Idle;
        }
        let is_due = self.is_due();
        if is_due && self.update_to_withdraw().is_some() {
            return Work::Queued;
        }
        if self.verdict.is_failing() && !is_due {
            return Work::Idle;
        }
        if self.verdict.is_undecided() && self.entry.is_in_flight() {
            return Work::Updating;
        }
        if self.verdict.health == Health::Offline
            && let Some(rollback) = self.rollback_in_flight()
        {
            return if self.has_writes_left(rollback) {
                Work::Updating
            } else {
                Work::Idle
            };
        }
        if is_due && self.observed.is_online() && self.obstacle.is_none() {
            return Work::Queued;
        }
        if !is_due && self.has_relapsed() {
            return Work::Updating;
        }
        Work::Idle
    }

    /// How a queued store would be updated, if nothing is in the way.
    pub fn method(&self) -> Option<Method> {
        if let Some(update) = self.update_to_withdraw() {
            return Some(update.method);
        }
        match self.fit {
            Some(fit) => fit.is_clear().then(|| fit.method()),
            None => Some(Method::Surge),
        }
    }

    /// Whether this work of the store's is part of a rollback.
    pub fn is_returning(&self, work: Work) -> bool {
        match work {
            Work::Idle => false,
            Work::Queued => self.record.is_returning(self.entry),
            Work::Updating => {
                self.rollback_in_flight().is_some() || self.record.is_returning(self.entry)
            }
        }
    }

    /// The pull of its target's images, if that has failed.
    pub fn failed_pull(&self) -> Option<&'a Pull> {
        let pull = self.entry.pull.as_ref()?;
        let is_for_its_target =
            Some(pull.release) == self.record.target(self.entry) && !self.entry.rollback_due;
        (is_for_its_target && pull.failure().is_some()).then_some(pull)
    }

    fn is_due(&self) -> bool {
        self.record.needs_an_admission(self.entry)
            && self.is_in_fleet
            && !self.entry.is_held()
            && self.failed_pull().is_none()
    }

    /// An unfinished update is taken back at once: its store may be offline or cordoned, but has nothing to wait for.
    fn update_to_withdraw(&self) -> Option<&'a Admission> {
        let admission = self.entry.admission.as_ref()?;
        (self.entry.rollback_due && !admission.is_done()).then_some(admission)
    }

    fn rollback_in_flight(&self) -> Option<&'a Admission> {
        let admission = self.entry.admission.as_ref()?;
        (admission.is_rollback && admission.is_in_flight()).then_some(admission)
    }

    /// Whether a driver has more to do before an offline store will come back on the right release.
    fn has_writes_left(&self, rollback: &Admission) -> bool {
        if self.verdict.stack.is_some() {
            return self.verdict.has_writes_left();
        }
        if self.verdict.drift().is_some() {
            return false;
        }
        let awaits_the_controller = rollback.release.is_some()
            && self.observed.current_set.is_none()
            && self.observed.handed_back(rollback).is_none();
        self.verdict.delivery == Delivery::Unwritten
            || awaits_the_controller
            || !self.observed.withdrawn_sets(rollback).is_empty()
    }

    /// Whether a store that had come up is on its way up again.
    fn has_relapsed(&self) -> bool {
        let entry = self.entry;
        if !self.verdict.is_undecided()
            || entry.is_held()
            || !entry.has_admission(Admission::is_done)
        {
            return false;
        }
        let is_watched = self.record.is_released(entry)
            && self.is_in_fleet
            && self.verdict.drift().is_none()
            && entry.failure.is_none();
        is_watched || self.verdict.delivery == Delivery::Unwritten
    }
}
