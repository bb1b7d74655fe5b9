//! In every test of a debug build, each result of a `Tracker` is compared with that of a full judgement.

use std::fmt::Debug;

use crate::rollout::engine::catch_up::{Inputs, judge_all};
use crate::rollout::engine::step::{self, Step};
use crate::rollout::engine::survey::Survey;

pub fn survey(inputs: Inputs, tracked: &Survey) {
    if cfg!(debug_assertions) {
        compare_surveys(tracked, &judge_all(inputs).survey);
    }
}

pub fn step(inputs: Inputs, survey: &Survey, tracked: &Step) {
    if !cfg!(debug_assertions) {
        return;
    }
    let judgement = judge_all(inputs);
    compare_surveys(survey, &judgement.survey);
    let full = step::after_judging_all(inputs, judgement);
    assert_eq!(tracked.wake, full.wake);
    if tracked.next != full.next {
        compare_as_text(&tracked.next, &full.next);
    }
    compare_as_text(&tracked.writes, &full.writes);
    compare_as_text(&tracked.logs_to_keep, &full.logs_to_keep);
}

fn compare_surveys(tracked: &Survey, full: &Survey) {
    if tracked != full {
        compare_as_text(tracked, full);
    }
}

fn compare_as_text(tracked: &impl Debug, full: &impl Debug) {
    let (tracked, full) = (format!("{tracked:#?}"), format!("{full:#?}"));
    if tracked != full {
        let lines = similar::TextDiff::from_lines(&full, &tracked);
        panic!(
            "a tracker differs from a full judgement:\n{}",
            lines.unified_diff().context_radius(12)
        );
    }
}
