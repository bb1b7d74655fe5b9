//! Retrying, holding, moving and forgetting single stores.

use super::{Edit, Effect, Rejection, naming};
use crate::rollout::record::{BrakeKind, Course, Entry, Fetch, Progress, Proving, Record};
use crate::rollout::release::Outcome;
use crate::rollout::{Name, State, Store, Survey, names};

impl Survey {
    /// Whether a retry was asked for, and the store has not been admitted for it yet.
    pub fn awaits_retry(&self, store: &Store) -> bool {
        self.record
            .position(&store.name)
            .is_some_and(|at| self.record.stores[at].awaits_retry())
    }

    /// Whether a retry would set something going on the store.
    pub fn can_retry(&self, store: &Store) -> bool {
        let entry = self
            .record
            .position(&store.name)
            .map(|at| &self.record.stores[at]);
        entry
            .is_some_and(|entry| has_tried_its_target(&self.record, entry) && !entry.awaits_retry())
    }
}

fn has_failed_to_fetch(entry: &Entry) -> bool {
    entry
        .pull
        .as_ref()
        .is_some_and(|pull| matches!(pull.state, Fetch::Failed(_)))
}

fn has_tried_its_target(record: &Record, entry: &Entry) -> bool {
    let was_admitted = entry
        .order
        .as_ref()
        .is_some_and(|order| order.aim == record.target(entry));
    was_admitted || has_failed_to_fetch(entry) || entry.course == Course::Reverted
}

