//! Releasing a stage, or stores by name.

use super::{Edit, Effect, Rejection};
use crate::rollout::gate::Gate;
use crate::rollout::record::{Course, Goal};
use crate::rollout::release::Outcome;
use crate::rollout::survey::{State, Store};
use crate::rollout::{Name, preview};

impl Edit<'_> {
    fn check_may_release(&self, force: bool) -> Result<(), Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        match &record.brake {
            _ if record.release.outcome == Outcome::RolledBack => {
                Err(Rejection::Stopped(format!("release {} was rolled back", record.release.number)))
            }
            Some(brake) => Err(Rejection::Stopped(format!("{} is {brake}", record.name))),
            None => Ok(()),
        }
    }

    pub(super) fn promote_stage(&mut self, to: usize, force: bool) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        if !(1..=record.waves).contains(&to) {
            return Err(Rejection::Invalid(format!(
                "there is no stage {to}: --to takes a stage's ordinal, from 1 to {}, or `all`",
                record.waves
            )));
        }
        self.check_may_release(force)?;
        let beyond = record.goal.as_ref().filter(|goal| goal.stage > to);
        let onward = beyond.map(Goal::warning);
        if to <= record.stage {
            let title = format!("Stage {to} of release {} is already promoted", record.release.number);
            return Ok(Effect { warnings: Vec::from_iter(onward), ..Effect::new(title, Vec::new()) });
        }
        let last = beyond.map_or(to, |goal| goal.stage);
        let added = self.all(|entry, store| entry.course == Course::WithWave && !store.released && store.wave <= last);
        let forced = if force { ", by force" } else { "" };
        let mut effect = Effect::new(
            format!("Promote release {} to stage {to} of {}{forced}", record.release.number, record.waves),
            self.names(&added, |_| true),
        );
        effect.warnings.extend(onward);
        // Only the stage that is named is approved, so that a job which is run again cannot approve one on the way.
        self.next.approved.extend(record.policy().approve.iter().filter(|stage| **stage == to));
        let unchecked = (!self.survey.is_vouched_for(self.request.findings.as_ref())).then_some(Gate::Unchecked);
        let gate = if to == record.stage + 1 { self.survey.unproven() } else { self.survey.gate() };
        match (force, gate.or(unchecked)) {
            (true, gate) => {
                effect.warnings.extend(gate.map(|gate| format!("it passes a closed gate: {gate}")));
                effect.warnings.extend(
                    (to > record.stage + 1)
                        .then(|| format!("stages {} to {to} are released together", record.stage + 1)),
                );
                self.next.reach_stage(to, self.now);
            }
            (false, Some(gate)) if !gate.opens_by_itself() => return Err(Rejection::NotYet(gate.to_string())),
            (false, Some(gate)) => effect.notes.push(format!("it waits, because {gate}")),
            (false, None) => self.next.reach_stage(record.stage + 1, self.now),
        }
        if to > self.next.stage + usize::from(self.next.stage == record.stage) {
            effect.notes.push("each stage follows once the one before has settled".to_owned());
        }
        if record.goal.as_ref().is_none_or(|goal| goal.stage < to) {
            self.next.goal = Some(Goal { stage: to, by: self.request.by.clone() });
        }
        self.next.goal.take_if(|goal| goal.stage <= self.next.stage);
        self.foretell(&added, &mut effect);
        Ok(effect)
    }

    pub(super) fn promote_stores(&mut self, names: &[Name], force: bool) -> Result<Effect, Rejection> {
        let added = self.among(names, |_, store| !store.released)?;
        self.check_may_release(force)?;
        let release = self.survey.record.release.number;
        if added.is_empty() {
            return Ok(Effect::new(format!("Those stores already have release {release}"), Vec::new()));
        }
        let mut effect =
            self.effect("Promote", &added, &format!(" to release {release}{}", if force { ", by force" } else { "" }));
        match self.survey.gate() {
            Some(gate @ Gate::Unsettled { .. }) if force => {
                effect.warnings.push(format!("it passes a closed gate: {gate}"))
            }
            Some(gate @ Gate::Unsettled { .. }) => return Err(Rejection::NotYet(gate.to_string())),
            _ => {}
        }
        for at in &added {
            let entry = &mut self.next.stores[*at];
            entry.course = Course::ByName;
            // A rollback that has not begun is simply called off.
            entry.recalled &= entry.order.as_ref().is_none_or(|order| order.aim != Some(release));
        }
        self.foretell(&added, &mut effect);
        Ok(effect)
    }

    /// Says what will keep stores from the release, and which will go without a pod for a moment.
    fn foretell(&self, added: &[usize], effect: &mut Effect) {
        for (state, what) in [
            (State::Offline, "offline, to catch up on return"),
            (State::Blocked, "blocked"),
            (State::Held, "held, to be left alone"),
        ] {
            effect.note(&self.names(added, |store| store.state == state), what);
        }
        effect
            .notes
            .extend(self.survey.record.policy().has_calendar().then(|| "each store waits for its window".to_owned()));
        effect.warn(&self.names(added, |store| store.state == State::Drifted), "edited by hand, to be overwritten");
        let preview = preview::of(&self.survey.record, self.fleet);
        let has_gap = |store: &Store| preview.verdict(&store.name).is_some_and(|verdict| verdict.gap.is_some());
        effect.warn(&self.names(added, has_gap), "with a gap, as the old pod must stop first");
    }
}
