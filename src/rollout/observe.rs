//! What the record learns from the cluster: joiners, arrivals, failures, and so a halt.

use jiff::Timestamp;

use super::exam::{Delivery, Exam, Health};
use super::history::Action;
use super::record::{Brake, BrakeKind, Entry, Failure, ITSELF, Progress, Record};
use super::release::Outcome;
use crate::fleet::{Fleet, Node, text};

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
    Entry {
        name: node.name.as_str().into(),
        zone: record.release.zone(node).into(),
        wave: record.waves,
        standing: complete.map(|release| release.number),
        ..Entry::default()
    }
}

/// `judged` is the release whose failures are being counted, if any.
pub fn note(entry: &mut Entry, exam: &Exam, judged: Option<u32>) {
    let Some(order) = &mut entry.order else { return };
    let counts = judged.is_some() && order.aim == judged && exam.drift().is_none();
    let unreachable = exam.health == Health::Offline && !order.recall;
    match (&exam.health, &order.progress) {
        (_, Progress::Open) if exam.delivery == Delivery::Unwritten && (entry.held || unreachable) => {
            order.progress = Progress::Void
        }
        (Health::Arrived, Progress::Retry) if exam.drift().is_some() => {}
        (Health::Arrived, _) => {
            order.progress = Progress::Done;
            order.evicts = None;
            entry.failure.take_if(|_| counts);
        }
        (Health::Fault { reason, since }, progress) => {
            if *progress == Progress::Open {
                order.progress = Progress::Failed;
            }
            if counts && entry.failure.is_none() {
                entry.failure = Some(Failure { reason: reason.clone(), since: *since, waived: false });
            }
        }
        // An edit takes the store out of the driver's hands, so it must not keep a slot for ever.
        (_, Progress::Open) if exam.drift().is_some() => order.progress = Progress::Failed,
        _ => {}
    }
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
