//! The task that keeps visiting a rollout's clusters: for a driver all in turn, and for a screen the one that is open.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::brief::Brief;
use super::news;
use super::pace::Pace;
use super::visit::Visit;
use super::watches::Watches;
use crate::fleet::{Report, StoreCluster, Trouble};
use crate::ops::session::Session;
use crate::ops::snapshot::{Rollout, Snapshot};
use crate::rollout::engine::{Errand, Haste, Purpose};
use crate::rollout::spec::{StoreId, later};

/// The visits that the rollout waits for have limits of their own, so the routine ones never keep them back. With
/// the watches and the writes they take some 800 sockets at most.
const URGENT: Limits = Limits {
    knocks: 160,
    reads: 48,
};
const ROUTINE: Limits = Limits {
    knocks: 128,
    reads: 32,
};
const LOOK_EVERY: Duration = Duration::from_secs(5);
/// Every report has the whole fleet judged again, so the routine ones are gathered for this long.
const GATHER: Duration = Duration::from_secs(5);
const STORE_EVERY: Duration = Duration::from_secs(2);
/// How often a cluster that `--fleet` leaves out is asked for its labels again.
const OUTSIDERS: SignedDuration = SignedDuration::from_mins(30);

struct Limits {
    knocks: usize,
    reads: usize,
}

/// Its task ends when it is dropped.
pub struct Visitor {
    pub began: Timestamp,
    nudges: mpsc::UnboundedSender<String>,
    _task: JoinSet<()>,
}

impl Visitor {
    /// For a driver. It stores what it finds.
    pub fn of_all(session: &Session, rollout: &str) -> Self {
        Self::spawn(session, rollout, None)
    }

    pub fn of_one(session: &Session, rollout: &str, store: StoreId) -> Self {
        Self::spawn(session, rollout, Some(store))
    }

    /// Says that something has changed in a store's cluster.
    pub fn nudge(&self, store: &str) {
        let _ = self.nudges.send(store.to_owned());
    }

    fn spawn(session: &Session, rollout: &str, only: Option<StoreId>) -> Self {
        let (nudges, nudged) = mpsc::unbounded_channel();
        let rounds = Rounds {
            session: session.clone(),
            rollout: rollout.to_owned(),
            only,
            paces: BTreeMap::new(),
            urgent: Lane::new(&URGENT),
            routine: Lane::new(&ROUTINE),
            visits: JoinSet::new(),
            watches: Watches::new(session, nudges.clone()),
            gathered: Vec::new(),
            gathered_since: Instant::now(),
        };
        let mut task = JoinSet::new();
        if rounds.only.is_none() {
            task.spawn(keep_storing(session.clone(), rollout.to_owned()));
        }
        task.spawn(rounds.run(nudged));
        Self {
            began: session.now(),
            nudges,
            _task: task,
        }
    }
}

struct Lane {
    most: usize,
    under_way: HashSet<String>,
    turns: Arc<Semaphore>,
}

impl Lane {
    fn new(limits: &Limits) -> Self {
        Self {
            most: limits.knocks,
            under_way: HashSet::new(),
            turns: Arc::new(Semaphore::new(limits.reads)),
        }
    }
}

struct Rounds {
    session: Session,
    rollout: String,
    only: Option<StoreId>,
    paces: BTreeMap<String, Pace>,
    urgent: Lane,
    routine: Lane,
    visits: JoinSet<(Visit, Report)>,
    watches: Watches,
    gathered: Vec<Report>,
    gathered_since: Instant,
}

