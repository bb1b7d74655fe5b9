//! The driver's next step: what to store, and what to write to the stores.

use jiff::{SignedDuration, Timestamp};

use super::checks::{self, Findings};
use super::health::{self, Health, later};
use super::record::{Entry, Fetch, Method, Order, Progress, Pull, Record};
use super::site::{Site, Sites};
use super::survey::{self, Store, Survey, Work};
use super::upkeep::Upkeep;
use super::{Name, adoption, codec, configs, handover, intent, pull, writes};
use crate::fleet::pod::ContainerStatus;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Pod, Write, text};

/// How long news that stops nothing may wait for more, so that the head is not written once for every store.
const PATIENCE: SignedDuration = SignedDuration::from_secs(3);
/// A batch is worth a write at once when it fills this part of the slots.
const BATCHES_PER_ROUND: usize = 5;
const PULLS_IN_A_BATCH: usize = 10;
/// For how many stores log lines are kept: the head must stay small, and the rest say the same.
const MOST_LOGS: usize = 25;

#[derive(Debug, Default)]
pub struct Plan {
    pub next: Option<Record>,
    /// They carry out admissions that are stored already, so they need not wait for `next`.
    pub writes: Vec<Task>,
    pub wake: Option<Timestamp>,
    /// Stores that `next` repairs, by position, each with the pod and the container whose last lines it should keep.
    pub autopsies: Vec<(usize, Pod, ContainerStatus)>,
}

/// What a driver knows beyond its watches.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub refusals: Vec<Refusal>,
    pub findings: Option<Findings>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub write: Write,
    /// What fails if the write is refused.
    pub admission: Option<(Name, Ticket)>,
}

impl Task {
    fn chore(write: Write) -> Self {
        Self {
            write,
            admission: None,
        }
    }
}

/// A store's admission or its fetch, by serial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ticket {
    Order(u32),
    Pull(u64),
}

/// A write that the cluster turned down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub store: Name,
    pub ticket: Ticket,
    pub reason: String,
}

impl Refusal {
    /// Where its store is in the record, unless that has moved on or knows already.
    pub fn stands_in(&self, record: &Record) -> Option<usize> {
        record.position(&self.store).filter(|at| {
            let Entry { order, pull, .. } = &record.stores[*at];
            let order = order
                .as_ref()
                .filter(|order| order.progress == Progress::Open)
                .map(|order| Ticket::Order(order.serial));
            let pull = pull
                .as_ref()
                .filter(|pull| pull.state == Fetch::Running)
                .map(|pull| Ticket::Pull(pull.serial));
            [order, pull].contains(&Some(self.ticket))
        })
    }
}

