//! The failure budget.

use std::collections::BTreeSet;

use super::promise::{Verdict, promise};
use crate::tests::seeded::ask::Ask;
use crate::tests::seeded::stored::{Cause, FailureOf, Head, Outcome};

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

    /// The stores that the release has been tried on, each with whether it counts as failed.
    fn trials(&self, head: &Head) -> Vec<bool> {
        let mut trials = Vec::new();
        for store in &head.stores {
            let cause = store.failure.as_ref().map(|failure| failure.cause);
            let is_amended = store.admission.as_ref().is_some_and(|it| it.amends)
                || store.has_failure_of(FailureOf::RevertedDetails);
            let has_met_it = self.admitted.contains(&store.name) || cause == Some(Cause::Pull);
            if has_met_it || is_amended {
                let has_failed =
                    cause.is_some() && (has_met_it || !store.has_failure_of(FailureOf::Release));
                trials.push(has_failed && !self.waived.contains(&store.name));
            }
        }
        trials
    }

    pub fn failed(&self, head: &Head) -> usize {
        self.trials(head).iter().filter(|failed| **failed).count()
    }

    pub fn allowed(&self, head: &Head) -> usize {
        let most = &head.release.settings.max_failed;
        match most.strip_suffix('%') {
            Some(percent) => self.trials(head).len() * percent.parse::<usize>().unwrap() / 100,
            None => most.parse().unwrap(),
        }
    }

    pub fn check_may_go_on(&self, head: &Head) -> Verdict {
        let failed = self.failed(head);
        let allowed = self.allowed(head);
        promise!(
            failed <= allowed || head.release.outcome == Outcome::RolledBack,
            "the release went on over its budget: {failed} failed, {allowed} allowed"
        );
        Ok(())
    }
}
