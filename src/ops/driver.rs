//! The driver's loop: plan, write, store, and wait for the cluster to answer.

mod complaints;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::{OnceCell, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use self::complaints::Complaints;
use super::lease::{Candidate, Tenure};
use super::session::wake_at;
use super::{Error, Link, Session, commit, guard};
use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::write::Kind;
use crate::fleet::{Pod, Write, text};
use crate::port::{LogRequest, PortError};
use crate::rollout::checks::Findings;
use crate::rollout::gate::Gate;
use crate::rollout::{self, Evidence, Refusal, Survey, Task, names};

const WRITES_AT_ONCE: usize = 8;
/// How long a write is not sent again, which gives the watch time to show it.
const ECHO: Duration = Duration::from_secs(3);
/// A write that keeps failing this often, as behind a webhook that is down, counts as refused.
const TRIES: u32 = 4;
const CHECK_EVERY: Duration = Duration::from_secs(10);
const CHECK_SOON: Duration = Duration::from_secs(1);
const LAST_WORDS: Duration = Duration::from_secs(1);
const LAST_LINES: usize = 10;
const FAREWELL: Duration = Duration::from_millis(1500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Waiting for the Lease.
    Standby,
    Driving,
    /// Gave up for a cause that will not pass, such as a missing right.
    Failed(PortError),
}

/// Drives one rollout, or the zone guard, whenever it can get the Lease. Dropping it stops it too, a moment later.
pub struct Driver {
    role: watch::Receiver<Role>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Driver {
    pub fn start(session: &Session, rollout: &str) -> Self {
        let (announce, role) = watch::channel(Role::Standby);
        let (stop, stopped) = oneshot::channel();
        Self {
            role,
            stop,
            task: tokio::spawn(run(session.clone(), rollout.to_owned(), announce, stopped)),
        }
    }

    pub fn role(&self) -> Role {
        self.role.borrow().clone()
    }

    pub fn roles(&self) -> watch::Receiver<Role> {
        self.role.clone()
    }

    /// Stops, and gives the Lease up if the cluster can be reached in a moment.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = timeout(FAREWELL, self.task).await;
    }
}

async fn run(
    session: Session,
    rollout: String,
    role: watch::Sender<Role>,
    stopped: oneshot::Receiver<()>,
) {
    let host = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    let holder = format!(
        "{}@{host}/{}-{:04x}",
        session.user().await,
        std::process::id(),
        fastrand::u16(..)
    );
    let candidate = Candidate {
        session: session.clone(),
        rollout: rollout.clone(),
        holder,
    };
    let (grant, tenure) = watch::channel(None);
    let (tenure, announced) = (Tenure(tenure.clone()), Tenure(tenure));
    let mut work = Work {
        session,
        rollout,
        backlog: VecDeque::new(),
        sent: HashMap::new(),
        complaints: Complaints::default(),
        evidence: Evidence::default(),
        checking: FuturesUnordered::new(),
        checked: None,
        at_rest: None,
        pending: FuturesUnordered::new(),
        way_back: Arc::default(),
    };
    let fatal = tokio::select! {
        biased;
        _ = stopped => None,
        fatal = candidate.campaign(&grant) => Some(fatal),
        () = announce(announced, &role) => None,
        fatal = work.run(tenure) => Some(fatal),
    };
    drop(work);
    if grant.borrow().is_some() {
        candidate.see_own().await;
    }
    candidate.resign().await;
    role.send_replace(fatal.map_or(Role::Standby, Role::Failed));
}

async fn announce(mut tenure: Tenure, role: &watch::Sender<Role>) {
    loop {
        let now = if tenure.is_held() {
            Role::Driving
        } else {
            Role::Standby
        };
        role.send_if_modified(|role| std::mem::replace(role, now.clone()) != now);
        let _ = timeout(ECHO, tenure.0.changed()).await;
    }
}

/// A write's target and the version that it was planned against: the same key is the same write.
type Key = (Kind, String, String);

/// A write, its task unless it is the head, and how it went.
type Answered = (Key, Option<Task>, Result<(), Error>);

struct Attempt {
    /// `None` while it is in flight.
    ended: Option<Instant>,
    failures: u32,
}

struct Work {
    session: Session,
    rollout: String,
    backlog: VecDeque<Task>,
    sent: HashMap<Key, Attempt>,
    complaints: Complaints,
    evidence: Evidence,
    checking: FuturesUnordered<BoxFuture<'static, Option<Findings>>>,
    /// When the checks last began.
    checked: Option<Instant>,
    /// The survey of the last plan, if that had nothing to write, and when it wanted to look again.
    at_rest: Option<(Arc<Survey>, Option<Timestamp>)>,
    pending: FuturesUnordered<BoxFuture<'static, Answered>>,
    /// Set once this driver is known to be able to hand a store back to an adopted workload.
    way_back: Arc<OnceCell<()>>,
}

impl Work {
    async fn run(&mut self, mut tenure: Tenure) -> PortError {
        if self.rollout == guard::GUARD {
            return guard::run(&self.session, &tenure).await;
        }
        let mut snapshots = self.session.snapshots();
        let (mut wake, mut replan) = (None, true);
        loop {
            if !tenure.is_held() {
                self.backlog.clear();
                wake = None;
            } else if replan || snapshots.has_changed().unwrap_or(false) {
                snapshots.mark_unchanged();
                wake = self.plan();
            }
            self.send();
            replan = tokio::select! {
                biased;
                Some((key, task, result)) = self.pending.next() => match self.settle(&key, task, result) {
                    Ok(news) => news,
                    Err(fatal) => return fatal,
                },
                Some(findings) = self.checking.next() => {
                    (self.evidence.findings, self.at_rest) = (findings, None);
                    true
                }
                Ok(()) = tenure.0.changed() => true,
                Ok(()) = snapshots.changed() => true,
                () = wake_at(wake, self.session.now()) => true,
            };
        }
    }

