//! Pausing and resuming.

use super::{Edit, Effect, NAMES_SHOWN, Rejection, Request};
use crate::fleet::text;
use crate::rollout::record::{Brake, BrakeKind, Course, Goal};
use crate::rollout::release::Outcome;
use crate::rollout::survey::{State, Work};

impl Edit<'_> {
    pub(super) fn pause(&mut self) -> Effect {
        if let Some(brake) = &self.survey.record.brake {
            let record = &self.survey.record;
            let retried =
                self.all(|entry, _| record.lets_retries_through() && entry.awaits_retry());
            if retried.is_empty() {
                return Effect::new(format!("{} is already {brake}", self.next.name), Vec::new());
            }
            // Retries are all that a halt lets through.
            self.next.retries_paused = true;
            return self.effect(
                "Pause the retry of",
                &retried,
                ", until the next retry or a resume",
            );
        }
        self.next.retries_paused = true;
        let Request { by, reason, .. } = self.request.clone();
        self.next.brake = Some(Brake::new(BrakeKind::Paused, self.now, &by, reason));
        let mut effect = Effect::new(
            format!("Pause release {}", self.next.release.number),
            Vec::new(),
        );
        effect.note(
            &self.survey.names(|store| store.state == State::Updating),
            "already updating, to finish",
        );
        effect
    }

    pub(super) fn resume(&mut self, force: bool) -> Result<Effect, Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        let Some(brake) = self.next.brake.take() else {
            return Ok(Effect::new(
                format!("{} is neither paused nor halted", record.name),
                Vec::new(),
            ));
        };
        if !force {
            self.check_may_resume(&brake)?;
        }
        let waived = self.all(|entry, _| force && entry.counts_as_failed());
        for at in &waived {
            if let Some(failure) = &mut self.next.stores[*at].failure {
                failure.waived = true;
            }
        }

        let goal = record.goal.as_ref().map_or(0, |goal| goal.stage);
        let queued = self.all(|_, store| store.work == Work::Queued && !store.returning);
        let later = self.all(|entry, store| {
            let awaits_its_wave =
                entry.course == Course::WithWave && !store.released && !entry.held;
            awaits_its_wave && store.wave <= goal
        });
        let mut let_go = [waived.as_slice(), &queued, &later].concat();
        let_go.sort_unstable();
        let_go.dedup();

        let mut title = format!("Resume release {}", record.release.number);
        if !waived.is_empty() {
            title += &format!(", waiving {}", text::count(waived.len(), "failure"));
        }
        let mut effect = Effect::new(title, self.names(&let_go, |_| true));
        // Whoever forces a release on answers for each of these stores, so none hides behind "and 40 more".
        let most_names = if force { usize::MAX } else { NAMES_SHOWN };
        let line = |stores: &[usize], what: &str| {
            let names = text::some_of(&self.names(stores, |_| true), most_names);
            (!stores.is_empty())
                .then(|| format!("{} {what}: {names}", text::count(stores.len(), "store")))
        };
        effect
            .warnings
            .extend(line(&waived, "failed, and no longer counted"));
        effect
            .notes
            .extend(line(&queued, "queued, to be updated now"));
        effect.notes.extend(line(
            &later,
            &format!("to be updated on the way to stage {goal}"),
        ));
        effect
            .warnings
            .extend(record.goal.as_ref().map(Goal::warning));
        Ok(effect)
    }

    fn check_may_resume(&self, brake: &Brake) -> Result<(), Rejection> {
        let record = &self.survey.record;
        if self.survey.tampered {
            let name = &record.name;
            return Err(Rejection::Stopped(format!(
                "{name} is {brake}: roll back, or go on with --force --reason"
            )));
        }
        let failed = record.failed();
        let allowed = record.failures_allowed();
        if failed > allowed && record.release.outcome != Outcome::RolledBack {
            let count = text::count(failed, "store");
            return Err(Rejection::Stopped(format!(
                "{count} failed, {allowed} allowed: retry or roll back, or waive them with --force --reason"
            )));
        }
        Ok(())
    }
}
