//! `--approver other`: whoever started a release takes no store past an approval that it still awaits.

use super::edit::Edit;
use super::rejection::Rejection;
use crate::rollout::spec::{Approver, Stage};

/// Refuses the starter, if `would_pass` holds of a stage that awaits approval.
pub fn check_second_person(
    edit: &Edit,
    would_pass: impl Fn(Stage) -> bool,
) -> Result<(), Rejection> {
    let record = edit.before;
    let release = &record.release;
    if record.policy().approver == Approver::Anyone || edit.request.by != release.by {
        return Ok(());
    }
    let stages = record.policy().approve.iter().copied();
    let awaiting = stages.filter(|stage| *stage > record.stage && !record.approved.contains(stage));
    match awaiting.filter(|stage| would_pass(*stage)).min() {
        None => Ok(()),
        Some(stage) => Err(Rejection::Stopped(format!(
            "{} started release {}, so somebody else must approve stage {stage}, with `promote {} --to {stage}`",
            release.by, release.number, record.name
        ))),
    }
}
