//! Releasing a stage, or stores by name.

use super::{Edit, Effect, Rejection};
use crate::rollout::gate::Gate;
use crate::rollout::record::{Course, Goal, Record};
use crate::rollout::release::Outcome;
use crate::rollout::survey::{State, Store, Survey};
use crate::rollout::{Name, preview, waves};

fn stage_title(record: &Record, stage: usize) -> String {
    format!(
        "Promote release {} to stage {stage} of {}",
        record.release.number, record.waves
    )
}

fn passing(gate: &Gate) -> String {
    format!("it passes a closed gate: {gate}")
}

fn by_force(force: bool) -> &'static str {
    if force { ", by force" } else { "" }
}

impl Survey {
    pub fn wave(&self, wave: usize) -> Vec<&Store> {
        self.stores
            .iter()
            .filter(|store| store.wave == wave)
            .collect()
    }

    /// The first wave that was released by the request for this stage. It is read from the history, so that a step
    /// which is run again is judged like the first.
    pub fn first_wave_on_the_way_to(&self, stage: usize) -> usize {
        let title = stage_title(&self.record, stage);
        let Some(request) = self
            .record
            .history
            .iter()
            .find(|event| event.text.starts_with(&title))
        else {
            return stage;
        };
        self.record
            .promoted
            .iter()
            .filter(|promoted| **promoted < request.at)
            .count()
            + 1
    }
}