    fn plan(&mut self) -> Option<Timestamp> {
        let snapshot = self.session.snapshot();
        self.backlog.clear();
        self.session.load_neighbours();
        let found = snapshot.rollout(&self.rollout).ok().filter(|found| {
            snapshot.link == Link::Live && rollout::codec::check_writable(&found.stored).is_ok()
        })?;
        self.check(&found.survey);
        // Each renewal of the Lease brings a snapshot, in which nothing else has changed.
        if let Some((survey, wake)) = &self.at_rest
            && Arc::ptr_eq(survey, &found.survey)
            && self.evidence.refusals.is_empty()
            && wake.is_none_or(|wake| self.session.now() < wake)
        {
            return *wake;
        }
        self.evidence
            .refusals
            .retain(|refusal| refusal.stands_in(&found.stored).is_some());
        self.sent.retain(|_, attempt| {
            attempt
                .ended
                .is_none_or(|ended| ended.elapsed() < ECHO * 10)
        });
        let plan = rollout::plan(
            &found.stored,
            &snapshot.fleet,
            &self.evidence,
            self.session.now(),
        );
        self.at_rest = (plan.writes.is_empty() && plan.next.is_none())
            .then(|| (Arc::clone(&found.survey), plan.wake));
        self.backlog = plan.writes.into();
        let key = (
            Kind::ConfigMap,
            names::head(&self.rollout),
            found.head.version.clone(),
        );
        if let Some(mut next) = plan.next.filter(|_| self.claim(&key)) {
            let (session, found, autopsies) = (self.session.clone(), found.clone(), plan.autopsies);
            let store = async move {
                let logs = autopsies
                    .iter()
                    .map(|(_, pod, container)| last_words(&session, pod, container));
                for ((at, ..), log) in autopsies.iter().zip(futures::future::join_all(logs).await) {
                    next.stores[*at]
                        .failure
                        .iter_mut()
                        .for_each(|failure| failure.log.clone_from(&log));
                }
                (key, None, commit::store(&session, next, Some(&found)).await)
            };
            self.pending.push(store.boxed());
        }
        plan.wake
    }

    /// Runs the checks now and then, and at once when a gate waits for them.
    fn check(&mut self, survey: &Arc<Survey>) {
        if survey.record.policy().checks.is_empty() || !self.checking.is_empty() {
            return;
        }
        let pause = if survey.gate() == Some(Gate::Unchecked) {
            CHECK_SOON
        } else {
            CHECK_EVERY
        };
        if self.checked.is_none_or(|began| began.elapsed() >= pause) {
            let (session, survey) = (self.session.clone(), Arc::clone(survey));
            self.checked = Some(Instant::now());
            self.checking
                .push(async move { session.run_checks(&survey).await }.boxed());
        }
    }

