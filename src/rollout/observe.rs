//! What the record learns from the cluster: joiners, arrivals, failures, and so a halt.

use jiff::{SignedDuration, Timestamp};

use super::exam::{Delivery, Exam, Health, later};
use super::history::Action;
use super::policy::OnFailure;
use super::record::{Brake, BrakeKind, Cause, Course, Entry, Failure, Fetch, ITSELF, Progress, Record};
use super::release::Outcome;
use super::site::Site;
use super::{Name, adoption, survey};
use crate::fleet::{Fleet, Node, text};

const AFTER_A_REFUSAL: SignedDuration = SignedDuration::from_mins(1);

/// Puts nodes that have joined the fleet into the last wave.
pub fn enrol_joiners(record: &mut Record, fleet: &Fleet) {
    let known: std::collections::HashSet<&str> = record.stores.iter().map(|entry| &*entry.name).collect();
    let is_new = |node: &&Node| !known.contains(node.name.as_str()) && record.release.covers(node, &record.namespace);
    let joiners: Vec<_> = fleet.nodes.iter().filter(is_new).map(|node| joiner(record, node)).collect();
    if !joiners.is_empty() {
        record.stores.extend(joiners);
        record.stores.sort_by(|a, b| text::natural(&a.name, &b.name));
    }
}

fn joiner(record: &Record, node: &Node) -> Entry {
    let complete = record.newest_complete().filter(|release| release.covers(node, &record.namespace));
    // A DaemonSet takes a new node by itself. A Deployment has no replica for it.
    let has_no_pod = record.adoption.as_ref().is_some_and(|adoption| adoption.replica_set.is_some());
    let complete = complete.map(|release| release.number).filter(|number| *number != adoption::RELEASE || !has_no_pod);
    Entry {
        course: if record.is_ejecting() { Course::RolledBack } else { Course::WithWave },
        name: node.name.as_str().into(),
        zone: record.release.zone(node).into(),
        wave: record.waves,
        standing: if record.is_ejecting() { Some(adoption::RELEASE) } else { complete },
        ..Entry::default()
    }
}

/// A DaemonSet gives its pod to a node that joins, without being asked.
pub fn note_lent(entry: &mut Entry, site: &Site) {
    let has_pod = site.lent.as_ref().is_some_and(|lent| lent.pods.iter().any(|pod| pod.is_live()));
    if has_pod && entry.order.is_none() && site.deployment.is_none() {
        adoption::lend(entry);
    }
}

/// `judged` is the release whose failures are being counted, if any.
/// `is_closed` tells whether the store's window is.
pub fn note(entry: &mut Entry, exam: &Exam, judged: Option<u32>, is_closed: impl FnOnce() -> bool) {
    let Some(order) = &mut entry.order else { return };
    let counts = judged.is_some() && order.aim == judged && exam.drift().is_none();
    let unwritten = order.progress == Progress::Open && exam.delivery == Delivery::Unwritten;
    let overtaken = unwritten && (entry.held || (!order.recall && (exam.health == Health::Offline || is_closed())));
    match (&exam.health, &order.progress) {
        _ if overtaken => order.progress = Progress::Void,
        (Health::Arrived, Progress::Retry) if exam.drift().is_some() => {}
        (Health::Arrived, progress) => {
            let anew = *progress != Progress::Done;
            (order.progress, order.evicts) = (Progress::Done, None);
            entry.failure.take_if(|failure| counts && (anew || matches!(failure.cause, Cause::Pod | Cause::Pull)));
        }
        (Health::Fault { reason, since }, progress) => {
            if *progress == Progress::Open {
                order.progress = Progress::Failed;
            }
            if counts && entry.failure.is_none() {
                entry.failure = Some(Failure::new(Cause::Pod, reason, *since));
            }
        }
        // An edit takes the store out of the driver's hands, so it must not keep a slot for ever.
        (_, Progress::Open) if exam.drift().is_some() => order.progress = Progress::Failed,
        _ => {}
    }
}