pub fn plan(stored: &Record, fleet: &Fleet, evidence: &Evidence, now: Timestamp) -> Plan {
    if !adoption::is_visible(stored, fleet) {
        return Plan::default();
    }
    let sites = Sites::new(stored, fleet);
    let mut record = stored.clone();
    let findings = evidence.findings.as_ref();
    evidence
        .refusals
        .iter()
        .for_each(|refusal| refuse(&mut record, refusal, now));
    checks::absorb(&mut record, findings, now);
    let mut survey = Survey::take(&record, fleet, now);
    if !survey.is_record_current() {
        return Plan::default();
    }
    // A store's arrival clears its failures, and the checks may have named it in the same instant.
    if findings
        .and_then(|findings| findings.stores.as_ref())
        .is_some_and(|named| !named.is_empty())
    {
        checks::absorb(&mut survey.record, findings, now);
        survey = Survey::take(&survey.record, fleet, now);
    }
    if survey.must_roll_back() {
        survey = Survey::take(&intent::roll_back_by_itself(&survey, fleet), fleet, now);
    }
    let handover = (!survey.tampered)
        .then(|| handover::writes(&survey, fleet, &sites))
        .flatten()
        .unwrap_or_default();
    let chores = handover
        .into_iter()
        .chain(pull::litter(stored, fleet))
        .chain(configs::litter(&survey.record, fleet));
    let mut writes: Vec<_> = chores.map(Task::chore).collect();
    let (mut unfit, mut dead_pods) = (Vec::new(), Vec::new());
    for (entry, store) in survey.record.stores.iter().zip(&survey.stores) {
        let (record, site) = (&survey.record, sites.of(&survey.record, &entry.name));
        let admission = entry
            .order
            .as_ref()
            .map(|order| (entry.name.clone(), Ticket::Order(order.serial)));
        match writes::for_admission(record, entry, &store.verdict, &site, fleet, now) {
            Ok(due) => writes.extend(due.into_iter().map(|write| Task {
                write,
                admission: admission.clone(),
            })),
            Err(reason) => unfit.extend(admission.map(|(store, ticket)| Refusal {
                store,
                ticket,
                reason,
            })),
        }
        if let (Some(write), Some(pull)) = (pull::create(record, entry, &sites, fleet), &entry.pull)
        {
            writes.push(Task {
                write,
                admission: Some((entry.name.clone(), Ticket::Pull(pull.serial))),
            });
        }
        let upkeep = Upkeep::of(record, entry, &store.verdict, &site, fleet);
        writes.extend(
            upkeep
                .missing_configs
                .into_iter()
                .chain(upkeep.restraints)
                .map(Task::chore),
        );
        if is_crash_stored(stored, entry) {
            dead_pods.extend(upkeep.dead_pods);
        }
    }
    writes.extend(dead_pods.into_iter().map(Task::chore));
    let garbage = codec::garbage(stored, &fleet.records).into_iter();
    writes.extend(garbage.map(|blob| Task::chore(Write::delete(Kind::ConfigMap, &blob.meta))));
    unfit
        .iter()
        .for_each(|refusal| refuse(&mut survey.record, refusal, now));

    if fleet.knows_surroundings() && survey.advance(findings) {
        survey = Survey::take(&survey.record, fleet, now);
    }
    let batch = choose(&survey, fleet);
    let queued = survey
        .stores
        .iter()
        .filter(|store| store.admissible.is_some())
        .count();
    let worthwhile = batch.len()
        >= queued
            .min(
                survey
                    .record
                    .settings()
                    .max_in_flight
                    .get()
                    .div_ceil(BATCHES_PER_ROUND),
            )
            .max(1);
    let pressing =
        worthwhile || batch.iter().any(|at| survey.stores[*at].returning) || !survey.has_work();
    let pulls = choose_pulls(&survey, fleet);
    let pressing = pressing
        || pulls.len()
            >= survey
                .stores
                .iter()
                .filter(|store| store.wants_pull)
                .count()
                .clamp(1, PULLS_IN_A_BATCH);
    let Survey {
        mut record,
        stores,
        due,
        ..
    } = survey;
    for at in pulls {
        let pull = |release| Pull {
            release,
            serial: stored.sequence,
            since: now,
            faulted: None,
            state: Fetch::Running,
        };
        record.stores[at].pull = stores[at].target.map(pull);
    }
    let mut autopsies = Vec::new();
    let room =
        MOST_LOGS.saturating_sub(stores.iter().filter(|store| !store.log.is_empty()).count());
    for at in batch {
        let site = sites.of(&record, &stores[at].name);
        let pod = site
            .current
            .filter(|_| stores[at].reverted && autopsies.len() < room)
            .and_then(|set| site.live_pods_of(set).next());
        let culprit = |pod: &Pod| Some((at, pod.clone(), health::culprit(pod)?.clone()));
        autopsies.extend(pod.and_then(culprit));
        admit(&mut record, at, &stores[at], &site, now);
    }
    if record == *stored {
        return Plan {
            writes,
            wake: due,
            ..Plan::default()
        };
    }
    let news = record.history != stored.history || record.failed() != stored.failed();
    let patience_ends = later(stored.written, PATIENCE);
    if pressing || news || !(stored.written..patience_ends).contains(&now) {
        return Plan {
            next: Some(record),
            writes,
            wake: due,
            autopsies,
        };
    }
    Plan {
        writes,
        wake: Some(due.map_or(patience_ends, |due| due.min(patience_ends))),
        ..Plan::default()
    }
}

/// A dead pod may be all that shows a crash, so it stays until the stored record knows.
fn is_crash_stored(stored: &Record, entry: &Entry) -> bool {
    let has_crashed = |entry: &Entry| {
        entry
            .order
            .as_ref()
            .and_then(|order| order.watch.as_ref()?.crash.as_ref())
            .is_some()
    };
    !has_crashed(entry)
        || stored
            .position(&entry.name)
            .is_some_and(|at| has_crashed(&stored.stores[at]))
}

fn refuse(record: &mut Record, refusal: &Refusal, now: Timestamp) {
    let Some(at) = refusal.stands_in(record) else {
        return;
    };
    let (entry, reason) = (&mut record.stores[at], text::shorten(&refusal.reason, 300));
    match (refusal.ticket, &mut entry.order) {
        (Ticket::Order(_), Some(order)) => {
            (order.progress, order.refused) = (Progress::Refused(reason), Some(now))
        }
        _ => pull::settle(entry, Fetch::Failed(reason), record.release.number, now),
    }
}

