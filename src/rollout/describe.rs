//! One store's state, from its entry in the record and what it has in the cluster.

use super::fit::{Fit, Fitter};
use super::health::{Delivery, Fault, Health, Verdict};
use super::record::{Cause, Course, Entry, Fetch, Method, Progress, Record};
use super::release::Outcome;
use super::site::Site;
use super::survey::{State, Store, Work, is_open};
use super::{Name, writes};

/// Whether a store needs an admission to reach its target.
fn is_due(record: &Record, entry: &Entry) -> bool {
    let target = record.target(entry);
    let again = |progress: &Progress| matches!(progress, Progress::Void | Progress::Retry);
    entry.recalled
        || entry.order.as_ref().map_or(target.is_some(), |order| {
            order.aim != target || again(&order.progress)
        })
}

/// How the next release that a store is to get would fit it.
pub fn prospect(record: &Record, entry: &Entry, site: &Site, fitter: &Fitter) -> Option<Fit> {
    let awaits_wave = record.release.outcome == Outcome::Open
        && entry.course == Course::WithWave
        && !entry.admitted;
    let number = if is_due(record, entry) {
        record.target(entry)
    } else {
        awaits_wave.then_some(record.release.number)
    };
    Some(fitter.judge(record.find_release(number?)?, site.node?, site))
}

pub fn describe(
    record: &Record,
    entry: &Entry,
    site: &Site,
    verdict: Verdict,
    fit: Option<Fit>,
) -> Store {
    let (order, online, released) = (
        entry.order.as_ref(),
        site.is_online(),
        record.is_released(entry),
    );
    let in_fleet = site
        .node
        .is_some_and(|node| entry.recalled || record.release.covers(node, &record.namespace));
    let on_release = order.is_some_and(|order| order.aim == Some(record.release.number));
    // An unfinished update is taken back at once: its store may be offline or cordoned, but has nothing to wait for.
    let urgent = order.filter(|order| entry.recalled && order.progress != Progress::Done);
    let unfetched = entry.pull.as_ref().and_then(|pull| match &pull.state {
        Fetch::Failed(reason) if Some(pull.release) == record.target(entry) && !entry.recalled => {
            Some((reason, pull.since))
        }
        _ => None,
    });
    let due = is_due(record, entry) && in_fleet && !entry.held && unfetched.is_none();
    let obstacle = fit
        .as_ref()
        .and_then(|fit| fit.obstacle().or_else(|| entry.blocked.clone()))
        .filter(|_| urgent.is_none());

    let work = match (&verdict.health, order) {
        _ if due && urgent.is_some() => Work::Queued,
        (Health::Failing { .. }, _) if !due => Work::Idle,
        _ if verdict.is_undecided() && is_open(entry) => Work::Updating,
        (Health::Offline, Some(order)) if is_open(entry) && order.recall => {
            let unanswered =
                order.aim.is_some() && site.current.is_none() && site.handed_back(order).is_none();
            let unfinished = verdict.delivery == Delivery::Unwritten
                || unanswered
                || !writes::withdrawn(order, site).is_empty();
            if unfinished && verdict.drift().is_none() {
                Work::Updating
            } else {
                Work::Idle
            }
        }
        _ if due && online && obstacle.is_none() => Work::Queued,
        (_, Some(order))
            if verdict.is_undecided()
                && !due
                && !entry.held
                && order.progress == Progress::Done =>
        {
            let relapsed =
                released && in_fleet && verdict.drift().is_none() && entry.failure.is_none();
            if relapsed || verdict.delivery == Delivery::Unwritten {
                Work::Updating
            } else {
                Work::Idle
            }
        }
        _ => Work::Idle,
    };
    let admissible = match (work, urgent, &fit) {
        (Work::Queued, Some(order), _) => Some(order.method),
        (Work::Queued, _, Some(fit)) => fit.is_clear().then(|| fit.method()),
        (Work::Queued, _, None) => Some(Method::Surge),
        _ => None,
    };

    let remembered = entry
        .failure
        .as_ref()
        .filter(|failure| match (entry.course, failure.cause) {
            (Course::RolledBack, _) => false,
            (Course::Reverted, _) | (_, Cause::Check) => !failure.waived,
            _ => {
                on_release
                    && !is_open(entry)
                    && !(failure.waived && (!online || verdict.health == Health::Arrived))
            }
        });
    let failing = match (&verdict.health, remembered) {
        (Health::Failing { reason, since }, _) => {
            Some((reason, remembered.map_or(*since, |failure| failure.since)))
        }
        (_, failure) => failure
            .map(|failure| (&failure.reason, failure.since))
            .or(unfetched),
    };
    let holdup = verdict.health.holdup().map(str::to_owned);
    let on_its_node = verdict
        .health
        .obstacle()
        .filter(|_| work != Work::Queued)
        .map(str::to_owned);
    let withdrawing =
        work == Work::Updating && is_open(entry) && order.is_some_and(|order| order.recall);
    let returning = withdrawing || (work != Work::Idle && record.is_returning(entry));
    let rolled_back = !entry.course.is_onward() && work == Work::Idle;
    let (state, reason) = match (site.node, failing, verdict.drift()) {
        (None, ..) => (State::Gone, Some("its node is gone".to_owned())),
        _ if !in_fleet && work == Work::Idle => (
            State::Gone,
            Some("its node is no longer in the fleet".to_owned()),
        ),
        _ if entry.held => (State::Held, failing.map(|(reason, _)| reason.clone())),
        (_, Some((reason, _)), _) => (State::Failing, Some(reason.clone())),
        _ if !online => (State::Offline, None),
        (.., Some(drift)) => (State::Drifted, Some(drift.to_owned())),
        _ if on_its_node.is_some() => (State::Blocked, on_its_node),
        _ if obstacle.is_some() && work == Work::Idle => (State::Blocked, obstacle),
        _ if rolled_back => (State::RolledBack, None),
        _ if work == Work::Queued => (State::Queued, None),
        _ if work == Work::Updating => (State::Updating, holdup),
        _ if on_release && verdict.health == Health::Arrived => (State::Updated, None),
        _ => (State::Waiting, holdup),
    };
    let fault = match state {
        State::Failing => Some(Fault::Release),
        State::Held | State::Drifted => Some(Fault::Person),
        State::Offline => verdict.fault().or(Some(Fault::Store)),
        State::Blocked if site.node.is_some_and(|node| node.cordoned) => Some(Fault::Person),
        _ => verdict.fault(),
    };
    let offline_since = site.node.filter(|_| !online).and_then(|node| node.since);
    let zone = site
        .node
        .map(|node| record.release.zone(node))
        .filter(|zone| **zone != *entry.zone);
    Store {
        name: entry.name.clone(),
        zone: zone.map_or_else(|| entry.zone.clone(), Name::from),
        wave: entry.wave,
        state,
        reason,
        fault,
        counted: entry.counts_as_failed(),
        online,
        serving: verdict.serving,
        running: site.serving().and_then(|pod| site.release_of(pod, record)),
        target: if entry.held {
            order.and_then(|order| order.aim)
        } else {
            record.target(entry)
        },
        baseline: record.baseline(entry),
        released,
        since: failing.map(|(_, since)| since).or(offline_since),
        work,
        returning,
        until: None,
        reverted: entry.course == Course::Reverted,
        log: entry
            .failure
            .as_ref()
            .map(|failure| failure.log.clone())
            .unwrap_or_default(),
        missing_config: None,
        wants_pull: false,
        is_fetching: false,
        is_barred: false,
        taken_back: entry.course == Course::RolledBack,
        verdict,
        admissible,
    }
}