impl Edit<'_> {
    pub(super) fn retry(&mut self, names: Option<&[Name]>) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        if let Some(brake) = record
            .brake
            .as_ref()
            .filter(|brake| brake.kind == BrakeKind::Paused)
        {
            return Err(Rejection::Stopped(format!("{} is {brake}", record.name)));
        }
        // An edit by hand may be deliberate, so it is overwritten only where the store is named.
        let is_wanted = |entry: &Entry, store: &Store| {
            let is_in_trouble =
                store.state == State::Failing || (store.state == State::Drifted && names.is_some());
            is_in_trouble && has_tried_its_target(record, entry)
        };
        let mut chosen = match names {
            Some(names) => self.among(names, is_wanted)?,
            None => self.all(is_wanted),
        };
        for at in &chosen {
            self.admit_again(*at);
        }
        // Retries that a pause has held up go on with these.
        chosen.extend(self.all(|entry, _| !record.lets_retries_through() && entry.awaits_retry()));
        chosen.sort_unstable();
        chosen.dedup();
        if chosen.is_empty() {
            return self.nothing_to_retry(names);
        }
        self.next.retries_paused = false;
        let mut effect = self.effect("Retry", &chosen, "");
        if record.brake.is_some() {
            effect
                .notes
                .push("the halt stays on for all other stores, until a resume".to_owned());
        }
        self.tell_of_drift(&chosen, &mut effect);
        Ok(effect)
    }

    pub(super) fn admit_again(&mut self, at: usize) {
        let record = &self.survey.record;
        let entry = &mut self.next.stores[at];
        let ran = entry.ran();
        if entry.course == Course::Reverted || has_failed_to_fetch(entry) {
            entry.pull = None;
            entry.retried = true;
            if entry.course == Course::Reverted {
                entry.course = if entry.wave <= record.stage {
                    Course::WithWave
                } else {
                    Course::ByName
                };
            }
        } else if let Some(order) = &mut entry.order {
            order.previous = ran;
            order.progress = Progress::Retry;
            order.vitals = None;
        }
        // Only a new failure counts against a store that was waived.
        entry.failure.take_if(|failure| failure.waived);
        if record.release.outcome == Outcome::Open {
            self.next.proving = Proving::Settling;
        }
    }

    fn nothing_to_retry(&self, names: Option<&[Name]>) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        let is_asked_for = |store: &Store| names.is_none_or(|names| names.contains(&store.name));
        let is_held_failing = |store: &Store| store.state == State::Held && store.reason.is_some();
        let held = self
            .survey
            .names(|store| is_asked_for(store) && is_held_failing(store));
        if let Some(held) = naming(&held, "failing, but held") {
            return Err(Rejection::Stopped(format!(
                "nothing was retried: {held}; `unhold {}` comes first",
                record.name
            )));
        }
        let is_stuck = |store: &Store| store.state == State::Failing && !store.is_busy();
        let stuck = self
            .survey
            .names(|store| is_asked_for(store) && is_stuck(store));
        if let Some(stuck) = naming(
            &stuck,
            "failing, but offline or blocked on the way to another release",
        ) {
            return Err(Rejection::NotYet(format!("nothing was retried: {stuck}")));
        }
        let mut effect = Effect::new("No store there is failing".to_owned(), Vec::new());
        let drifted = self
            .survey
            .names(|store| store.state == State::Drifted && self.survey.can_retry(store));
        effect.note(&drifted, "changed by hand, to retry with --nodes");
        Ok(effect)
    }

    pub(super) fn has_no_deployment(&self, store: &Store) -> bool {
        let deployment = self
            .fleet
            .deployments
            .get(&names::deployment(&self.survey.record.name, &store.name));
        deployment.is_none_or(|deployment| deployment.meta.deleting)
    }

    pub(super) fn tell_of_drift(&self, chosen: &[usize], effect: &mut Effect) {
        let has_drifted =
            |store: &Store| store.verdict.drift().is_some() || store.state == State::Drifted;
        let deleted = self.names(chosen, |store| {
            has_drifted(store) && self.has_no_deployment(store)
        });
        let edited = self.names(chosen, |store| {
            has_drifted(store) && !self.has_no_deployment(store)
        });
        effect.note(&deleted, "whose Deployment was deleted, to get a new one");
        effect.warn(&edited, "edited by hand, to be overwritten");
    }

    pub(super) fn hold(&mut self, names: &[Name], held: bool) -> Result<Effect, Rejection> {
        let changed = self.among(names, |entry, _| entry.held != held)?;
        changed
            .iter()
            .for_each(|at| self.next.stores[*at].held = held);
        let mut effect = self.effect(if held { "Hold" } else { "Lift the hold on" }, &changed, "");
        let record = &self.survey.record;
        let moves = |store: &Store| {
            record
                .position(&store.name)
                .is_some_and(|at| record.target(&record.stores[at]) != store.target)
        };
        match (changed.is_empty(), held) {
            (true, true) => effect.title = "Those stores are already held".to_owned(),
            (true, false) => effect.title = "No store there is held".to_owned(),
            (false, true) => effect.note(
                &self.names(&changed, |store| store.state == State::Updating),
                "already updating, which a hold does not undo",
            ),
            (false, false) => {
                let entry =
                    |store: &Store| record.position(&store.name).map(|at| &record.stores[at]);
                let back_to =
                    |store: &Store| entry(store).filter(|it| it.recalled).map(|it| it.standing);
                let going = |wanted: fn(Option<Option<u32>>) -> bool| {
                    self.names(&changed, |store| moves(store) && wanted(back_to(store)))
                };
                effect.note(
                    &going(|back| back.is_none()),
                    "behind, to be updated by the next driver",
                );
                effect.note(
                    &going(|back| back.flatten().is_some()),
                    "to be rolled back by the next driver",
                );
                effect.warn(
                    &going(|back| back == Some(None)),
                    "with no baseline, where this REMOVES the workload",
                );
            }
        }
        Ok(effect)
    }

    pub(super) fn move_stores(&mut self, names: &[Name], wave: usize) -> Result<Effect, Rejection> {
        let record = &self.survey.record;
        let invalid = |cause: String| Err(Rejection::Invalid(cause));
        if !(1..=record.waves).contains(&wave) {
            return invalid(format!(
                "there is no wave {wave}, only 1 to {}",
                record.waves
            ));
        }
        let moved = self.among(names, |entry, _| entry.wave != wave)?;
        let released = self.names(&moved, |store| store.released || store.wave <= record.stage);
        if wave <= record.stage {
            return invalid(format!(
                "wave {wave} is already released; promote the stores by name instead"
            ));
        }
        if let Some(released) = naming(&released, "already released") {
            return invalid(released);
        }
        for at in &moved {
            self.next.stores[*at].wave = wave;
            self.next.stores[*at].moved = true;
        }
        let emptied = moved
            .iter()
            .map(|at| record.stores[*at].wave)
            .find(|left| self.next.stores.iter().all(|entry| entry.wave != *left));
        if let Some(left) = emptied {
            return invalid(format!(
                "that would leave wave {left} empty; move another store into it first"
            ));
        }
        let mut effect = self.effect("Move", &moved, &format!(" to wave {wave}"));
        if moved.is_empty() {
            effect.title = format!("Those stores are already in wave {wave}");
        }
        Ok(effect)
    }

    pub(super) fn prune(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let known: Vec<_> = names
            .iter()
            .filter(|name| self.next.position(name).is_some())
            .cloned()
            .collect();
        let gone = self.among(&known, |_, store| store.state == State::Gone)?;
        gone.iter()
            .rev()
            .for_each(|at| drop(self.next.stores.remove(*at)));
        Ok(self.effect("Prune", &gone, ""))
    }
}
