//! Pausing and resuming.

use super::{Edit, Effect, Rejection, Request};
use crate::fleet::text;
use crate::rollout::record::{Brake, BrakeKind, Goal};
use crate::rollout::release::Outcome;
use crate::rollout::{State, Store};

impl Edit<'_> {
    pub(super) fn pause(&mut self) -> Effect {
        if let Some(brake) = &self.survey.record.brake {
            let record = &self.survey.record;
            let retried = self.all(|entry, _| record.lets_retries_through() && entry.awaits_retry());
            if retried.is_empty() {
                return Effect::new(format!("{} is already {brake}", self.next.name), Vec::new());
            }
            // Retries are all that a halt lets through.
            self.next.retries_paused = true;
            return self.effect("Pause the retry of", &retried, ", until the next retry or a resume");
        }
        self.next.retries_paused = true;
        let Request { by, reason, .. } = self.request.clone();
        self.next.brake = Some(Brake::new(BrakeKind::Paused, self.now, &by, reason));
        let mut effect = Effect::new(format!("Pause release {}", self.next.release.number), Vec::new());
        effect.note(&self.survey.names(|store| store.state == State::Updating), "already updating, to finish");
        effect
    }

    pub(super) fn resume(&mut self, force: bool) -> Result<Effect, Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        let (failed, allowed) = (record.failed(), record.failures_allowed());
        if self.next.brake.take().is_none() {
            return Ok(Effect::new(format!("{} is neither paused nor halted", record.name), Vec::new()));
        }
        if let Some(brake) = record.brake.as_ref().filter(|_| self.survey.tampered && !force) {
            return Err(Rejection::Stopped(format!(
                "{} is {brake}: roll back, or go on with --force --reason",
                record.name
            )));
        }
        if failed > allowed && !force && record.release.outcome != Outcome::RolledBack {
            let count = text::count(failed, "store");
            return Err(Rejection::Stopped(format!(
                "{count} failed, {allowed} allowed: retry or roll back, or waive them with --force --reason"
            )));
        }
        let waived = self.all(|entry, _| force && entry.counts_as_failed());
        waived.iter().for_each(|at| self.next.stores[*at].failure.iter_mut().for_each(|failure| failure.waived = true));
        let waiver = if waived.is_empty() {
            String::new()
        } else {
            format!(", waiving {}", text::count(waived.len(), "failure"))
        };
        let goal = record.goal.as_ref().map_or(0, |goal| goal.stage);
        let moving = |store: &Store| store.state == State::Queued || (!store.released && store.wave <= goal);
        let stores = if waived.is_empty() { self.survey.names(moving) } else { self.names(&waived, |_| true) };
        let mut effect = Effect::new(format!("Resume release {}{waiver}", record.release.number), stores);
        effect.note(&self.survey.names(|store| store.state == State::Queued), "queued, to be updated now");
        effect.warnings.extend(record.goal.as_ref().map(Goal::warning));
        Ok(effect)
    }
}
