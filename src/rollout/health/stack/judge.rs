//! From how each component stands to the verdict on the store.

use std::sync::Arc;

use jiff::Timestamp;

use super::finding::Finding;
use super::jobs::Jobs;
use super::steps::{Found, Walk, Walked};
use super::{adopted, blind, removal, strays, upkeep, workload};
use crate::fleet::Pod;
use crate::fleet::stack::{Edit, Live, StackWrite};
use crate::rollout::health::case::Case;
use crate::rollout::health::delivery::Delivery;
use crate::rollout::health::observed::Observed;
use crate::rollout::health::sight::Sight;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::health::stack_verdict::{
    Action, ComponentState, ComponentStatus, Culprit, StackVerdict,
};
use crate::rollout::health::store::judge_offline;
use crate::rollout::health::verdict::{Health, Verdict};
use crate::rollout::record::{Entry, Observations, Progress, Record};
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::stack::{Component, Occasion, Scope};

pub fn judge(
    record: &Record,
    entry: &Entry,
    observed: &Observed,
    objects: &StackObjects,
    now: Timestamp,
) -> Verdict {
    let serving = serves(record, entry, observed, objects);
    let Some(case) = Case::new(record, entry, observed, now) else {
        return Verdict {
            serving,
            stack: Some(Arc::new(unadmitted(record, entry))),
            ..Verdict::default()
        };
    };
    let admission = case.admission;
    let release = admission
        .release
        .and_then(|number| record.find_release(number));
    let plan = release
        .and_then(|release| Plan::new(&record.name, &release.spec, case.site, &admission.variant));
    let mut seen = admission.seen().unwrap_or_default();
    let (mut verdict, mut stack) = judge_admitted(&case, plan.as_ref(), objects, &mut seen);

    if serving {
        let has_moved_on = verdict.runs_target || admission.ran().is_none();
        stack.running = if has_moved_on {
            admission.release
        } else {
            admission.ran()
        };
    }
    verdict.serving = serving;
    verdict.observations = Some(admission.share(seen));
    verdict.stack = Some(Arc::new(stack));
    if observed.sight == Sight::Clear {
        verdict
    } else {
        blind::judge(&case, &observed.sight, &verdict)
    }
}

/// The workloads that count are those of what the store ran, so that one which a release adds leaves it serving.
fn serves(record: &Record, entry: &Entry, observed: &Observed, objects: &StackObjects) -> bool {
    let number = match &entry.admission {
        Some(admission) => admission
            .ran()
            .or(admission.release)
            .or(Some(record.release.number).filter(|_| entry.adopted)),
        None => Some(record.release.number),
    };
    let Some(stack) = number.and_then(|number| record.find_release(number)?.spec.stack()) else {
        return false;
    };
    let should_run =
        |component: &&Component| component.category().keeps_running() && component.replicas > 0;
    let mut workloads = stack.components().iter().filter(should_run).peekable();
    if workloads.peek().is_none() {
        return entry.ran().is_some();
    }
    let serves = |pod: &Pod| observed.is_served_by(pod);
    // The pods of a workload that was there before have none of the rollout's labels.
    let has_an_earlier_pod = |component: &Component| {
        let adopted = objects
            .find(component)
            .filter(|live| live.is_adopted && entry.ran().is_none());
        adopted
            .or(objects.find_existing(component))
            .is_some_and(|live| live.ready_replicas() > 0)
    };
    let is_new_to_an_adopted_store = |component: &Component| {
        entry.adopted
            && entry.ran().is_none()
            && objects.find_existing(component).is_none()
            && objects.find(component).is_none_or(|live| !live.is_adopted)
    };
    let mut counted = workloads
        .filter(|component| !is_new_to_an_adopted_store(component))
        .peekable();
    counted.peek().is_some()
        && counted.all(|component| {
            workload::pods_of(component, &observed.pods).any(serves)
                || has_an_earlier_pod(component)
        })
}

fn unadmitted(record: &Record, entry: &Entry) -> StackVerdict {
    let mut components = Vec::new();
    if let Some(stack) = record.release.spec.stack() {
        for (step, positions) in (1..).zip(stack.steps(Occasion::Install)) {
            let of_step = positions
                .iter()
                .map(|position| &stack.components()[*position]);
            components.extend(of_step.map(|it| status(it, step, (ComponentState::Waiting, None))));
        }
    }
    StackVerdict {
        components: components.into(),
        runs: entry.runs.clone(),
        floor: entry.floor,
        ..StackVerdict::default()
    }
}

