//! Promoting to a stage: the next one now if its gates are open, and the rest as a goal for the driver.

use super::{gates, outlook};
use crate::rollout::engine::{Gate, waves};
use crate::rollout::intent::approval::check_second_person;
use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::record::{Course, Goal, Record};
use crate::rollout::spec::Stage;

/// How the promotion begins in the history.
pub fn stage_title(record: &Record, stage: Stage) -> String {
    format!(
        "Promote release {} to stage {stage} of {}",
        record.release.number, record.last_stage
    )
}

pub fn stage(edit: &mut Edit, to: Stage, force: bool) -> Result<Effect, Rejection> {
    edit.check_not_ejecting()?;
    let record = edit.before;
    if !record.has_stage(to) {
        return Err(Rejection::Invalid(format!(
            "there is no stage {to}: --to takes a stage's ordinal, from 1 to {}, or `all`",
            record.last_stage
        )));
    }
    gates::check_may_promote(edit)?;
    let goal_beyond = record.goal.as_ref().filter(|goal| goal.stage > to);
    if to <= record.stage {
        if force && !edit.survey.moved_tags.is_empty() {
            return Ok(gates::go_on_despite_moved_tags(edit));
        }
        let mut effect = Effect::titled(format!(
            "Stage {to} of release {} is already promoted",
            record.release.number
        ));
        effect.warnings.extend(goal_beyond.map(Goal::warning));
        return Ok(effect);
    }

    // Without force, a stage on the way waits for its approval.
    check_second_person(edit, |stage| stage == to || (force && stage < to))?;

    let last = goal_beyond.map_or(to, |goal| goal.stage);
    let added = edit.survey.select(|entry, store| {
        entry.course == Course::WithWave && !store.released && store.wave <= last
    });
    let mut effect = Effect::new(
        stage_title(record, to) + gates::by_force(force),
        added.names(),
    );
    effect.warnings.extend(goal_beyond.map(Goal::warning));
    for wave in record.stage.next().through(to) {
        effect.warnings.extend(waves::shortfall(record, wave));
    }

    // Only the stage that is named is approved, so that a job which is run again cannot approve one on the way.
    if record.policy().approve.contains(&to) {
        edit.next.approved.insert(to);
    }
    if force {
        force_through(edit, to, &mut effect);
    } else {
        go_gate_by_gate(edit, to, &mut effect)?;
    }
    outlook::describe(edit, &added, &mut effect);
    outlook::tell_of_windows(edit, &mut effect);
    Ok(effect)
}

fn force_through(edit: &mut Edit, to: Stage, effect: &mut Effect) {
    let mut passed = Vec::from_iter(closed_gate(edit, to));
    passed.extend(gates::evidence_against(edit));
    gates::warn_of_passing(&passed, effect);
    let next_stage = edit.before.stage.next();
    if to > next_stage {
        effect
            .warnings
            .push(format!("stages {next_stage} to {to} are released together"));
    }
    gates::accept_moved_tags(edit);
    edit.next.reach_stage(to, edit.now);
}

fn go_gate_by_gate(edit: &mut Edit, to: Stage, effect: &mut Effect) -> Result<(), Rejection> {
    let next_stage = edit.before.stage.next();
    match closed_gate(edit, to) {
        None => edit.next.reach_stage(next_stage, edit.now),
        Some(gate) if gate.opens_by_itself() => {
            effect.notes.push(format!("it waits, because {gate}"))
        }
        Some(gate) => return Err(Rejection::NotYet(edit.survey.explain(&gate))),
    }
    if to > next_stage {
        effect
            .notes
            .push("each stage follows once the one before has settled".to_owned());
    }
    let has_a_goal_that_far = edit
        .before
        .goal
        .as_ref()
        .is_some_and(|goal| goal.stage >= to);
    if to > edit.next.stage && !has_a_goal_that_far {
        edit.next.goal = Some(Goal {
            stage: to,
            by: edit.request.by.clone(),
        });
    }
    Ok(())
}

/// The first gate that keeps the next stage back, on the way to `to`.
fn closed_gate(edit: &Edit, to: Stage) -> Option<Gate> {
    let survey = edit.survey;
    // Before the first stage there is no gate, but stores that were promoted by name may have failed a check.
    if edit.before.stage == Stage::NONE
        && let Some(gate) = gates::evidence_against(edit)
            .into_iter()
            .find(|gate| !gate.opens_by_itself())
    {
        return Some(gate);
    }
    // Naming the next stage is its approval.
    let gate = if to == edit.before.stage.next() {
        survey.unproven()
    } else {
        survey.gate()
    };
    if gate.is_none() && !survey.has_a_fresh_pass(edit.request.check_results.as_ref()) {
        return Some(Gate::Unchecked);
    }
    gate
}
