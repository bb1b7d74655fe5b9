//! How far one store has got with its latest admission.

use jiff::{SignedDuration, Timestamp};

use super::adoption::Lent;
use super::record::{Entry, Method, Order, Progress, Record, Vitals};
use super::release::Outcome;
use super::site::Site;
use crate::fleet::{Deployment, Pod, ReplicaSet, text};

const LONGEST_REASON: usize = 300;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exam {
    pub health: Health,
    pub delivery: Delivery,
    /// When time alone will change the verdict.
    pub due: Option<Timestamp>,
    /// Of the admission's own pod.
    pub vitals: Option<Vitals>,
    /// Whether that pod is available, even if an adopted workload has yet to leave.
    pub up: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Health {
    /// Never admitted, or gone.
    #[default]
    Unknown,
    Offline,
    /// Went offline while it had the release to prove, and is still within its grace.
    Dark,
    Starting(String),
    Arrived,
    Fault {
        reason: String,
        since: Timestamp,
    },
}

/// Whether the Deployment is as the admission wants it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    #[default]
    Written,
    Unwritten,
    /// It bears a later admission than the record shows: this view of the record is behind.
    Ahead,
    Edited,
    Deleted,
}

impl Exam {
    pub fn drift(&self) -> Option<&'static str> {
        match self.delivery {
            Delivery::Edited => Some("its Deployment was edited by hand"),
            Delivery::Deleted => Some("its Deployment was deleted by hand"),
            _ => None,
        }
    }
}

pub fn examine(record: &Record, entry: &Entry, site: &Site, now: Timestamp) -> Exam {
    let (Some(order), Some(node)) = (&entry.order, site.node) else { return Exam::default() };
    if let Some(lent) = site.handed_back(order) {
        return hand_back(record, order, site, lent, now);
    }
    let (delivery, mut up) = (delivery(order, site), false);
    let starting = |what: &str| (Health::Starting(what.to_owned()), None);
    let (health, due) = match (&order.progress, delivery, site.deployment) {
        (Progress::Refused(reason), Delivery::Unwritten, _) => (fault(reason, now), None),
        _ if !node.ready => offline(record, entry, order, delivery, node.since.unwrap_or(record.written), now),
        (_, Delivery::Unwritten | Delivery::Ahead, _) => starting("admitted"),
        (_, Delivery::Deleted, _) => starting("no Deployment"),
        (.., None) => (Health::Arrived, None),
        (.., Some(deployment)) => {
            let (mut health, mut due) = running(record, order, site, deployment, now);
            up = health == Health::Arrived;
            if up && site.lent.as_ref().is_some_and(|lent| lent.allowed || lent.pods.iter().any(|pod| pod.is_live())) {
                health = Health::Starting("the adopted workload has yet to leave".to_owned());
                due = site
                    .serving()
                    .and_then(|pod| pod.since)
                    .map(|since| later(since, record.settings().deadline.get()));
            }
            // No deadline runs on an edit: scaling a store to zero by hand is not the release failing.
            if delivery == Delivery::Edited && due.is_some() {
                (health, None)
            } else {
                overdue(record, health, due, now)
            }
        }
    };
    let pod = site.current.and_then(|set| site.live_pods_of(set).max_by_key(|pod| pod.ready));
    let vitals = pod.map(|pod| Vitals {
        since: pod.since.max(node.since).unwrap_or(pod.meta.created),
        restarts: pod.containers.iter().map(|container| container.restarts).sum(),
        works: pod.worked,
    });
    Exam { health, delivery, due, vitals, up }
}

/// Here the write is the deletion of the store's own Deployment, which under surge waits for the other pod.
fn hand_back(record: &Record, order: &Order, site: &Site, lent: &Lent, now: Timestamp) -> Exam {
    let pod = lent.pods.iter().filter(|pod| pod.is_live()).max_by_key(|pod| pod.ready);
    let kills_first = order.method == Method::KillFirst && !lent.barred;
    let may_go = kills_first || !site.own_works() || pod.is_some_and(|pod| pod.worked && lent.allowed);
    let delivery = match (site.deployment, site.stamp) {
        (_, Some(stamp)) if stamp.serial > order.serial => Delivery::Ahead,
        (Some(_), _) if may_go => Delivery::Unwritten,
        _ => Delivery::Written,
    };
    let is_timed = order.progress != Progress::Done && !site.is_barred();
    let due = order.at.filter(|_| is_timed).map(|at| later(at, record.settings().deadline.get()));
    let (health, due) = match pod {
        _ if !site.is_online() => (Health::Offline, None),
        Some(pod) if let Some((reason, _)) = pod.fault() => (fault(reason, pod.since.unwrap_or(now)), None),
        Some(pod) if pod.ready && lent.allowed && site.deployment.is_none() => (Health::Arrived, None),
        _ => overdue(record, Health::Starting(pod.map_or("no pod yet", |pod| pod.holdup()).to_owned()), due, now),
    };
    Exam { health, delivery, due, ..Exam::default() }
}