impl Rounds {
    async fn run(mut self, mut nudged: mpsc::UnboundedReceiver<String>) {
        let mut snapshots = self.session.view.snapshots();
        let mut errands = Vec::new();
        let mut planned: Option<(u64, Instant)> = None;
        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            let mut wake = Instant::now() + LOOK_EVERY;
            if let Some(found) = snapshot
                .rollout(&self.rollout)
                .ok()
                .filter(|_| snapshot.is_live())
            {
                let stands = |(edition, at): (u64, Instant)| {
                    edition == snapshot.edition && at.elapsed() < Duration::from_secs(1)
                };
                let brief = Arc::new(Brief::of(&found.stored));
                if !planned.is_some_and(stands) {
                    errands = self.errands(&snapshot, found);
                    planned = Some((snapshot.edition, Instant::now()));
                    self.watches.follow(&snapshot.fleet, &brief, &errands);
                }
                wake = self
                    .set_out(&snapshot, &brief, &errands)
                    .map_or(wake, |due| due.min(wake));
            }
            if !self.gathered.is_empty() {
                wake = wake.min(self.gathered_since + GATHER);
            }
            tokio::select! {
                biased;
                Some(Ok((visit, report))) = self.visits.join_next() => self.take(&visit, report),
                Some(store) = nudged.recv() => self.paces.entry(store).or_default().nudge(),
                Ok(()) = snapshots.changed() => {}
                () = sleep_until(wake) => {}
            }
            if self.routine.under_way.is_empty() || self.gathered_since.elapsed() >= GATHER {
                self.hand_in();
            }
        }
    }

    fn errands(&self, snapshot: &Snapshot, found: &Rollout) -> Vec<Errand> {
        let errand = |store, haste| Errand {
            store,
            purpose: Purpose::Look,
            haste,
        };
        if let Some(store) = &self.only {
            return vec![errand(store.clone(), Haste::Follow)];
        }
        let now = self.session.now();
        let mut errands = found.status.errands(now);
        let is_a_stranger = |name: &&String| {
            let tried = snapshot
                .fleet
                .cluster(&self.rollout, name)
                .and_then(StoreCluster::tried_at);
            let pattern = found.stored.settings().clusters.as_ref();
            tried < Some(later(now, -OUTSIDERS))
                && !found.stored.stores.has(name)
                && pattern.is_some_and(|it| it.matches(name))
        };
        let names = snapshot.fleet.kubeconfigs.iter().flat_map(|all| all.keys());
        errands.extend(
            names
                .filter(is_a_stranger)
                .map(|name| errand(name.as_str().into(), Haste::InTurn)),
        );
        errands
    }

    /// Begins the visits that may begin, and returns when the next of the others may.
    fn set_out(
        &mut self,
        snapshot: &Snapshot,
        brief: &Arc<Brief>,
        errands: &[Errand],
    ) -> Option<Instant> {
        let is_urgent = |store: &str| {
            errands
                .iter()
                .any(|it| it.haste != Haste::InTurn && *it.store == *store)
        };
        let nudged = self
            .paces
            .iter()
            .filter(|(store, pace)| pace.is_nudged() && !is_urgent(store));
        let extra: Vec<Errand> = nudged
            .map(|(store, _)| Errand {
                store: store.as_str().into(),
                purpose: Purpose::Look,
                haste: Haste::Soon,
            })
            .collect();
        let mut next = None;
        for errand in extra.iter().chain(errands) {
            let store: &str = &errand.store;
            if self.urgent.under_way.contains(store) || self.routine.under_way.contains(store) {
                continue;
            }
            let lane = if errand.haste == Haste::InTurn {
                &mut self.routine
            } else {
                &mut self.urgent
            };
            if lane.under_way.len() >= lane.most {
                continue;
            }
            let known = snapshot.fleet.cluster(&self.rollout, store);
            let pace = self.paces.entry(store.to_owned()).or_default();
            if pace.is_ahead_of(known.and_then(StoreCluster::tried_at)) {
                continue;
            }
            if let Some(due) = pace
                .not_before(errand.purpose)
                .filter(|due| Instant::now() < *due)
            {
                next = next.into_iter().chain([due]).min();
                continue;
            }
            pace.begin();
            lane.under_way.insert(store.to_owned());
            let visit = Visit {
                brief: Arc::clone(brief),
                store: store.to_owned(),
                purpose: errand.purpose,
                haste: errand.haste,
                last: known.and_then(|known| known.look.clone()),
            };
            let (session, turns) = (self.session.clone(), Arc::clone(&lane.turns));
            self.visits.spawn(async move {
                let knocked = session.connections.knock(&visit.store).await;
                let report = visit.report(&session, knocked, &turns).await;
                (visit, report)
            });
        }
        next
    }

    fn take(&mut self, visit: &Visit, report: Report) {
        self.urgent.under_way.remove(&visit.store);
        self.routine.under_way.remove(&visit.store);
        self.paces.entry(visit.store.clone()).or_default().end(
            visit.purpose,
            &report,
            visit.last.as_ref(),
        );
        // That a screen's machine has no kubeconfig must not hide what the driver sees. It is not tried again.
        if self.only.is_some() && matches!(report.outcome, Err(Trouble::NoKubeconfig)) {
            return;
        }
        if self.gathered.is_empty() {
            self.gathered_since = Instant::now();
        }
        self.gathered.push(report);
        if visit.haste != Haste::InTurn {
            self.hand_in();
        }
    }

    fn hand_in(&mut self) {
        drop(
            self.session
                .view
                .report(&self.rollout, std::mem::take(&mut self.gathered)),
        );
    }
}

async fn keep_storing(session: Session, rollout: String) {
    loop {
        session
            .view
            .until(|snapshot| snapshot.is_live() && news::is_unstored(snapshot, &rollout))
            .await;
        if let Err(error) = news::store(&session, &rollout).await {
            session.remarks.add_unless_recent(
                &rollout,
                &format!("cannot store the news of its clusters: {error}"),
            );
        }
        tokio::time::sleep(STORE_EVERY).await;
    }
}
