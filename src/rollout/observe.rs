//! What the record learns from the cluster: joiners, arrivals, failures, and so repairs.

use jiff::{SignedDuration, Timestamp};

use super::health::{Delivery, Health, Verdict, later};
use super::history::Action;
use super::policy::OnFailure;
use super::record::{Cause, Course, Entry, Failure, Fetch, ITSELF, Progress, Record};
use super::release::Outcome;
use super::site::Site;
use super::{Name, adoption, survey};
use crate::fleet::{Fleet, Node, text};

const AFTER_A_REFUSAL: SignedDuration = SignedDuration::from_mins(1);

/// Puts nodes that have joined the fleet into the last wave.
pub fn enrol_joiners(record: &mut Record, fleet: &Fleet) {
    let known: std::collections::HashSet<&str> =
        record.stores.iter().map(|entry| &*entry.name).collect();
    let is_new = |node: &&Node| {
        !known.contains(node.name.as_str()) && record.release.covers(node, &record.namespace)
    };
    let joiners: Vec<_> = fleet
        .nodes
        .iter()
        .filter(is_new)
        .map(|node| joiner(record, node))
        .collect();
    if !joiners.is_empty() {
        record.stores.extend(joiners);
        record
            .stores
            .sort_by(|a, b| text::natural(&a.name, &b.name));
    }
}

fn joiner(record: &Record, node: &Node) -> Entry {
    let complete = record
        .newest_complete()
        .filter(|release| release.covers(node, &record.namespace));
    // A DaemonSet takes a new node by itself. A Deployment has no replica for it.
    let has_no_pod = record
        .adoption
        .as_ref()
        .is_some_and(|adoption| adoption.replica_set.is_some());
    let complete = complete
        .map(|release| release.number)
        .filter(|number| *number != adoption::RELEASE || !has_no_pod);
    Entry {
        course: if record.is_ejecting() {
            Course::RolledBack
        } else {
            Course::WithWave
        },
        name: node.name.as_str().into(),
        zone: record.release.zone(node).into(),
        wave: record.waves,
        late: record.stage >= record.waves,
        standing: if record.is_ejecting() {
            Some(adoption::RELEASE)
        } else {
            complete
        },
        ..Entry::default()
    }
}

/// A DaemonSet gives its pod to a node that joins, without being asked.
pub fn note_lent(entry: &mut Entry, site: &Site) {
    let has_pod = site
        .lent
        .as_ref()
        .is_some_and(|lent| lent.pods.iter().any(|pod| pod.is_live()));
    if has_pod && entry.order.is_none() && site.deployment.is_none() {
        adoption::lend(entry);
    }
}

/// Remembers a store that is away when its turn comes.
pub fn note_absence(record: &Record, entry: &mut Entry, site: &Site) {
    if entry.ran() == Some(record.release.number) {
        entry.late = false;
    } else if !site.is_online() {
        entry.late = true;
    } else if !record.is_released(entry) {
        entry.late = false;
    }
}

/// Takes a verdict into the record. `is_closed` tells whether the store's window is.
pub fn note(
    record: &Record,
    entry: &mut Entry,
    verdict: &Verdict,
    is_closed: impl FnOnce() -> bool,
) {
    let Some(order) = &mut entry.order else {
        return;
    };
    if verdict.watch.is_some() {
        order.watch.clone_from(&verdict.watch);
        order.vitals = None;
    }
    let is_unwritten = order.progress == Progress::Open && verdict.delivery == Delivery::Unwritten;
    if is_unwritten
        && (entry.held || (!order.recall && (verdict.health == Health::Offline || is_closed())))
    {
        order.progress = Progress::Void;
        return;
    }
    let was_done = order.progress == Progress::Done;
    let needs_no_retry = verdict.health == Health::Arrived && verdict.drift().is_none();
    if verdict.runs_target && (order.progress != Progress::Retry || needs_no_retry) {
        order.progress = Progress::Done;
        order.evicts = None;
    } else if order.progress == Progress::Open
        && (verdict.is_failing() || verdict.drift().is_some())
    {
        // An edit takes the store out of the driver's hands, so it must not keep a slot for ever.
        order.progress = Progress::Failed;
    }
    let is_counted =
        order.aim == Some(record.release.number) && record.release.outcome != Outcome::RolledBack;
    if is_counted {
        let has_just_arrived = order.progress == Progress::Done && !was_done;
        note_failure(&mut entry.failure, verdict, has_just_arrived);
    }
}