fn delivery(order: &Order, site: &Site) -> Delivery {
    let landed = matches!(order.progress, Progress::Done | Progress::Failed);
    let Some(deployment) = site.deployment else {
        return match order.aim {
            None => Delivery::Written,
            Some(_) if landed => Delivery::Deleted,
            Some(_) => Delivery::Unwritten,
        };
    };
    match site.stamp {
        Some(stamp) if stamp.serial > order.serial => Delivery::Ahead,
        Some(stamp) if stamp.serial == order.serial && deployment.generation <= stamp.generation => Delivery::Written,
        Some(stamp) if stamp.serial == order.serial => Delivery::Edited,
        // A new object with an old stamp is a sleeping driver's late create.
        Some(_) if deployment.generation == 1 => Delivery::Unwritten,
        _ if landed => Delivery::Edited,
        _ => Delivery::Unwritten,
    }
}

fn fault(reason: &str, since: Timestamp) -> Health {
    Health::Fault { reason: text::shorten(reason, LONGEST_REASON), since }
}

fn offline(
    record: &Record,
    entry: &Entry,
    order: &Order,
    delivery: Delivery,
    since: Timestamp,
    now: Timestamp,
) -> (Health, Option<Timestamp>) {
    let proving = record.release.outcome == Outcome::Open
        && order.aim == Some(record.release.number)
        && order.stage == record.stage
        && delivery != Delivery::Unwritten
        && entry.failure.as_ref().is_none_or(|failure| !failure.waived);
    let due = later(since, record.settings().offline_grace.get());
    match (proving, now < due) {
        (false, _) => (Health::Offline, None),
        (true, true) => (Health::Dark, Some(due)),
        (true, false) => (fault("went offline after its admission", since), None),
    }
}

/// For a pod that is starting, the time is when its deadline ends, or when it will have been ready long enough.
fn running(
    record: &Record,
    order: &Order,
    site: &Site,
    deployment: &Deployment,
    now: Timestamp,
) -> (Health, Option<Timestamp>) {
    let written = deployment.stamp.as_ref().map_or(deployment.meta.created, |stamp| stamp.at);
    let began = written.max(site.node.and_then(|node| node.since).unwrap_or(written));
    let starting = |what: &str, since: Option<Timestamp>| {
        (
            Health::Starting(what.to_owned()),
            Some(later(since.map_or(began, |since| since.max(began)), record.settings().deadline.get())),
        )
    };
    let Some(set) = site.current else { return starting("waiting for the Deployment controller", None) };
    let is_fresh = |pod: &&Pod| order.evicts.as_ref() != Some(&pod.meta.uid) || pod.ready;
    let Some(pod) = site.live_pods_of(set).filter(is_fresh).max_by_key(|pod| (pod.ready, pod.meta.created)) else {
        let waits_for = if order.method == Method::KillFirst && !site.pods.is_empty() {
            "the old pod is stopping"
        } else {
            "no pod yet"
        };
        return set
            .refused
            .as_ref()
            .map_or_else(|| starting(waits_for, deployment.unavailable_since), |why| (fault(why, began), None));
    };
    let since = pod.since.unwrap_or(pod.meta.created);
    if let Some((reason, _)) = pod.fault() {
        return (fault(reason, since.max(written)), None);
    }
    if !pod.ready {
        // An admission that never came up is timed from its write, however often its pod is replaced.
        return starting(pod.holdup(), (order.progress == Progress::Done).then_some(since));
    }
    let available = later(since, SignedDuration::from_secs(deployment.min_ready_seconds));
    if deployment.min_ready_seconds > 0 && now < available {
        return (Health::Starting("ready, but not yet for minReadySeconds".to_owned()), Some(available));
    }
    if site.others().next().is_some() {
        starting("the old pod is still there", Some(since))
    } else {
        (Health::Arrived, None)
    }
}

fn overdue(record: &Record, health: Health, due: Option<Timestamp>, now: Timestamp) -> (Health, Option<Timestamp>) {
    match (health, due) {
        (Health::Starting(holdup), Some(due)) if now >= due => {
            (fault(&format!("not updated within {}: {holdup}", record.settings().deadline), due), None)
        }
        unchanged => unchanged,
    }
}

/// After a recall's template is written: the ReplicaSets of the withdrawn version, which must be scaled to zero
/// by hand. The controller would leave them until the old pod is ready, and on a store that is offline that
/// starts the withdrawn version on reconnection.
pub fn withdrawn<'a>(order: &Order, site: &Site<'a>) -> Vec<&'a ReplicaSet> {
    let Some(current) =
        site.current.filter(|_| order.recall && order.method == Method::Surge && site.handed_back(order).is_none())
    else {
        return Vec::new();
    };
    let works = |set: &ReplicaSet| site.live_pods_of(set).any(|pod| pod.worked);
    site.others().filter(|set| set.replicas > 0 && (!works(set) || (works(current) && !site.is_online()))).collect()
}

pub fn later(time: Timestamp, span: SignedDuration) -> Timestamp {
    time.checked_add(span).unwrap_or(Timestamp::MAX)
}
