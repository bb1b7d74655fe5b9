//! The first half of a step: bringing the record up to what the cluster shows. It admits nothing and writes nothing.

use jiff::Timestamp;

use super::check_results::CheckResults;
use super::evidence::Evidence;
use super::fit::{self, Fit};
use super::survey::Survey;
use super::transitions::{self, Changes, checks, expiry, halt, refusals, roster};
use super::writes::{self, Chores};
use super::{logs, waves};
use crate::fleet::{Fleet, Write};
use crate::rollout::health::{self, FleetHealth};
use crate::rollout::record::Record;

/// All that a step follows from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub stored: &'a Record,
    pub fleet: &'a Fleet,
    pub evidence: &'a Evidence,
    pub now: Timestamp,
}

impl<'a> Inputs<'a> {
    pub(super) fn check_results(&self) -> Option<&'a CheckResults> {
        let results = self.evidence.check_results.as_ref();
        results.filter(|results| results.are_current(self.stored, self.now))
    }
}

/// A survey, with what it rests on.
pub(super) struct Judgement<'a> {
    pub survey: Survey,
    pub findings: Findings<'a>,
    pub unused_copies: Vec<Write>,
}

/// What has been found of each store of a record, by itself.
pub(super) struct Findings<'a> {
    pub health: FleetHealth<'a>,
    pub changes: Changes,
    pub fits: Vec<Option<Fit>>,
}

/// How a rollout stands. Screens and intents see this too, so they agree with the driver even when there is none.
pub fn catch_up(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Survey {
    judge_all(Inputs {
        stored,
        fleet,
        evidence,
        now,
    })
    .survey
}

pub(super) fn judge_all(inputs: Inputs) -> Judgement {
    let Inputs {
        stored, fleet, now, ..
    } = inputs;
    let mut record = stored.clone();

    // What the judge must know first.
    roster::add_joiners(&mut record, fleet);
    prepare_stores(&mut record, fleet, inputs);
    waves::fill_short_waves(&mut record, fleet);

    let findings = judge_stores(&mut record, fleet, inputs);

    // The brakes.
    halt::halt_if_over_budget(&mut record, now);
    findings.changes.log_reverts(&mut record, now);
    let is_tampered_with = halt::halt_if_tampered_with(&mut record, fleet, now);

    // Each store's state, and the gates that follow from those.
    let mut survey = Survey::new(record, &findings.health, &findings.fits, now);
    survey.is_tampered_with = is_tampered_with;
    let unused_copies = writes::unused_copies(&survey, fleet);
    survey.has_chores =
        !unused_copies.is_empty() || has_chores(&survey, &survey.record, &findings.health);
    conclude(&mut survey, &findings.changes, inputs);
    survey.compare_with_stamps(&findings.health);

    Judgement {
        survey,
        findings,
        unused_copies,
    }
}

/// This and `judge_stores` look at each store by itself, so the record and the fleet may have only some of them.
pub(super) fn prepare_stores(record: &mut Record, fleet: &Fleet, inputs: Inputs) {
    expiry::end_what_is_over(record, inputs.now);
    refusals::note(record, &inputs.evidence.refusals, inputs.now);
    checks::clear_passing_stores(record, inputs.check_results());
    roster::note_ways_back(record, fleet);
}

/// Takes each store through its transition.
pub(super) fn judge_stores<'a>(
    record: &mut Record,
    fleet: &'a Fleet,
    inputs: Inputs,
) -> Findings<'a> {
    let health = health::judge(record, fleet, inputs.now);
    let changes = transitions::apply(record, &health, inputs.now);
    checks::fail_named_stores(record, inputs.check_results(), inputs.now);
    let fits = fit::prospects(record, &health);
    transitions::note_obstacles(record, &fits, &health);
    Findings {
        health,
        changes,
        fits,
    }
}

/// `judged` has the stores of `health`.
pub(super) fn has_chores(survey: &Survey, judged: &Record, health: &FleetHealth) -> bool {
    !Chores::find(judged, judged, health, survey.at).is_empty()
        || !logs::of_failed_stacks(survey, judged, health).is_empty()
}

/// What the stores' states mean for the release.
pub(super) fn conclude(survey: &mut Survey, changes: &Changes, inputs: Inputs) {
    survey.note_recoveries();
    let soak_has_begun = survey.keep_soak();
    survey.has_unstored_wait = changes.begins_a_wait || soak_has_begun;
    checks::note_run(&mut survey.record, inputs.check_results());
    survey.complete_if_done();
    survey.phase = survey.find_phase();
    survey.due = survey.find_due(changes.due.iter().copied());
}
