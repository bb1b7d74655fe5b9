//! What came of a rehearsal. Its serialised form is the JSON of `rehearse`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::blind_spots::{self, BlindSpot};
use super::log::Outage;
use super::plot::Plot;
use super::run::Run;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::engine::{Phase, State, Store, Survey};
use crate::rollout::spec::{Stage, StoreId};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub name: String,
    pub namespace: String,
    pub release: ReleaseNumber,
    pub stores: usize,
    pub begins: Timestamp,
    /// When the last thing happens.
    pub ends: Timestamp,
    pub end: Phase,
    /// The gate that stays closed, if the rollout ends waiting.
    pub waits_for: Option<String>,
    pub stages: Vec<StageReport>,
    pub halt: Option<Halt>,
    /// How many stores are admitted to the release.
    pub given: usize,
    pub failed: Vec<StoreId>,
    pub first_failure: Option<Timestamp>,
    /// How many stores stop serving because they fail, for however short a time.
    pub not_serving: usize,
    pub outages: Outages,
    /// The stores that serve nothing for a while as they are updated.
    pub gaps: Outages,
    pub never: Vec<LeftOut>,
    pub blind_spot: Option<BlindSpot>,
    pub assumed: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StageReport {
    pub stage: Stage,
    /// It counts the waves before it too.
    pub stores: usize,
    pub promoted: Option<Timestamp>,
    /// When its first store is admitted, which a window can put off.
    pub begins: Option<Timestamp>,
    pub settles: Option<Timestamp>,
    pub needs_approval: bool,
    pub admitted: Vec<StoreId>,
}

#[derive(Serialize)]
pub struct Halt {
    pub at: Timestamp,
    pub stage: Stage,
    pub reason: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outages {
    pub stores: Vec<StoreId>,
    /// These two are of the outages that end.
    pub longest_seconds: i64,
    pub total_seconds: i64,
    /// The stores that still serve nothing at the end.
    pub lasting: Vec<StoreId>,
}

/// Stores that never get the release.
#[derive(Serialize)]
pub struct LeftOut {
    pub reason: String,
    pub stores: Vec<StoreId>,
}

/// With no mishap in the plot, it also looks for the fault that would be found last.
pub fn rehearse(plot: &Plot) -> Report {
    let run = Run::to_the_end(plot);
    let Run { survey, log, .. } = &run;
    let record = &survey.record;
    let is_plain = plot.mishaps.failing.is_empty() && plot.mishaps.offline.is_empty();
    let outages = outages(&run, |outage| outage.is_a_failure);
    let is_waiting = matches!(
        survey.phase,
        Phase::Planned | Phase::Waiting | Phase::Rolling
    );

    Report {
        name: record.name.clone(),
        namespace: record.namespace.clone(),
        release: record.release.number,
        stores: record.stores.len(),
        begins: plot.begins,
        ends: log.last_change.unwrap_or(plot.begins),
        end: survey.phase,
        waits_for: survey
            .gate()
            .filter(|_| is_waiting)
            .map(|gate| gate.to_string()),
        stages: record
            .stages()
            .map(|stage| stage_report(plot, &run, stage))
            .collect(),
        halt: log
            .halt
            .clone()
            .map(|(at, stage, reason)| Halt { at, stage, reason }),
        given: log.stages.values().map(|stage| stage.admitted.len()).sum(),
        failed: in_order(log.failures.keys()),
        first_failure: log.failures.values().min().copied(),
        not_serving: outages.stores.len(),
        outages,
        gaps: self::outages(&run, |outage| !outage.is_a_failure),
        never: left_out(&run),
        blind_spot: is_plain.then(|| blind_spots::worst(plot, &run)).flatten(),
        assumed: plot.assumptions(),
    }
}

fn stage_report(plot: &Plot, run: &Run, stage: Stage) -> StageReport {
    let record = &run.survey.record;
    let log = run.log.stages.get(&stage);
    let promoted = record.promoted.get(stage.previous().0).copied();
    let settles = log.and_then(|log| log.settles);
    let was_approved = plot.record.approved.contains(&stage) || stage <= plot.record.stage;
    StageReport {
        stage,
        stores: record.stores_up_to(stage),
        promoted,
        begins: log.and_then(|log| log.begins).or(promoted),
        settles,
        needs_approval: record.policy().approve.contains(&stage) && !was_approved,
        admitted: in_order(log.iter().flat_map(|log| &log.admitted)),
    }
}

fn outages(run: &Run, wanted: impl Fn(&Outage) -> bool) -> Outages {
    let mut sum = Outages::default();
    for store in &run.survey.stores {
        let all = run.log.outages.get(&store.name).into_iter().flatten();
        let found: Vec<&Outage> = all.filter(|outage| wanted(outage)).collect();
        if !found.is_empty() {
            sum.stores.push(store.name.clone());
        }
        for outage in found {
            let Some(until) = outage.until else {
                sum.lasting.push(store.name.clone());
                continue;
            };
            let seconds = until.duration_since(outage.from).as_secs();
            sum.longest_seconds = sum.longest_seconds.max(seconds);
            sum.total_seconds += seconds;
        }
    }
    sum
}

/// The largest group comes first.
fn left_out(run: &Run) -> Vec<LeftOut> {
    let given: BTreeSet<&StoreId> = run
        .log
        .stages
        .values()
        .flat_map(|log| &log.admitted)
        .collect();
    let mut by_reason: BTreeMap<String, Vec<StoreId>> = BTreeMap::new();
    for store in run
        .survey
        .stores
        .iter()
        .filter(|store| !given.contains(&store.name))
    {
        by_reason
            .entry(why_left_out(&run.survey, store))
            .or_default()
            .push(store.name.clone());
    }
    let groups = by_reason
        .into_iter()
        .map(|(reason, stores)| LeftOut { reason, stores });
    let mut groups: Vec<LeftOut> = groups.collect();
    groups.sort_by_key(|group| Reverse(group.stores.len()));
    groups
}

fn why_left_out(survey: &Survey, store: &Store) -> String {
    match (store.state, survey.phase) {
        (State::Waiting | State::Queued, Phase::Halted) => "the release halts first".to_owned(),
        (State::Waiting | State::Queued | State::RolledBack, Phase::RolledBack) => {
            "the release is rolled back first".to_owned()
        }
        (State::Waiting, _) if !store.released => "its stage is never promoted".to_owned(),
        (State::Held, _) => store.remarks(),
        (state, _) => match &store.reason {
            Some(reason) => format!("{state}: {reason}"),
            None => state.to_string(),
        },
    }
}

fn in_order<'a>(stores: impl Iterator<Item = &'a StoreId>) -> Vec<StoreId> {
    let mut stores: Vec<StoreId> = stores.cloned().collect();
    stores.sort_by(|a, b| text::natural(a, b));
    stores
}