impl Edit<'_> {
    fn check_may_release(&self, force: bool) -> Result<(), Rejection> {
        self.check_reason(force)?;
        let record = &self.survey.record;
        match &record.brake {
            _ if record.release.outcome == Outcome::RolledBack => Err(Rejection::Stopped(format!(
                "release {} was rolled back",
                record.release.number
            ))),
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
        if to <= record.stage && force && !self.survey.moved_tags.is_empty() {
            return Ok(self.accept_moved_tags());
        }
        if to <= record.stage {
            let title = format!(
                "Stage {to} of release {} is already promoted",
                record.release.number
            );
            return Ok(Effect {
                warnings: Vec::from_iter(onward),
                ..Effect::new(title, Vec::new())
            });
        }
        let last = beyond.map_or(to, |goal| goal.stage);
        let added = self.all(|entry, store| {
            entry.course == Course::WithWave && !store.released && store.wave <= last
        });
        let mut effect = Effect::new(
            stage_title(record, to) + by_force(force),
            self.names(&added, |_| true),
        );
        effect.warnings.extend(onward);
        effect
            .warnings
            .extend((record.stage + 1..=to).filter_map(|wave| waves::shortfall(record, wave)));
        // Only the stage that is named is approved, so that a job which is run again cannot approve one on the way.
        self.next
            .approved
            .extend(record.policy().approve.iter().filter(|stage| **stage == to));
        let unchecked = (!self.survey.is_vouched_for(self.request.findings.as_ref()))
            .then_some(Gate::Unchecked);
        let gate = if to == record.stage + 1 {
            self.survey.unproven()
        } else {
            self.survey.gate()
        };
        // Before the first stage there is no gate, but stores that were promoted by name may have failed a check.
        let against = self
            .evidence_against()
            .into_iter()
            .find(|gate| record.stage == 0 && !gate.opens_by_itself());
        match (force, against.or(gate).or(unchecked)) {
            (true, gate) => {
                let mut passed = self.evidence_against();
                passed.retain(|other| Some(other) != gate.as_ref());
                effect
                    .warnings
                    .extend(gate.iter().chain(&passed).map(passing));
                self.survey.accept_moved_tag(&mut self.next);
                effect.warnings.extend(
                    (to > record.stage + 1).then(|| {
                        format!("stages {} to {to} are released together", record.stage + 1)
                    }),
                );
                self.next.reach_stage(to, self.now);
            }
            (false, Some(gate)) if !gate.opens_by_itself() => {
                return Err(Rejection::NotYet(self.survey.explain(&gate)));
            }
            (false, Some(gate)) => effect.notes.push(format!("it waits, because {gate}")),
            (false, None) => self.next.reach_stage(record.stage + 1, self.now),
        }
        if to > self.next.stage + usize::from(self.next.stage == record.stage) {
            effect
                .notes
                .push("each stage follows once the one before has settled".to_owned());
        }
        if record.goal.as_ref().is_none_or(|goal| goal.stage < to) {
            self.next.goal = Some(Goal {
                stage: to,
                by: self.request.by.clone(),
            });
        }
        self.next.goal.take_if(|goal| goal.stage <= self.next.stage);
        self.foretell(&added, &mut effect);
        Ok(effect)
    }

    /// For a promotion that releases nothing new, but lets the stores go that a moved tag has blocked.
    fn accept_moved_tags(&mut self) -> Effect {
        self.survey.accept_moved_tag(&mut self.next);
        let waiting = self
            .survey
            .names(|store| store.released && store.state == State::Blocked);
        let mut effect = Effect::new(
            format!("Go on with release {}, by force", self.next.release.number),
            waiting,
        );
        effect.warnings.extend(
            self.survey
                .moved_tags
                .iter()
                .map(|moved| passing(&Gate::TagMoved(moved.clone()))),
        );
        effect
    }

    pub(super) fn promote_stores(
        &mut self,
        names: &[Name],
        force: bool,
    ) -> Result<Effect, Rejection> {
        let added = self.among(names, |_, store| !store.released)?;
        let emptied = self.among(names, |_, store| {
            let was_emptied = store.state == State::Drifted && self.has_no_deployment(store);
            store.released && was_emptied && self.survey.can_retry(store)
        })?;
        self.check_may_release(force)?;
        if added.is_empty() && force && !self.survey.moved_tags.is_empty() {
            return Ok(self.accept_moved_tags());
        }
        let release = self.survey.record.release.number;
        let mut chosen = [added.as_slice(), &emptied].concat();
        chosen.sort_unstable();

        let mut effect = self.effect(
            "Promote",
            &chosen,
            &format!(" to release {release}{}", by_force(force)),
        );
        if chosen.is_empty() {
            effect.title = if self
                .among(names, |_, store| store.state != State::Updated)?
                .is_empty()
            {
                format!("Those stores already have release {release}")
            } else {
                format!("Those stores are already promoted to release {release}")
            };
        }
        if !added.is_empty() {
            self.pass_gates_by_name(force, &mut effect)?;
            self.survey.accept_moved_tag(&mut self.next);
        }
        for at in &added {
            let entry = &mut self.next.stores[*at];
            entry.course = Course::ByName;
            // A rollback that has not begun is simply called off.
            entry.recalled &= entry
                .order
                .as_ref()
                .is_none_or(|order| order.aim != Some(release));
        }
        for at in &emptied {
            self.admit_again(*at);
        }
        // An edit may be a deliberate hotfix, which a step that is merely run again must not undo.
        let edited = self.among(names, |_, store| {
            store.released && store.state == State::Drifted && !self.has_no_deployment(store)
        })?;
        effect.note(
            &self.names(&edited, |_| true),
            "edited by hand, which only `retry --nodes` overwrites",
        );
        self.foretell(&chosen, &mut effect);
        Ok(effect)
    }

    /// Named stores skip the gates that ask for patience, and say so. What speaks against the release stops them too.
    fn pass_gates_by_name(&self, force: bool, effect: &mut Effect) -> Result<(), Rejection> {
        let survey = self.survey;
        let mut holding = self.evidence_against();
        let stage = survey.record.stage;
        if survey.unsettled() > 0 && survey.record.release.outcome == Outcome::Open {
            holding.push(Gate::Unsettled {
                stage,
                busy: survey.unsettled(),
            });
        }
        let mut skipped: Vec<Gate> = Vec::new();
        let soak = survey
            .soak_ends()
            .map(|until| Gate::Soaking { stage, until });
        let uptime = survey
            .uptime_ends()
            .map(|until| Gate::Uptime { stage, until });
        for gate in [survey.gate(), soak, uptime].into_iter().flatten() {
            // The checks are judged by this request's own run of them.
            if gate != Gate::Unchecked && !holding.contains(&gate) && !skipped.contains(&gate) {
                skipped.push(gate);
            }
        }
        if let Some(gate) = holding.first().filter(|_| !force) {
            return Err(Rejection::NotYet(gate.to_string()));
        }
        effect
            .warnings
            .extend(holding.iter().chain(&skipped).map(passing));
        Ok(())
    }

    /// The gates that only force may pass, even where another gate stands in front of them.
    fn evidence_against(&self) -> Vec<Gate> {
        let record = &self.survey.record;
        let mut gates = Vec::new();
        if record.release.outcome != Outcome::Open {
            return gates;
        }
        gates.extend(self.survey.moved_tags.iter().cloned().map(Gate::TagMoved));
        let checked = record
            .checked
            .as_ref()
            .filter(|checked| checked.stage == record.stage);
        let have_just_run = self
            .request
            .findings
            .as_ref()
            .is_some_and(|findings| findings.are_current(record, self.now));
        if let Some(failure) = checked.and_then(|checked| checked.failure.clone()) {
            gates.push(Gate::Check(failure));
        } else if self.survey.groups_to_check().is_some() && !have_just_run {
            gates.push(Gate::Unchecked);
        }
        gates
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
        if self.survey.record.policy().has_calendar() && !added.is_empty() {
            effect
                .notes
                .push("each store waits for its window".to_owned());
        }
        self.tell_of_drift(added, effect);
        let preview = preview::of(&self.survey.record, self.fleet);
        let stores = self.names(added, |_| true);
        effect.warnings.extend(
            preview.preemption_warnings(|node| stores.iter().any(|store| **store == *node)),
        );
        let has_gap = |store: &Store| {
            preview
                .verdict(&store.name)
                .is_some_and(|verdict| verdict.gap.is_some())
        };
        effect.warn(
            &self.names(added, has_gap),
            "with a gap, as the old pod must stop first",
        );
    }
}
