//! The first half of a step: bringing the record up to what the cluster shows. It admits nothing and writes nothing.

use jiff::Timestamp;

use super::evidence::Evidence;
use super::survey::Survey;
use super::transitions::{self, checks, expiry, halt, refusals, roster};
use super::writes::Chores;
use super::{fit, logs, waves};
use crate::fleet::Fleet;
use crate::rollout::health::{self, FleetHealth};
use crate::rollout::record::Record;

/// How a rollout stands. Screens and intents see this too, so they agree with the driver even when there is none.
pub fn catch_up(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Survey {
    let (survey, _) = judge_and_catch_up(stored, fleet, evidence, now);
    survey
}

pub(super) fn judge_and_catch_up<'a>(
    stored: &Record,
    fleet: &'a Fleet,
    evidence: &Evidence,
    now: Timestamp,
) -> (Survey, FleetHealth<'a>) {
    let mut record = stored.clone();
    let results = evidence.check_results.as_ref();
    let results = results.filter(|results| results.are_current(stored, now));

    // What the judge must know first.
    let next_expiry = expiry::end_what_is_over(&mut record, now);
    refusals::note(&mut record, &evidence.refusals, now);
    checks::clear_passing_stores(&mut record, results);
    roster::update(&mut record, fleet);
    waves::fill_short_waves(&mut record, fleet);

    let health = health::judge(&record, fleet, now);

    // Each store's transition.
    let changes = transitions::apply(&mut record, &health, now);
    checks::fail_named_stores(&mut record, results, now);
    let fits = fit::prospects(&record, &health);
    transitions::note_obstacles(&mut record, &fits, &health);

    // The brakes.
    halt::halt_if_over_budget(&mut record, now);
    changes.log_reverts(&mut record, now);
    let is_tampered_with = halt::halt_if_tampered_with(&mut record, fleet, now);

    // Each store's state, and the gates that follow from those.
    let mut survey = Survey::new(record, &health, &fits, now);
    survey.is_tampered_with = is_tampered_with;
    survey.has_chores = !Chores::find(&survey.record, &survey.record, &health, now).is_empty()
        || !logs::of_failed_stacks(&survey, &health).is_empty();
    survey.note_recoveries();
    let soak_has_begun = survey.keep_soak();
    survey.has_unstored_wait = changes.begins_a_wait || soak_has_begun;
    checks::note_run(&mut survey.record, results);
    survey.complete_if_done();
    survey.phase = survey.find_phase();
    survey.due = survey.find_due(changes.due.into_iter().chain(next_expiry));
    survey.compare_with_stamps(&health);
    (survey, health)
}
