//! The loop itself. It decides nothing about a rollout: it carries out each step, and reports what the cluster refused.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;

use super::attempts::{Attempts, WriteKey};
use super::check_timer::CheckTimer;
use super::cluster_writes::ClusterWrites;
use super::sender::{Finished, Sender};
use super::write_errors::WriteErrors;
use super::{inherited, last_logs};
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Write};
use crate::ops::duty::Duty;
use crate::ops::error::Error;
use crate::ops::lease::{Leadership, Leaseholder};
use crate::ops::session::Session;
use crate::ops::snapshot::Rollout;
use crate::ops::timer::wake_at;
use crate::ops::visits::Visitor;
use crate::port::PortError;
use crate::rollout::engine::{CheckResults, Evidence, Inputs, LogToKeep, Refusal, Task, Tracker};
use crate::rollout::record::format::Unreadable;
use crate::rollout::record::{Record, format};
use crate::rollout::status::Status;

const WRITES_AT_ONCE: usize = 8;
/// A write that keeps failing this often, as behind a webhook that is down, counts as refused.
const TRIES: u32 = 4;

/// A step that had nothing to write.
struct Idle {
    status: Arc<Status>,
    wake: Option<Timestamp>,
}

pub struct Driver {
    session: Session,
    rollout: String,
    /// The writes of the last step that are yet to be sent.
    backlog: VecDeque<Task>,
    /// The record from which they were planned.
    planned_from: Option<Rollout>,
    writing: FuturesUnordered<BoxFuture<'static, Finished>>,
    /// These three are for the stores that are clusters.
    writing_to_clusters: FuturesUnordered<BoxFuture<'static, Finished>>,
    cluster_writes: ClusterWrites,
    visitor: Option<Visitor>,
    attempts: Attempts,
    write_errors: WriteErrors,
    evidence: Evidence,
    checking: FuturesUnordered<BoxFuture<'static, Option<CheckResults>>>,
    check_timer: CheckTimer,
    tracker: Tracker,
    idle: Option<Idle>,
    sender: Sender,
}

impl Driver {
    /// Drives one rollout whenever its Lease can be had.
    pub fn spawn(session: &Session, rollout: &str) -> Leaseholder {
        let driver = Self {
            session: session.clone(),
            rollout: rollout.to_owned(),
            backlog: VecDeque::new(),
            planned_from: None,
            writing: FuturesUnordered::new(),
            writing_to_clusters: FuturesUnordered::new(),
            cluster_writes: ClusterWrites::default(),
            visitor: None,
            attempts: Attempts::default(),
            write_errors: WriteErrors::default(),
            evidence: Evidence::default(),
            checking: FuturesUnordered::new(),
            check_timer: CheckTimer::default(),
            tracker: Tracker::default(),
            idle: None,
            sender: Sender::new(session),
        };
        let duty = Duty::Rollout(rollout.to_owned());
        Leaseholder::spawn(session, duty, |leadership| driver.run(leadership))
    }

    async fn run(mut self, mut leadership: Leadership) -> PortError {
        let mut snapshots = self.session.view.snapshots();
        let mut wake = None;
        let mut must_step = true;
        loop {
            if !leadership.is_held() {
                self.backlog.clear();
                self.visitor = None;
                wake = None;
            } else if must_step || snapshots.has_changed().unwrap_or(false) {
                snapshots.mark_unchanged();
                if let Some(unseen) = self.why_unseen() {
                    return unseen;
                }
                wake = self.step();
            }
            self.send_backlog();
            must_step = tokio::select! {
                biased;
                Some(finished) = self.writing.next() => match self.note_result(finished) {
                    Ok(changes_step) => changes_step,
                    Err(fatal) => return fatal,
                },
                Some(finished) = self.writing_to_clusters.next() => self.note_result_in_a_cluster(finished),
                Some(results) = self.checking.next() => {
                    self.evidence.check_results = results;
                    self.idle = None;
                    true
                }
                Ok(()) = leadership.changed() => true,
                Ok(()) = snapshots.changed() => true,
                () = wake_at(wake, self.session.now()) => true,
            };
        }
    }