fn note_failure(failure: &mut Option<Failure>, verdict: &Verdict, has_just_arrived: bool) {
    let has_crashed = verdict
        .watch
        .as_ref()
        .is_some_and(|watch| watch.crash.is_some());
    match &verdict.health {
        Health::Arrived => {
            failure.take_if(|failure| match failure.cause {
                Cause::Pod | Cause::Pull => true,
                Cause::Crash => !has_crashed,
                Cause::Check => has_just_arrived,
            });
        }
        Health::Failing { reason, since } => {
            let failure = failure.get_or_insert_with(|| Failure::new(Cause::Pod, reason, *since));
            if has_crashed {
                failure.cause = Cause::Crash;
                failure.reason.clone_from(reason);
            }
        }
        _ => {}
    }
}

/// Whether nothing keeps it from being sent back.
fn may_be_repaired(entry: &Entry, site: &Site) -> bool {
    site.is_online() && !entry.held && !entry.recalled
}

/// Sends a failing store back to its baseline, if it serves nothing or its kubelet rejects pod after pod. Returns
/// whether it did.
pub fn repair(
    record: &Record,
    entry: &mut Entry,
    verdict: &Verdict,
    site: &Site,
    is_closed: impl FnOnce() -> bool,
) -> bool {
    let is_failing =
        verdict.is_failing() && matches!(verdict.delivery, Delivery::Written | Delivery::Edited);
    // Somebody who has scaled a store to zero wants no pod there.
    let is_stopped = site
        .deployment
        .is_some_and(|deployment| deployment.replicas == 0);
    let is_urgent = (!verdict.serving && !is_stopped) || verdict.rejection.is_some();
    let needs_repair = is_failing && is_urgent && may_be_repaired(entry, site);
    let Some(order) = entry
        .order
        .as_ref()
        .filter(|order| needs_repair && !order.recall)
    else {
        return false;
    };
    // A retry comes first only if it can be made now.
    let awaits_images = entry
        .pull
        .as_ref()
        .is_some_and(|pull| pull.state != Fetch::Done);
    if order.progress == Progress::Retry
        && survey::may_admit(record, entry)
        && !awaits_images
        && !is_closed()
    {
        return false;
    }
    // A release that has completed is trusted: a store that fails on it weeks later has some other trouble.
    let trusted = order
        .aim
        .and_then(|aim| record.find_release(aim))
        .is_some_and(|aim| aim.outcome == Outcome::Complete);
    let baseline = record
        .baseline(entry)
        .filter(|baseline| Some(*baseline) != order.aim);
    if baseline.is_none()
        || record.policy().on_failure == OnFailure::Keep
        || (trusted && entry.ran() == order.aim)
    {
        return false;
    }
    if order.aim == Some(record.release.number) {
        entry.course = Course::Reverted;
    }
    entry.recall(baseline);
    true
}

/// A way back that was refused is tried again for as long as the store has no serving pod. Returns when.
pub fn insist(
    record: &Record,
    entry: &mut Entry,
    verdict: &Verdict,
    site: &Site,
    now: Timestamp,
) -> Option<Timestamp> {
    let is_refused = |progress: &Progress| matches!(progress, Progress::Refused(_));
    let order = entry
        .order
        .as_ref()
        .filter(|order| order.recall && is_refused(&order.progress))?;
    let is_down =
        verdict.delivery == Delivery::Unwritten && !verdict.serving && may_be_repaired(entry, site);
    let aim = order
        .aim
        .filter(|_| is_down && !record.is_released(entry) && order.aim == entry.standing)?;
    let due = order
        .refused
        .map(|at| later(at, AFTER_A_REFUSAL))
        .filter(|due| *due > now);
    if due.is_none() {
        entry.recall(Some(aim));
    }
    due
}

pub fn log_repairs(record: &mut Record, stores: &[Name], now: Timestamp) {
    let Some(first) = stores.first().and_then(|name| record.position(name)) else {
        return;
    };
    let cause = record.stores[first]
        .failure
        .as_ref()
        .map(|failure| failure.reason.clone());
    let text = format!(
        "Repair {}, back to its baseline: {}",
        text::count(stores.len(), "store"),
        text::some_of(stores, 5)
    );
    record.log(now, ITSELF, Action::Repair, text, cause.as_deref());
}