/// No more stores fetch at once than may update at once, so that a registry is not flooded.
fn choose_pulls(survey: &Survey, fleet: &Fleet) -> Vec<usize> {
    let record = &survey.record;
    let running = record
        .stores
        .iter()
        .filter_map(|entry| entry.pull.as_ref())
        .filter(|pull| pull.state == Fetch::Running);
    let free = record
        .settings()
        .max_in_flight
        .get()
        .saturating_sub(running.count());
    let wanted = |at: &usize| {
        survey.stores[*at].wants_pull && survey::may_admit(record, &record.stores[*at])
    };
    let mut waiting: Vec<usize> = (0..survey.stores.len()).filter(wanted).collect();
    waiting.sort_by_key(|at| (survey.stores[*at].until, survey.stores[*at].wave));
    waiting.truncate(if fleet.knows_surroundings() { free } else { 0 });
    waiting
}

/// Whether a store takes up a slot. One that went dark keeps its own, so that a release which cuts stores off
/// cannot run through a wave before the first of them counts as failed.
pub fn holds_slot(entry: &Entry, store: &Store) -> bool {
    survey::is_open(entry)
        && (store.verdict.is_undecided() || store.verdict.health == Health::OfflineInGrace)
}

/// The stores to admit now: rollbacks first, the failing among them foremost, then wave by wave.
fn choose(survey: &Survey, fleet: &Fleet) -> Vec<usize> {
    let (record, stores) = (&survey.record, &survey.stores);
    let both = || record.stores.iter().zip(stores);
    let mut free = record
        .settings()
        .max_in_flight
        .get()
        .saturating_sub(both().filter(|(e, s)| holds_slot(e, s)).count());
    if record.is_ejecting()
        && stores
            .iter()
            .any(|store| store.state == super::State::Failing && store.work != Work::Queued)
    {
        free = 0;
    }
    // Stores that have lost readiness slow the release down, but never a rollback.
    let relapsed = both()
        .filter(|(entry, store)| store.work == Work::Updating && !survey::is_open(entry))
        .count();
    let mut waiting: Vec<usize> = (0..stores.len())
        .filter(|at| {
            stores[*at].admissible.is_some() && survey::may_admit(record, &record.stores[*at])
        })
        .collect();
    waiting.sort_by_key(|at| (!stores[*at].returning, stores[*at].state, stores[*at].wave));
    waiting.retain(|at| {
        let (entry, store) = (&record.stores[*at], &stores[*at]);
        if store.returning && (holds_slot(entry, store) || !store.online || store.reverted) {
            return true;
        }
        let sure = fleet.knows_surroundings()
            || (entry.recalled && entry.ran() == entry.detour().or(entry.standing));
        let admitted = sure && free > if store.returning { 0 } else { relapsed };
        free -= usize::from(admitted);
        admitted
    });
    waiting
}

fn admit(record: &mut Record, at: usize, store: &Store, site: &Site, now: Timestamp) {
    let entry = &record.stores[at];
    let (aim, baseline, stage, current) = (
        entry.detour().or(record.target(entry)),
        record.baseline(entry),
        record.stage,
        record.release.number,
    );
    let watch = health::watch_from_now(record, site, aim);
    if let (Some(release), Some(node)) =
        (aim.and_then(|number| record.release_mut(number)), site.node)
    {
        release.fix_facts(node);
    }
    let entry = &mut record.stores[at];
    let again = entry.order.as_ref().filter(|order| order.aim == aim);
    let retried = again.filter(|order| order.progress == Progress::Retry);
    let failed_pod = site
        .current
        .filter(|_| retried.is_some())
        .and_then(|set| site.live_pods_of(set).find(|pod| !pod.ready));
    let serial = entry
        .order
        .as_ref()
        .map(|order| order.serial)
        .max(site.stamp.map(|stamp| stamp.serial));
    let order = Order {
        aim,
        previous: entry.ran(),
        serial: serial.unwrap_or(0) + 1,
        stage,
        method: store.admissible.unwrap_or(Method::Surge),
        recall: store.returning,
        evicts: failed_pod.map(|pod| pod.meta.uid.clone()),
        progress: Progress::Open,
        watch: Some(watch),
        vitals: None,
        at: (aim == Some(adoption::RELEASE)).then_some(now),
        refused: None,
    };
    entry.inherited |= entry.order.is_none() && site.deployment.is_some();
    if !order.recall {
        entry.baseline = baseline;
        entry.admitted |= aim == Some(current);
        entry.standing = aim;
    }
    (entry.order, entry.recalled, entry.retried, entry.blocked) = (Some(order), false, false, None);
}