    fn send(&mut self) {
        while self.pending.len() < WRITES_AT_ONCE
            && let Some(task) = self.backlog.pop_front()
        {
            let key = key(&task);
            if self.claim(&key) {
                let (session, rollout, way_back) = (
                    self.session.clone(),
                    self.rollout.clone(),
                    self.way_back.clone(),
                );
                let write = async move {
                    let ready = match task.write {
                        Write::Delete {
                            kind: Kind::Deployment,
                            ..
                        } => way_back
                            .get_or_try_init(|| session.check_way_back(&rollout))
                            .await
                            .copied(),
                        _ => Ok(()),
                    };
                    let result = async {
                        ready?;
                        session.port.write(&task.write).await
                    }
                    .await;
                    (key, Some(task), result.map_err(Error::from))
                };
                self.pending.push(write.boxed());
            }
        }
    }

    /// Whether a write is to be sent now, which it then counts as.
    fn claim(&mut self, key: &Key) -> bool {
        match self.sent.get_mut(key) {
            Some(attempt) => attempt
                .ended
                .take_if(|ended| ended.elapsed() >= ECHO)
                .is_some(),
            None => self
                .sent
                .insert(
                    key.clone(),
                    Attempt {
                        ended: None,
                        failures: 0,
                    },
                )
                .is_none(),
        }
    }

    /// Notes how a write went, and returns whether that changes the plan.
    fn settle(
        &mut self,
        key: &Key,
        task: Option<Task>,
        result: Result<(), Error>,
    ) -> Result<bool, PortError> {
        if let Some(words) = self.complaints.note(key.0, &key.1, &result) {
            self.session.remark(&self.rollout, &words);
        }
        let attempt = self.sent.entry(key.clone()).or_insert(Attempt {
            ended: None,
            failures: 0,
        });
        attempt.ended = Some(Instant::now());
        let Err(Error::Port(error)) = result else {
            return Ok(false);
        };
        attempt.failures += u32::from(matches!(
            error,
            PortError::Failed(_) | PortError::Conflict(_)
        ));
        let reason = match (error, task.as_ref().map(|task| &task.write)) {
            (fatal @ (PortError::Forbidden { .. } | PortError::ReadOnly), _)
            | (fatal @ PortError::Refused { .. }, None) => return Err(fatal),
            (PortError::Refused { message, .. }, _) => message,
            (PortError::Failed(message), _) if attempt.failures >= TRIES => message,
            (PortError::Conflict(_), Some(Write::Deployment { body, over: None }))
                if attempt.failures >= TRIES =>
            {
                format!(
                    "a Deployment named {} exists and is not this rollout's",
                    body.metadata.name
                )
            }
            (PortError::Conflict(message), _) if attempt.failures >= TRIES => {
                let (kind, name, _) = key;
                self.session.remark_once(
                    &self.rollout,
                    &format!("cannot write {kind:?} {name}: {message}"),
                );
                return Ok(false);
            }
            _ => return Ok(false),
        };
        let admission = task.and_then(|task| task.admission);
        self.evidence
            .refusals
            .extend(admission.map(|(store, ticket)| Refusal {
                store,
                ticket,
                reason,
            }));
        Ok(true)
    }
}

fn key(task: &Task) -> Key {
    let (kind, name) = task.write.target();
    let version = match &task.write {
        Write::Delete { uid, version, .. } => Some(version.as_ref().unwrap_or(uid).clone()),
        write => write.over().map(|over| over.version),
    };
    let ticket = task.admission.as_ref().map(|(_, ticket)| ticket);
    (
        kind,
        name.to_owned(),
        format!("{}/{ticket:?}", version.unwrap_or_default()),
    )
}

/// The end of a failed container's log, or nothing if it does not come at once: a till is down meanwhile.
async fn last_words(session: &Session, pod: &Pod, container: &ContainerStatus) -> Vec<String> {
    let previous = container.restarts > 0 && container.state != ContainerState::Running;
    let (pod, container) = (pod.meta.name.clone(), container.name.clone());
    let lines = session.port.logs(&LogRequest {
        pod,
        container,
        previous,
        follow: false,
        tail: Some(LAST_LINES),
    });
    let lines = lines
        .take_until(tokio::time::sleep(LAST_WORDS))
        .take(LAST_LINES);
    let lines: Vec<_> = lines.collect().await;
    lines
        .into_iter()
        .flatten()
        .map(|line| text::shorten(&line, 200))
        .collect()
}
