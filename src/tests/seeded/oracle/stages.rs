//! Which stage may be promoted, and when.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::promise::{Verdict, promise};
use crate::tests::seeded::ask::Ask;
use crate::tests::seeded::coverage::{Coverage, Seen};
use crate::tests::seeded::stored::{Head, Outcome, duration};

/// A pass of the checks that is older than this promotes nothing.
const FRESH: SignedDuration = SignedDuration::from_secs(45);

/// What Prometheus told a process.
pub struct Answer {
    pub at: Timestamp,
    pub process: usize,
    pub passes: bool,
}

/// It is for one release.
#[derive(Default)]
pub struct Stages {
    /// When each stage was promoted.
    pub promoted: Vec<Timestamp>,
    pub answers: Vec<Answer>,
    /// The stages that operators have asked for by number.
    asked: BTreeSet<usize>,
    named: BTreeSet<String>,
    has_completed: bool,
}

impl Stages {
    pub fn was_named(&self, store: &str) -> bool {
        self.named.contains(store)
    }

    pub fn check(
        &mut self,
        head: &Head,
        process: usize,
        ask: Option<&Ask>,
        coverage: &mut Coverage,
    ) -> Verdict {
        let mut forced = 0;
        match ask {
            Some(Ask::PromoteTo { stage, force }) => {
                self.asked.insert(*stage);
                if *force {
                    forced = *stage;
                }
            }
            Some(Ask::PromoteStores { stores, .. }) => self.named.extend(stores.iter().cloned()),
            _ => {}
        }
        let stage = head.stage;
        promise!(
            stage >= self.promoted.len(),
            "the release fell back to stage {stage}"
        );
        if stage > self.promoted.len() && stage != forced {
            self.check_gates(head, process)?;
            coverage.note_if(
                head.policy().approve.contains(&stage),
                Seen::PassedAnApproval,
            );
            coverage.note_if(
                stage > 1 && !head.policy().checks.is_empty(),
                Seen::PassedTheChecks,
            );
        }
        self.promoted.resize(stage, head.written);
        if head.release.outcome == Outcome::Complete && !self.has_completed {
            self.has_completed = true;
            self.check_completion(head)?;
        }
        Ok(())
    }

    /// Whether an operator or the schedule wants the next stage by then.
    fn is_next_due(&self, head: &Head, at: Timestamp) -> bool {
        let is_asked_for = self.asked.last() > Some(&self.promoted.len());
        let is_scheduled = head
            .policy()
            .every
            .as_deref()
            .is_some_and(|every| self.has_lasted(every, at));
        is_asked_for || is_scheduled
    }

    /// Whether the last promotion, if there was one, lies that far back.
    fn has_lasted(&self, period: &str, at: Timestamp) -> bool {
        let last = self.promoted.last();
        last.is_none_or(|last| at.duration_since(*last) >= duration(period))
    }

    fn lacks_approval(&self, head: &Head) -> bool {
        let next = self.promoted.len() + 1;
        head.policy().approve.contains(&next) && !self.asked.contains(&next)
    }

    pub fn awaits_approval(&self, head: &Head, now: Timestamp) -> bool {
        self.lacks_approval(head) && self.is_next_due(head, now) && self.is_proven(head)
    }

    fn is_proven(&self, head: &Head) -> bool {
        let stage = self.promoted.len();
        let mut wave = head.stores.iter().filter(|store| store.wave == stage);
        stage == 0 || wave.any(|store| store.runs() == Some(head.release.number))
    }

    fn check_gates(&self, head: &Head, process: usize) -> Verdict {
        let stage = head.stage;
        let policy = head.policy();
        promise!(
            stage == self.promoted.len() + 1,
            "stage {stage} skipped another"
        );
        promise!(
            self.is_next_due(head, head.written),
            "stage {stage} was neither asked for nor due"
        );
        promise!(!self.lacks_approval(head), "stage {stage} had no approval");
        promise!(
            self.is_proven(head),
            "stage {stage} followed a wave with no updated store"
        );
        if let Some(soak) = &policy.soak {
            promise!(
                self.has_lasted(soak, head.written),
                "stage {stage} cut a soak short"
            );
        }
        if stage > 1 && !policy.checks.is_empty() {
            promise!(
                self.has_fresh_pass(process, head.written),
                "stage {stage} had no fresh pass of the checks"
            );
        }
        Ok(())
    }

    fn has_fresh_pass(&self, process: usize, at: Timestamp) -> bool {
        let newest_first = self.answers.iter().rev();
        for answer in newest_first.filter(|it| it.process == process && it.at <= at) {
            // A failure of that very instant can have come just after the decision.
            if answer.passes || answer.at < at {
                return answer.passes && at.duration_since(answer.at) < FRESH;
            }
        }
        false
    }

    fn check_completion(&self, head: &Head) -> Verdict {
        promise!(
            head.stage >= head.waves,
            "the release completed at stage {}",
            head.stage
        );
        if let Some(soak) = &head.policy().soak {
            promise!(
                self.has_lasted(soak, head.written),
                "the completion cut a soak short"
            );
        }
        let last_stage = self.promoted.last();
        let has_passed = self
            .answers
            .iter()
            .any(|it| it.passes && Some(&it.at) >= last_stage);
        promise!(
            has_passed || head.policy().checks.is_empty(),
            "the release completed with no pass of the checks"
        );
        Ok(())
    }
}
