//! The failure budget.

use std::collections::BTreeSet;

use super::promise::{Verdict, promise};
use crate::tests::seeded::ask::Ask;
use crate::tests::seeded::stored::{Cause, FailureOf, Head, Outcome, Store};

/// It is for one release, and takes the record's word neither for who was admitted nor for who was waived.
#[derive(Default)]
pub struct Budget {
    pub admitted: BTreeSet<String>,
    waived: BTreeSet<String>,
}

impl Budget {
    pub fn note_waivers(&mut self, head: &Head, ask: Option<&Ask>) -> Verdict {
        let is_forced = ask == Some(&Ask::Resume { force: true });
        for store in &head.stores {
            let name = &store.name;
            if !store.failure.as_ref().is_some_and(|it| it.waived) {
                self.waived.remove(name);
            } else if self.waived.insert(name.clone()) {
                // Details that were set before the release began never count against it.
                let is_from_before = store.has_failure_of(FailureOf::RevertedDetails);
                promise!(
                    is_forced || is_from_before,
                    "{name} was waived with no forced resume"
                );
            }
        }
        Ok(())
    }

    fn counts(&self, store: &Store) -> bool {
        store.failure.is_some() && !self.waived.contains(&store.name)
    }

    /// The stores that the release has been tried on, each with whether it counts as failed.
    fn trials(&self, head: &Head) -> Vec<bool> {
        let mut trials = Vec::new();
        for store in &head.stores {
            let cause = store.failure.as_ref().map(|failure| failure.cause);
            if self.admitted.contains(&store.name) || cause == Some(Cause::Pull) {
                trials.push(self.counts(store) && store.has_failure_of(FailureOf::Release));
            }
        }
        trials
    }

    pub fn failed(&self, head: &Head) -> usize {
        self.trials(head).iter().filter(|failed| **failed).count()
    }

    pub fn allowed(&self, head: &Head) -> usize {
        allowed_of(head, self.trials(head).len())
    }

    pub fn check_may_go_on(&self, head: &Head) -> Verdict {
        let failed = self.failed(head);
        let allowed = self.allowed(head);
        promise!(
            failed <= allowed || head.release.outcome == Outcome::RolledBack,
            "the release went on over its budget: {failed} failed, {allowed} allowed"
        );
        // Their budget is never larger than if every store had been amended.
        let has_failed =
            |store: &&Store| self.counts(store) && !store.has_failure_of(FailureOf::Release);
        let failed = head.stores.iter().filter(has_failed).count();
        promise!(
            failed <= allowed_of(head, head.stores.len()),
            "it went on though {failed} restarts or details had failed"
        );
        Ok(())
    }
}

fn allowed_of(head: &Head, tried: usize) -> usize {
    let most = &head.release.settings.max_failed;
    match most.strip_suffix('%') {
        Some(percent) => tried * percent.parse::<usize>().unwrap() / 100,
        None => most.parse().unwrap(),
    }
}