/// Whether it has no serving pod, and nothing keeps it from being sent back.
fn needs_rescue(entry: &Entry, site: &Site) -> bool {
    site.is_online() && site.serving().is_none() && !entry.held && !entry.recalled
}

/// Sends a failing store that has no serving pod back to its baseline, and returns whether it did.
pub fn repair(record: &Record, entry: &mut Entry, exam: &Exam, site: &Site, is_closed: impl FnOnce() -> bool) -> bool {
    let failing = matches!(exam.health, Health::Fault { .. }) && exam.delivery == Delivery::Written;
    let dark = failing && needs_rescue(entry, site);
    let Some(order) = entry.order.as_ref().filter(|order| dark && !order.recall) else { return false };
    // A retry comes first only if it can be made now.
    let unfetched = entry.pull.as_ref().is_some_and(|pull| matches!(pull.state, Fetch::Failed(_)));
    if order.progress == Progress::Retry && survey::may_admit(record, entry) && !unfetched && !is_closed() {
        return false;
    }
    // A release that has completed is trusted: a store that fails on it weeks later has some other trouble.
    let trusted =
        order.aim.and_then(|aim| record.find_release(aim)).is_some_and(|aim| aim.outcome == Outcome::Complete);
    let baseline = record.baseline(entry).filter(|baseline| Some(*baseline) != order.aim);
    if baseline.is_none() || record.policy().on_failure == OnFailure::Keep || (trusted && entry.ran() == order.aim) {
        return false;
    }
    if order.aim == Some(record.release.number) {
        entry.course = Course::Reverted;
    }
    entry.recall(baseline);
    true
}

/// A way back that was refused is tried again for as long as the store has no serving pod. Returns when.
pub fn insist(record: &Record, entry: &mut Entry, exam: &Exam, site: &Site, now: Timestamp) -> Option<Timestamp> {
    let is_refused = |progress: &Progress| matches!(progress, Progress::Refused(_));
    let order = entry.order.as_ref().filter(|order| order.recall && is_refused(&order.progress))?;
    let dark = exam.delivery == Delivery::Unwritten && needs_rescue(entry, site);
    let aim = order.aim.filter(|_| dark && !record.is_released(entry) && order.aim == entry.standing)?;
    let due = order.refused.map(|at| later(at, AFTER_A_REFUSAL)).filter(|due| *due > now);
    if due.is_none() {
        entry.recall(Some(aim));
    }
    due
}

pub fn log_repairs(record: &mut Record, stores: &[Name], now: Timestamp) {
    let Some(first) = stores.first().and_then(|name| record.position(name)) else { return };
    let cause = record.stores[first].failure.as_ref().map(|failure| failure.reason.clone());
    let text = format!(
        "Repair {} with no serving pod, back to its baseline: {}",
        text::count(stores.len(), "store"),
        text::some_of(stores, 5)
    );
    record.log(now, ITSELF, Action::Repair, text, cause.as_deref());
}

pub fn halt_if_over_budget(record: &mut Record, now: Timestamp) {
    let (failed, allowed) = (record.failed(), record.failures_allowed());
    let halted = record.brake.as_ref().is_some_and(|brake| brake.kind == BrakeKind::Halted);
    if failed <= allowed || halted || record.release.outcome == Outcome::RolledBack {
        return;
    }
    let failures = || record.stores.iter().filter(|entry| entry.counts_as_failed());
    let names: Vec<_> = failures().map(|entry| &entry.name).collect();
    let cause = failures().find_map(|entry| entry.failure.as_ref()).map(|failure| failure.reason.clone());
    let text = format!("Halt: {failed} failed, {allowed} allowed: {}", text::some_of(&names, 5));
    let reason = format!("{} failed, {allowed} allowed", text::count(failed, "store"));
    record.log(now, ITSELF, Action::Halt, text, cause.as_deref());
    record.brake = Some(Brake { kind: BrakeKind::Halted, at: now, by: ITSELF.to_owned(), reason: Some(reason) });
}
