//! Retrying, holding, moving and forgetting single stores.

use super::{Edit, Effect, Rejection, naming};
use crate::rollout::record::{BrakeKind, Course, Entry, Fetch, Progress, Proving};
use crate::rollout::release::Outcome;
use crate::rollout::{Name, State, Store};

impl Edit<'_> {
    pub(super) fn retry(&mut self, names: Option<&[Name]>) -> Result<Effect, Rejection> {
        if let Some(brake) = self.survey.record.brake.as_ref().filter(|brake| brake.kind == BrakeKind::Paused) {
            return Err(Rejection::Stopped(format!("{} is {brake}", self.next.name)));
        }
        let record = &self.survey.record;
        let has_target = |entry: &Entry| entry.order.as_ref().is_some_and(|order| order.aim == record.target(entry));
        let unfetched = |entry: &Entry| entry.pull.as_ref().is_some_and(|pull| matches!(pull.state, Fetch::Failed(_)));
        let at_target = |entry: &Entry| has_target(entry) || unfetched(entry) || entry.course == Course::Reverted;
        let mut chosen = match names {
            Some(names) => self.among(names, |entry, store| {
                at_target(entry) && matches!(store.state, State::Failing | State::Drifted)
            })?,
            None => self.all(|entry, store| at_target(entry) && store.state == State::Failing),
        };
        for at in &chosen {
            let entry = &mut self.next.stores[*at];
            let ran = entry.ran();
            if entry.course == Course::Reverted || unfetched(entry) {
                (entry.pull, entry.retried) = (None, true);
                if entry.course == Course::Reverted {
                    entry.course = if entry.wave <= record.stage { Course::WithWave } else { Course::ByName };
                }
            } else if let Some(order) = &mut entry.order {
                (order.previous, order.progress, order.vitals) = (ran, Progress::Retry, None);
            }
            if record.release.outcome == Outcome::Open {
                self.next.proving = Proving::Settling;
            }
            // Only a new failure counts against a store that was waived.
            entry.failure.take_if(|failure| failure.waived);
        }
        // Retries that a pause has held up go on with these.
        chosen.extend(self.all(|entry, _| !record.lets_retries_through() && entry.awaits_retry()));
        chosen.sort_unstable();
        chosen.dedup();
        self.next.retries_paused &= chosen.is_empty();
        let mut effect = self.effect("Retry", &chosen, "");
        if chosen.is_empty() {
            effect.title = "No store there is failing".to_owned();
        } else if record.brake.is_some() {
            effect.notes.push("the halt stays on for all other stores, until a resume".to_owned());
        }
        effect.warn(&self.names(&chosen, |store| store.exam.drift().is_some()), "edited by hand, to be overwritten");
        Ok(effect)
    }

    pub(super) fn hold(&mut self, names: &[Name], held: bool) -> Result<Effect, Rejection> {
        let changed = self.among(names, |entry, _| entry.held != held)?;
        changed.iter().for_each(|at| self.next.stores[*at].held = held);
        let mut effect = self.effect(if held { "Hold" } else { "Lift the hold on" }, &changed, "");
        let record = &self.survey.record;
        let moves = |store: &Store| {
            record.position(&store.name).is_some_and(|at| record.target(&record.stores[at]) != store.target)
        };
        match (changed.is_empty(), held) {
            (true, true) => effect.title = "Those stores are already held".to_owned(),
            (true, false) => effect.title = "No store there is held".to_owned(),
            (false, true) => effect.note(
                &self.names(&changed, |store| store.state == State::Updating),
                "already updating, which a hold does not undo",
            ),
            (false, false) => {
                let entry = |store: &Store| record.position(&store.name).map(|at| &record.stores[at]);
                let back_to = |store: &Store| entry(store).filter(|it| it.recalled).map(|it| it.standing);
                let going = |wanted: fn(Option<Option<u32>>) -> bool| {
                    self.names(&changed, |store| moves(store) && wanted(back_to(store)))
                };
                effect.note(&going(|back| back.is_none()), "behind, to be updated now");
                effect.note(&going(|back| back.flatten().is_some()), "to be rolled back now");
                effect.warn(&going(|back| back == Some(None)), "with no baseline, where this REMOVES the workload");
            }
        }
        Ok(effect)
    }

    pub(super) fn move_stores(&mut self, names: &[Name], wave: usize) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        let invalid = |cause: String| Err(Rejection::Invalid(cause));
        if !(1..=record.waves).contains(&wave) {
            return invalid(format!("there is no wave {wave}, only 1 to {}", record.waves));
        }
        let moved = self.among(names, |entry, _| entry.wave != wave)?;
        let released = self.names(&moved, |store| store.released || store.wave <= record.stage);
        if wave <= record.stage {
            return invalid(format!("wave {wave} is already released; promote the stores by name instead"));
        }
        if let Some(released) = naming(&released, "already released") {
            return invalid(released);
        }
        moved.iter().for_each(|at| self.next.stores[*at].wave = wave);
        let emptied = moved
            .iter()
            .map(|at| record.stores[*at].wave)
            .find(|left| self.next.stores.iter().all(|entry| entry.wave != *left));
        if let Some(left) = emptied {
            return invalid(format!("that would leave wave {left} empty; move another store into it first"));
        }
        let mut effect = self.effect("Move", &moved, &format!(" to wave {wave}"));
        if moved.is_empty() {
            effect.title = format!("Those stores are already in wave {wave}");
        }
        Ok(effect)
    }

    pub(super) fn prune(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let known: Vec<_> = names.iter().filter(|name| self.next.position(name).is_some()).cloned().collect();
        let gone = self.among(&known, |_, store| store.state == State::Gone)?;
        gone.iter().rev().for_each(|at| drop(self.next.stores.remove(*at)));
        Ok(self.effect("Prune", &gone, ""))
    }
}