fn status(
    component: &Component,
    step: u16,
    (state, reason): (ComponentState, Option<&str>),
) -> ComponentStatus {
    ComponentStatus {
        kind: Arc::clone(&component.kind),
        name: Arc::clone(&component.name),
        namespace: match &component.scope {
            Scope::Namespace(namespace) if !namespace.is_empty() => Some(Arc::clone(namespace)),
            _ => None,
        },
        step,
        state,
        reason: reason.map(str::to_owned),
    }
}

/// With no plan, the admission takes the stack off the store.
fn judge_admitted(
    case: &Case,
    plan: Option<&Plan>,
    objects: &StackObjects,
    seen: &mut Observations,
) -> (Verdict, StackVerdict) {
    let admission = case.admission;
    if case
        .observed
        .stamp
        .is_some_and(|stamp| stamp.serial > admission.serial)
    {
        let ahead = Verdict {
            delivery: Delivery::Ahead,
            ..Verdict::starting("admitted")
        };
        return (ahead, unadmitted(case.record, case.entry));
    }
    if case.observed.is_online() && seen.offline_since.take().is_some() {
        seen.waiting_since = None;
    }
    let waiting_since = seen.waiting_since.unwrap_or(case.now);
    let mut jobs = Jobs::follow(case, objects, waiting_since);
    jobs.forget_dropped();
    let earlier = Arc::clone(&seen.pods);
    let walk = plan.map(|plan| Walk {
        case,
        plan,
        objects,
        jobs: &jobs,
        waiting_since,
        earlier: &earlier,
    });
    let walked = walk.as_ref().map(Walk::run).unwrap_or_default();

    let mut stack = summarise(&walked.found);
    stack.next = next_actions(case, plan, objects, &walked);
    stack.has_writes_left |= !stack.next.is_empty() || upkeep::awaits_a_controller(case, &walked);
    let delivery = delivery(case, &stack, &walked);
    let mut verdict = conclude(case, &stack, &walked, delivery, seen);
    if plan.is_none() && case.entry.adopted && case.observed.is_online() {
        verdict = verdict.and(adopted::judge(case, objects, waiting_since));
    }
    verdict.due = verdict.due.into_iter().chain(jobs.due).min();
    verdict.delivery = delivery;

    let deletes = jobs.abandoned.iter().filter(|job| !job.meta.deleting);
    stack.chores = deletes
        .map(|job| Action::Write(StackWrite::to(job, Edit::DeleteUnchanged)))
        .collect();
    stack
        .chores
        .extend(chores(case, plan, objects, &walked, &verdict));
    let strays = strays::follow(case, objects, seen);
    stack
        .chores
        .extend(strays.writes.into_iter().map(Action::Write));
    verdict.due = verdict.due.into_iter().chain(strays.due).min();
    let is_finishing = admission.is_in_flight() && verdict.health == Health::Arrived;
    stack.has_chores_to_come =
        is_finishing && plan.is_some_and(|plan| !removal::dropped(case, plan, objects).is_empty());
    if *admission.progress() == Progress::CalledOff {
        // The admission that follows has the next serial, and so need not touch them again.
        let fences = upkeep::fences(objects, admission.serial.next(), &[]);
        stack.next = fences.into_iter().map(Action::Write).collect();
    }
    stack.running_job = jobs.still_running();
    stack.floor = jobs.floor;
    stack.runs.clone_from(&jobs.runs);
    let waits = verdict.health != Health::Arrived || stack.running_job.is_some();
    seen.waiting_since = waits.then_some(waiting_since);
    seen.take_pods(walked.seen);
    (verdict, stack)
}

fn summarise(all: &[Found]) -> StackVerdict {
    let components = all
        .iter()
        .map(|it| status(it.component, it.step, it.finding.state_and_reason()));
    let judgements = || {
        all.iter()
            .map(|found| found.finding.judgement())
            .enumerate()
    };
    let culprit = judgements().find_map(|(component, judgement)| {
        let failing = judgement.filter(|it| it.verdict.is_failing())?;
        let pod = failing.pod.map(|pod| pod.meta.uid.clone());
        Some(Culprit { component, pod })
    });
    let drift = |found: &Found| {
        Some(format!(
            "its {} was {}",
            found.component.title(),
            found.finding.drift()?
        ))
    };
    StackVerdict {
        components: components.collect(),
        has_writes_left: all.iter().any(|found| found.finding.needs_a_write()),
        has_a_new_pod: judgements()
            .any(|(_, judgement)| judgement.is_some_and(|it| it.has_a_new_pod)),
        drift: all.iter().find_map(drift),
        culprit,
        ..StackVerdict::default()
    }
}