    /// A driver that cannot see all of a stack would never write to it, and must not keep the Lease.
    fn why_unseen(&self) -> Option<PortError> {
        let snapshot = self.session.view.snapshot();
        let unseen = match snapshot.rollouts.get(&self.rollout)? {
            Ok(found) => Unreadable::Unseen(
                found
                    .stored
                    .why_stack_is_unseen(&snapshot.fleet)?
                    .to_owned(),
            ),
            Err(unseen @ Unreadable::Unseen(_)) => unseen.clone(),
            Err(_) => return None,
        };
        Some(PortError::Refused {
            message: unseen.to_string(),
            fields: Vec::new(),
        })
    }

    /// Replaces the backlog, starts to store the next record, and returns when to step again.
    fn step(&mut self) -> Option<Timestamp> {
        let snapshot = self.session.view.snapshot();
        self.backlog.clear();
        let found = snapshot.rollout(&self.rollout).ok();
        if found.is_some_and(|found| found.stored.has_clusters()) {
            self.visitor
                .get_or_insert_with(|| Visitor::of_all(&self.session, &self.rollout));
        } else {
            self.session.view.load_neighbours();
        }
        let found = found?;
        if !snapshot.is_live() || format::check_writable(&found.stored).is_err() {
            return None;
        }
        self.start_checks_if_due(&found.status);
        if let Some(idle) = self.still_idle(&found.status) {
            return idle.wake;
        }
        self.evidence
            .refusals
            .retain(|refusal| refusal.is_news_to(&found.stored));
        self.attempts.forget_old();
        let step = self.tracker.step(Inputs {
            stored: &found.stored,
            fleet: &snapshot.fleet,
            evidence: &self.evidence,
            now: self.session.now(),
        });
        self.idle = None;
        if step.writes.is_empty() && step.next.is_none() {
            self.idle = Some(Idle {
                status: Arc::clone(&found.status),
                wake: step.wake,
            });
        }
        let (elsewhere, here): (Vec<Task>, Vec<Task>) = step
            .writes
            .into_iter()
            .partition(|task| task.write.cluster().is_some());
        self.backlog = here.into();
        self.send_to_clusters(elsewhere, found, &snapshot.fleet);
        self.planned_from = Some(found.clone());
        if let Some(next) = step.next
            && !self.must_visit_first(&found.stored, &next, &snapshot.fleet)
        {
            self.start_storing(next, found, step.logs_to_keep);
        }
        step.wake
    }

    /// A store that counts as updated gives up its slot, so this driver must have seen it. Asks for the visits that
    /// are lacking, whose reports bring the next step.
    fn must_visit_first(&self, stored: &Record, next: &Record, fleet: &Fleet) -> bool {
        let Some(visitor) = &self.visitor else {
            return false;
        };
        let unseen = inherited::updates(stored, next, fleet, visitor.began);
        for store in &unseen {
            visitor.nudge(store);
        }
        !unseen.is_empty()
    }

    /// Each renewal of the Lease brings a snapshot in which nothing else has changed, and which needs no new step.
    fn still_idle(&self, status: &Arc<Status>) -> Option<&Idle> {
        self.idle.as_ref().filter(|idle| {
            let is_due = idle.wake.is_some_and(|wake| wake <= self.session.now());
            Arc::ptr_eq(&idle.status, status) && self.evidence.refusals.is_empty() && !is_due
        })
    }

    fn start_checks_if_due(&mut self, status: &Arc<Status>) {
        if !self.checking.is_empty() || !self.check_timer.begin(status) {
            return;
        }
        let checker = self.session.checker.clone();
        let status = Arc::clone(status);
        self.checking
            .push(async move { checker.run(&status).await }.boxed());
    }

    fn start_storing(&mut self, mut next: Record, over: &Rollout, logs_to_keep: Vec<LogToKeep>) {
        let key = WriteKey::of_head(over);
        if !self.attempts.begin(&key) {
            return;
        }
        let session = self.session.clone();
        let over = over.clone();
        let store = async move {
            last_logs::attach(&*session.ports.inspector, &mut next, &logs_to_keep).await;
            let result = session.records().store(next, Some(&over)).await;
            Finished {
                key,
                task: None,
                result,
            }
        };
        self.writing.push(store.boxed());
    }

    fn send_backlog(&mut self) {
        while self.writing.len() < WRITES_AT_ONCE
            && let Some(planned_from) = &self.planned_from
            && let Some(task) = self.backlog.pop_front()
        {
            if self.attempts.begin(&WriteKey::of_task(&task)) {
                self.writing
                    .push(self.sender.send(task, planned_from, None));
            }
        }
    }

