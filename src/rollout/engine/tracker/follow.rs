//! Following one rollout from change to change.

use std::collections::BTreeSet;

use super::memory::{self, Memory};
use super::places::Places;
use crate::rollout::engine::catch_up::{Inputs, Judgement, judge_all};
use crate::rollout::engine::step::{self, Concerned, Decision, Step};
use crate::rollout::engine::survey::Survey;

/// It gives what `catch_up` and `step` give, by the same rules, but judges only the stores that have changed since its
/// last call. Whenever a change may reach beyond its store, it judges them all.
#[derive(Default)]
pub struct Tracker {
    memory: Option<Memory>,
    /// It is made on the second call, since most commands make only one.
    places: Option<Places>,
    /// How often its memory has been of no use.
    #[cfg(test)]
    pub full_judgements: u64,
}

impl Tracker {
    pub fn catch_up(&mut self, inputs: Inputs) -> Survey {
        let Some(survey) = self.follow(inputs, |memory, _, _| memory.survey.clone()) else {
            return self.judge_all(inputs).survey;
        };
        #[cfg(test)]
        super::cross_check::survey(inputs, &survey);
        survey
    }

    /// Storing a record is work for the whole fleet anyway. So each admission and each halt rests on a judgement of
    /// every store, and on nothing that is remembered.
    pub fn step(&mut self, inputs: Inputs) -> Step {
        if step::is_blind(inputs) {
            return Step::default();
        }
        match self.step_from_memory(inputs) {
            Some((_, step)) if step.next.is_none() => step,
            Some(_) => step::after_judging_all(inputs, judge_all(inputs)),
            None => self.step_afresh(inputs).1,
        }
    }

    /// Unlike `step`, it trusts its memory with the next record, and leaves out the kinds of object that the view may not
    /// see. That will do for a rehearsal.
    pub fn survey_and_step(&mut self, inputs: Inputs) -> (Survey, Step) {
        self.step_from_memory(inputs)
            .unwrap_or_else(|| self.step_afresh(inputs))
    }

    fn step_afresh(&mut self, inputs: Inputs) -> (Survey, Step) {
        let judgement = self.judge_all(inputs);
        (
            judgement.survey.clone(),
            step::after_judging_all(inputs, judgement),
        )
    }

    fn step_from_memory(&mut self, inputs: Inputs) -> Option<(Survey, Step)> {
        let (survey, step) = self.follow(inputs, |memory, places, judged| {
            (memory.survey.clone(), plan(inputs, memory, places, judged))
        })?;
        #[cfg(test)]
        super::cross_check::step(inputs, &survey, &step);
        Some((survey, step))
    }

    /// Brings the memory up to date and hands it to `then`, or forgets it.
    fn follow<T>(
        &mut self,
        inputs: Inputs,
        then: impl FnOnce(&Memory, &Places, Concerned) -> T,
    ) -> Option<T> {
        let memory = self.memory.take()?;
        let Some(places) = self.places.as_mut().filter(|it| it.is_for(inputs.stored)) else {
            self.places = Some(Places::new(inputs.stored, inputs.fleet));
            return None;
        };
        let touched = places.follow(inputs.stored, inputs.fleet);
        let (memory, outcome) = memory.catch_up(inputs, places, touched, |memory, judged| {
            then(memory, places, judged)
        })?;
        self.memory = Some(memory);
        Some(outcome)
    }

    fn judge_all<'a>(&mut self, inputs: Inputs<'a>) -> Judgement<'a> {
        #[cfg(test)]
        {
            self.full_judgements += 1;
        }
        let judgement = judge_all(inputs);
        if memory::suits(inputs.stored) {
            self.memory = Memory::of(inputs, &judgement);
        }
        // The next changes are told from this fleet.
        if let Some(places) = &mut self.places {
            places.follow(inputs.stored, inputs.fleet);
        }
        judgement
    }
}

/// A step needs the findings on the restless stores, and on those that it admits.
fn plan(inputs: Inputs, memory: &Memory, places: &Places, judged: Concerned) -> Step {
    let decision = Decision::of(&memory.survey, inputs);
    let admitted = match &decision {
        Decision::Admit(batch) => batch.all().collect(),
        Decision::RollBack | Decision::Promote => Vec::new(),
    };
    if admitted.iter().all(|store| judged.record.stores.has(store)) {
        return step::carry_out(decision, inputs, &memory.survey, judged);
    }

    let mut positions = BTreeSet::from_iter(memory.restless.iter().copied());
    positions.extend(
        admitted
            .iter()
            .filter_map(|store| inputs.stored.stores.position(store)),
    );
    let mut part = memory::part_of(inputs.stored, &positions);
    let fleet = places.around(&part);
    let findings = memory::judge_part(&mut part, &fleet, inputs);
    let concerned = memory.concerning(&part, &findings.health);
    step::carry_out(decision, inputs, &memory.survey, concerned)
}