fn next_actions(
    case: &Case,
    plan: Option<&Plan>,
    objects: &StackObjects,
    walked: &Walked,
) -> Vec<Action> {
    let admission = case.admission;
    if admission.is_done() {
        return Vec::new();
    }
    let mut next = walked.copies.clone();
    for found in &walked.found {
        if let Finding::Due(action) = &found.finding {
            next.push(action.clone());
        }
    }
    let leaving = match plan {
        None => removal::everything(case, objects),
        Some(plan) if admission.is_rollback => removal::failed_newcomers(case, plan, objects),
        Some(_) => Vec::new(),
    };
    next.extend(withdraw_all(&leaving, objects));
    if plan.is_none() {
        next.extend(
            adopted::hand_back(case, objects)
                .into_iter()
                .map(Action::Write),
        );
    }
    if !admission.is_in_flight() {
        return next;
    }
    next.extend(
        upkeep::clear_the_way(case, objects, walked)
            .into_iter()
            .map(Action::Write),
    );
    if admission.interrupts {
        let fences = upkeep::fences(objects, admission.serial, &next);
        next.extend(fences.into_iter().map(Action::Write));
    }
    next
}

fn chores(
    case: &Case,
    plan: Option<&Plan>,
    objects: &StackObjects,
    walked: &Walked,
    verdict: &Verdict,
) -> Vec<Action> {
    let mut chores = upkeep::end_loops(objects, walked);
    if !case.admission.is_done() {
        return chores;
    }
    let leaving = match plan {
        // A driver that slept may have created one since.
        None => removal::everything(case, objects),
        Some(plan) if verdict.health == Health::Arrived => removal::dropped(case, plan, objects),
        Some(_) => Vec::new(),
    };
    chores.extend(withdraw_all(&leaving, objects));
    chores.extend(
        plan.into_iter()
            .flat_map(|plan| upkeep::restore_copies(case, plan, objects)),
    );
    chores
}

fn withdraw_all(leaving: &[&Live], objects: &StackObjects) -> Vec<Action> {
    let writes = leaving
        .iter()
        .flat_map(|live| removal::withdraw(live, objects, Edit::DeleteUnchanged));
    writes.map(Action::Write).collect()
}

fn delivery(case: &Case, stack: &StackVerdict, walked: &Walked) -> Delivery {
    if walked
        .found
        .iter()
        .any(|found| matches!(found.finding, Finding::Deleted))
    {
        return Delivery::Deleted;
    }
    if stack.drift.is_some() {
        return Delivery::Edited;
    }
    let has_begun = case
        .observed
        .stamp
        .is_some_and(|stamp| stamp.serial == case.admission.serial);
    if stack.has_writes_left && !has_begun {
        Delivery::Unwritten
    } else {
        Delivery::Written
    }
}

fn conclude(
    case: &Case,
    stack: &StackVerdict,
    walked: &Walked,
    delivery: Delivery,
    seen: &mut Observations,
) -> Verdict {
    let admission = case.admission;
    if let Progress::Refused { reason, at } = admission.progress()
        && stack.has_writes_left
    {
        return Verdict::failing(reason, at.unwrap_or(case.now));
    }
    if !case.observed.is_online() {
        return judge_offline(case, delivery, seen);
    }
    let mut verdict = Verdict::arrived();
    for found in &walked.found {
        if let Some(own) = verdict_on(case, found) {
            verdict = verdict.and(own.about(&found.component.title()));
        }
    }
    if !stack.has_writes_left {
        return verdict;
    }
    let unwritten = walked
        .found
        .iter()
        .find(|found| found.finding.needs_a_write());
    let next = unwritten.map_or("its last writes".to_owned(), |found| {
        found.component.title()
    });
    verdict.runs_target = false;
    verdict.up = false;
    // What is about to be written may be the cure for what fails.
    let goes_on = admission.is_in_flight() && (case.goes_back() || !stack.next.is_empty());
    if *admission.progress() == Progress::Failed && !verdict.is_failing() {
        return Verdict::failing(
            &format!("its update stopped before {next}; `retry` goes on with it"),
            case.now,
        );
    }
    if verdict.health == Health::Arrived || (goes_on && !verdict.is_undecided()) {
        verdict.health = Health::Starting(format!("{next}: to be written"));
    }
    verdict
}

fn verdict_on(case: &Case, found: &Found) -> Option<Verdict> {
    match &found.finding {
        Finding::Judged(judgement) => Some(judgement.verdict.clone()),
        Finding::Deleted => Some(Verdict::starting("it is not there")),
        Finding::Unseen if !case.admission.is_done() && !case.fleet.stacks.trusts_the_unseen => {
            Some(Verdict::starting("only a driver can see it"))
        }
        _ => None,
    }
}