    fn send_to_clusters(&mut self, tasks: Vec<Task>, planned_from: &Rollout, fleet: &Fleet) {
        let mut by_store: BTreeMap<String, Vec<Task>> = BTreeMap::new();
        for task in tasks {
            let store = task.write.cluster().map(|cluster| cluster.store.clone());
            by_store
                .entry(store.unwrap_or_default())
                .or_default()
                .push(task);
        }
        for (store, mut tasks) in by_store {
            if !fleet
                .cluster(&self.rollout, &store)
                .is_some_and(|cluster| self.cluster_writes.is_open(cluster))
            {
                continue;
            }
            tasks.retain(|task| self.attempts.begin(&WriteKey::of_task(task)));
            let turns = self.cluster_writes.begin(&store, tasks.len());
            for task in tasks {
                self.writing_to_clusters.push(self.sender.send(
                    task,
                    planned_from,
                    Some(Arc::clone(&turns)),
                ));
            }
        }
    }

    /// Nothing that one store's cluster says ends the driver.
    fn note_result_in_a_cluster(&mut self, mut finished: Finished) -> bool {
        let cluster = finished.task.as_ref().and_then(|task| task.write.cluster());
        if let Some(store) = cluster.map(|cluster| &cluster.store)
            && self.cluster_writes.end(store, self.session.now())
            && let Some(visitor) = &self.visitor
        {
            visitor.nudge(store);
        }
        if let Err(Error::Port(error @ (PortError::Forbidden { .. } | PortError::ReadOnly))) =
            &finished.result
        {
            let message = error.to_string();
            finished.result = Err(PortError::Refused {
                message,
                fields: Vec::new(),
            }
            .into());
        }
        self.note_result(finished).unwrap_or(false)
    }

    /// Notes how a write went, and returns whether that changes the next step. An error ends the driver.
    fn note_result(&mut self, finished: Finished) -> Result<bool, PortError> {
        let Finished { key, task, result } = finished;
        if matches!(result, Err(Error::Outdated)) {
            self.attempts.forget(&key);
            return Ok(true);
        }
        let remarks = &self.session.remarks;
        if let Some(text) = self.write_errors.note(key.kind, &key.title, &result) {
            remarks.add(&self.rollout, &text);
        }
        let was_turned_down = matches!(
            result,
            Err(Error::Port(PortError::Failed(_) | PortError::Conflict(_)))
        );
        let keeps_failing = self.attempts.end(&key, was_turned_down) >= TRIES;
        let Err(Error::Port(error)) = result else {
            return Ok(false);
        };
        let write = task.as_ref().map(|task| &task.write);
        let creates_deployment = matches!(write, Some(Write::Deployment { over: None, .. }));
        let creates_for_a_stack =
            matches!(write, Some(Write::Stack(write)) if write.over.is_none());
        let title = &key.title;
        let reason = match error {
            PortError::Forbidden { .. } | PortError::ReadOnly => return Err(error),
            // No store can be blamed for a record that is refused, and nothing can go on without it.
            PortError::Refused { .. } if task.is_none() => return Err(error),
            PortError::Refused { message, .. } if key.kind == Kind::OfStack => {
                format!("{title}: {message}")
            }
            PortError::Refused { message, .. } => message,
            PortError::Failed(message) if keeps_failing => message,
            PortError::Conflict(_) if keeps_failing && creates_deployment => {
                let name = write.map_or("", |write| write.target().1);
                format!("a Deployment named {name} exists and is not this rollout's")
            }
            PortError::Conflict(message)
                if keeps_failing
                    && creates_for_a_stack
                    && !message.to_lowercase().contains("not found") =>
            {
                format!("{title} exists and is not this rollout's")
            }
            PortError::Conflict(message) if keeps_failing => {
                let text = format!("cannot write {title}: {message}");
                remarks.add_unless_recent(&self.rollout, &text);
                return Ok(false);
            }
            _ => return Ok(false),
        };
        if let Some((store, ticket)) = task.and_then(|task| task.ticket) {
            self.evidence.refusals.push(Refusal {
                store,
                ticket,
                reason,
            });
        }
        Ok(true)
    }
}
