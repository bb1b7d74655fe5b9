//! One store's state, from its entry in the record and the verdict on it.

use jiff::Timestamp;

use super::news::ClusterNews;
use super::store::{Images, NodeState, State, Store, Work};
use super::work::Situation;
use crate::fleet::Trouble;
use crate::rollout::engine::fit::Fit;
use crate::rollout::health::{Fault, Health, Judged};
use crate::rollout::record::{Amendment, Cause, Course, Entry, Failure, FailureOf, Record};
use crate::rollout::spec::{Site, Zone};
use std::sync::Arc;

/// The failure that a store shows, which may be one that the verdict no longer sees.
#[derive(Clone, Copy)]
struct Shown<'a> {
    reason: &'a str,
    since: Timestamp,
}

pub fn assess(
    record: &Record,
    entry: &Entry,
    judged: &Judged,
    fit: Option<&Fit>,
    cluster: Option<ClusterNews>,
) -> Store {
    let situation = Situation::new(record, entry, judged, fit);
    let observed = &judged.observed;
    let stack = judged.verdict.stack.as_ref();
    let work = situation.work();
    let failure = shown_failure(&situation);
    let (state, reason) = state_and_reason(&situation, work, failure);
    let offline_since = observed.site.as_ref().and_then(Site::offline_since);
    let target = if entry.is_held() {
        entry
            .admission
            .as_ref()
            .and_then(|admission| admission.release)
    } else {
        record.target(entry)
    };
    Store {
        name: entry.name.clone(),
        zone: zone(&situation),
        wave: entry.wave,
        state,
        reason: reason.map(str::to_owned),
        hold: entry.hold.clone(),
        fault: fault(&situation, state),
        counted: entry.counts_as_failed(),
        online: observed.is_online(),
        serving: judged.verdict.serving,
        running: match stack {
            Some(stack) => stack.running,
            None => observed
                .serving()
                .and_then(|pod| observed.release_of(pod, record)),
        },
        components: stack.map(|stack| Arc::clone(&stack.components)),
        namespace: stack
            .and(observed.site.as_ref())
            .filter(|site| site.cluster().is_none())
            .map(|site| site.namespace().into()),
        nodes: observed.site.as_ref().and_then(NodeState::of_several),
        cluster: cluster.map(Box::new),
        floor: entry.floor,
        target,
        baseline: record.baseline(entry),
        released: record.is_released(entry),
        since: failure.map(|failure| failure.since).or(offline_since),
        until: None,
        reverted: entry.course == Course::Reverted || entry.has_reverted_details(),
        awaits: Amendment::awaited_by(entry),
        log: entry
            .failure
            .as_ref()
            .map(|failure| failure.log.clone())
            .unwrap_or_default(),
        missing_config: judged
            .deleted_config_maps
            .first()
            .map(|copy| copy.metadata.name.clone()),
        work,
        returning: situation.is_returning(work),
        taken_back: entry.course == Course::RolledBack,
        verdict: judged.verdict.clone(),
        images: Images::NotAwaited,
        cannot_be_handed_back: false,
        admissible: if work == Work::Queued {
            situation.method()
        } else {
            None
        },
    }
}

fn state_and_reason<'a>(
    situation: &'a Situation,
    work: Work,
    failure: Option<Shown<'a>>,
) -> (State, Option<&'a str>) {
    let Situation {
        entry,
        observed,
        verdict,
        ..
    } = situation;
    let failure = failure.map(|failure| failure.reason);
    if observed.site.is_none() {
        return (
            State::Gone,
            Some(if situation.record.settings().store_label.is_some() {
                "its nodes are gone"
            } else {
                "its node is gone"
            }),
        );
    }
    if !situation.is_in_fleet && work == Work::Idle {
        let why = if observed.node().is_some() {
            "its node is no longer in the fleet"
        } else {
            "it is no longer in the fleet"
        };
        return (State::Gone, Some(why));
    }
    if entry.is_held() {
        return (State::Held, failure);
    }
    if let Some(why) = observed.sight.obstacle() {
        return (State::Blocked, Some(why));
    }
    if failure.is_some() {
        return (State::Failing, failure);
    }
    if !observed.is_online() {
        let trouble = observed
            .site
            .as_ref()
            .and_then(|site| site.cluster()?.trouble());
        return match trouble {
            Some(Trouble::Unreachable(why)) => (State::Offline, Some(why)),
            _ => (State::Offline, None),
        };
    }
    if verdict.drift().is_some() {
        return (State::Drifted, verdict.drift());
    }
    if work != Work::Queued && verdict.health.obstacle().is_some() {
        return (State::Blocked, verdict.health.obstacle());
    }
    match work {
        Work::Queued => (State::Queued, None),
        Work::Updating => (State::Updating, verdict.health.holdup()),
        Work::Idle => state_at_rest(situation),
    }
}

fn state_at_rest<'a>(situation: &'a Situation) -> (State, Option<&'a str>) {
    let Situation {
        record,
        entry,
        verdict,
        obstacle,
        ..
    } = situation;
    if obstacle.is_some() {
        return (State::Blocked, obstacle.as_deref());
    }
    if !entry.course.is_onward() {
        return (State::RolledBack, None);
    }
    if entry.is_admitted_to(Some(record.release.number)) && verdict.health == Health::Arrived {
        return (State::Updated, None);
    }
    (State::Waiting, verdict.health.holdup())
}

fn shown_failure<'a>(situation: &Situation<'a>) -> Option<Shown<'a>> {
    let remembered = situation.entry.failure.as_ref();
    let remembered = remembered.filter(|failure| still_shows(situation, failure));
    if let Health::Failing { reason, since } = &situation.verdict.health {
        let since = remembered.map_or(*since, |failure| failure.since);
        return Some(Shown { reason, since });
    }
    if let Some(Failure { reason, since, .. }) = remembered {
        return Some(Shown {
            reason,
            since: *since,
        });
    }
    let pull = situation.failed_pull()?;
    Some(Shown {
        reason: pull.failure()?,
        since: pull.since,
    })
}

/// Whether a failure on record still makes its store show as failing.
fn still_shows(situation: &Situation, failure: &Failure) -> bool {
    let Situation {
        record,
        entry,
        observed,
        verdict,
        ..
    } = situation;
    if failure.of != FailureOf::Release {
        return !failure.waived;
    }
    if entry.course == Course::RolledBack {
        return false;
    }
    if entry.course == Course::Reverted || failure.cause == Cause::Check {
        return !failure.waived;
    }
    let is_out_of_sight = !observed.is_online() || verdict.health == Health::Arrived;
    if failure.waived && is_out_of_sight {
        return false;
    }
    entry.is_admitted_to(Some(record.release.number)) && !entry.is_in_flight()
}

fn fault(situation: &Situation, state: State) -> Option<Fault> {
    let is_cordoned = situation
        .observed
        .site
        .as_ref()
        .is_some_and(Site::is_cordoned);
    let judged = situation.verdict.fault();
    match state {
        State::Failing => Some(Fault::Release),
        State::Held | State::Drifted => Some(Fault::Person),
        State::Offline => judged.or(Some(Fault::Store)),
        State::Blocked if is_cordoned => Some(Fault::Person),
        _ => judged,
    }
}

/// The entry's text is shared unless the store has moved.
fn zone(situation: &Situation) -> Zone {
    let remembered = &situation.entry.zone;
    let site = situation.observed.site.as_ref();
    match site.map(|site| situation.record.release.spec.zone(site)) {
        Some(current) if *current != **remembered => current.into(),
        _ => remembered.clone(),
    }
}
