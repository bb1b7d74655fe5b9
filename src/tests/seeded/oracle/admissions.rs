//! Which store may be admitted, and when.

use super::calendar;
use super::promise::{Verdict, promise};
use super::stages::Stages;
use crate::tests::seeded::stored::{Admission, Head, Outcome, Progress, Store};

/// An admission that the head before did not have.
pub struct Admitted<'a> {
    pub store: &'a Store,
    pub admission: &'a Admission,
    pub before: Option<&'a Store>,
}

pub fn find<'a>(old: &'a Head, new: &'a Head) -> Result<Vec<Admitted<'a>>, String> {
    let serial = |store: &Store| store.admission.as_ref().map_or(0, |it| it.serial);
    let mut batch = Vec::new();
    for store in &new.stores {
        let before = old.store(&store.name);
        let last = before.map_or(0, serial);
        promise!(
            serial(store) >= last,
            "an admission of {} was forgotten",
            store.name
        );
        if let Some(admission) = store.admission.as_ref().filter(|it| it.serial > last) {
            batch.push(Admitted {
                store,
                admission,
                before,
            });
        }
    }
    Ok(batch)
}

impl Admitted<'_> {
    /// Whether it takes the release further, unlike a rollback, a retry or new details for a failed store.
    pub fn advances(&self) -> bool {
        let is_retry = self
            .before
            .is_some_and(|it| it.retried || it.is_at(&Progress::Retry));
        let mends_a_failure = self.before.is_some_and(|before| {
            before.has_old_details() && (before.failure.is_some() || self.store.failure.is_some())
        });
        !self.admission.is_rollback && !is_retry && !mends_a_failure
    }

    pub fn check(&self, old: &Head, new: &Head, stages: &Stages, has_a_floor: bool) -> Verdict {
        let name = &self.store.name;
        let at = new.written;
        promise!(!self.store.held, "{name} was admitted while held");
        if self.advances() {
            let is_braked = old.brake.is_some() || new.brake.is_some();
            // One head can hold both a failure's halt and the new details that answer it.
            let halt = new.brake.as_ref().and_then(|brake| brake.reason.as_ref());
            let is_mended = halt.is_some_and(|why| why.contains(name))
                && self.before.is_some_and(Store::has_old_details);
            promise!(!is_braked || is_mended, "{name} was admitted under a brake");
        }
        if self.admission.is_rollback {
            let last = self.before.and_then(|before| before.admission.as_ref());
            let reached = last.and_then(|last| last.release.max(last.previous));
            promise!(
                self.admission.release <= reached,
                "{name} was upgraded as if that were a rollback"
            );
        } else {
            promise!(
                calendar::is_in_window(new.policy(), name, at),
                "{name} was admitted outside its window"
            );
            promise!(
                !calendar::is_frozen(new.policy(), name, at),
                "{name} was admitted during a freeze"
            );
        }
        if self.admission.release == Some(new.release.number) {
            let wave = self.store.wave;
            promise!(
                wave <= new.stage || stages.was_named(name),
                "{name} of wave {wave} was admitted at stage {}",
                new.stage
            );
            // An unfinished restart is withdrawn to the pod that served, before that goes back too.
            let withdraws =
                self.admission.is_rollback && self.admission.previous == self.admission.release;
            // A store that a one-way Job keeps there can still be retried or restarted.
            let last = self.before.and_then(|before| before.admission.as_ref());
            let stays =
                has_a_floor && last.is_some_and(|last| last.release == self.admission.release);
            promise!(
                new.release.outcome != Outcome::RolledBack || withdraws || stays,
                "{name} was admitted to a release that was rolled back"
            );
        }
        Ok(())
    }
}
