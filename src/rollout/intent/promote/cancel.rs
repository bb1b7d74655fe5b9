//! `promote --cancel`: withdraws a goal that has not been reached. What is released stays released.

use crate::rollout::intent::edit::Edit;
use crate::rollout::intent::effect::Effect;
use crate::rollout::record::Course;

pub fn cancel(edit: &mut Edit) -> Effect {
    let record = edit.before;
    let Some(goal) = &record.goal else {
        return Effect::titled(format!(
            "Release {} has no goal to withdraw: it is at stage {} of {}",
            record.release.number, record.stage, record.last_stage
        ));
    };
    edit.next.goal = None;
    // Naming a stage approved it, and a schedule would otherwise still pass it.
    edit.next.approved.retain(|stage| *stage <= record.stage);

    let spared = edit.survey.select(|entry, store| {
        entry.course == Course::WithWave && !store.released && store.wave <= goal.stage
    });
    let title = format!(
        "Withdraw the goal of stage {} that {} set, and stay at stage {}",
        goal.stage, goal.by, record.stage
    );
    let mut effect = Effect::titled(title);
    effect.note(&spared.names(), "no longer on the way to this release");
    let busy = edit.survey.names(|store| store.released && store.is_busy());
    effect.note(&busy, "released already, which only `pause` stops");
    if let Some(due) = edit.survey.scheduled() {
        effect.warnings.push(format!(
            "the schedule still promotes stage {} at {due:.0}; `pause` stops that",
            record.stage.next()
        ));
    }
    effect
}
