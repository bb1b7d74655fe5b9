//! `pause`: no more stores are admitted.

use super::edit::Edit;
use super::effect::Effect;
use crate::rollout::engine::State;
use crate::rollout::record::{Brake, BrakeKind};

pub fn pause(edit: &mut Edit) -> Effect {
    if let Some(brake) = &edit.before.brake {
        return pause_retries(edit, brake);
    }
    let request = edit.request;
    edit.next.brake = Some(Brake::new(
        BrakeKind::Paused,
        edit.now,
        &request.by,
        request.reason.clone(),
    ));
    edit.next.retries_paused = true;
    let mut effect = Effect::titled(format!("Pause release {}", edit.before.release.number));
    let updating = edit.survey.names(|store| store.state == State::Updating);
    effect.note(&updating, "already updating, to finish");
    effect
}

/// Retries are all that a halt lets through.
fn pause_retries(edit: &mut Edit, brake: &Brake) -> Effect {
    let retried = edit.survey.select(|entry, _| entry.awaits_retry());
    if retried.is_empty() || !edit.before.lets_retries_through() {
        return Effect::titled(format!("{} is already {brake}", edit.before.name));
    }
    edit.next.retries_paused = true;
    Effect::on(
        "Pause the retry of",
        &retried,
        ", until the next retry or a resume",
    )
}
