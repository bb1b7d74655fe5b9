//! All that is slow or talks to the cluster, run beside the keys so that they never wait.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::fetch::{self, Connect, Destination, Fetched};
use super::focus::Focus;
use crate::fleet::ReleaseNumber;
use crate::fleet::text::count;
use crate::ops::commit::commit;
use crate::ops::files::Files;
use crate::ops::preview::of_workload;
use crate::ops::workload::Reference;
use crate::ops::{
    Committed, Duty, Error, Leaseholder, Proposal, Role, Session, place, start, supervisor,
};
use crate::placement::preview::Preview;
use crate::placement::recipes::{self, Plan, Recipe};
use crate::port::LogRequest;
use crate::port::inspect::About;
use crate::rollout::engine::preview;
use crate::rollout::intent::{Effect, Intent, Start};

/// What giving up the Lease may take: after a hang-up the process must soon be gone.
const STOP_TIMEOUT: Duration = Duration::from_secs(1);
const BETWEEN_PREVIEWS: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub enum Job {
    /// The reply carries the ticket, by which an answer that nobody waits for any more is known.
    Propose {
        ticket: u64,
        rollout: String,
        request: Request,
    },
    Commit(Box<Proposal>),
    Place(Box<Plan>),
    /// Previews this from now on, or nothing.
    Preview(Option<Focus>),
    /// Does this duty from now on, or none.
    Drive(Option<Duty>),
    /// A node, and the objects on it whose Events are wanted.
    Inspect(String, Vec<About>),
    /// This log from now on, under a ticket, or none.
    Log(Option<(u64, LogRequest)>),
    /// Loads all that the picker offers.
    Browse,
    Connect(u64, Destination),
}

#[derive(Debug)]
pub enum Request {
    Change {
        release: ReleaseNumber,
        intent: Intent,
    },
    Start(Box<Start>, Files),
    Place(Reference, recipes::Request),
}

/// What a request comes to, worked out and not yet done.
pub enum PreparedChange {
    Rollout(Box<Proposal>),
    Place(Box<Plan>),
}

impl PreparedChange {
    pub fn changes_nothing(&self) -> bool {
        match self {
            Self::Rollout(proposal) => proposal.next.is_none(),
            Self::Place(plan) => plan.changes_nothing(),
        }
    }

    pub fn effect(&self) -> Effect {
        let plan = match self {
            Self::Rollout(proposal) => return proposal.effect.clone(),
            Self::Place(plan) => plan,
        };
        let mut effect = Effect::new(plan.title.clone(), Vec::new());
        let nodes = &plan.preview.nodes;
        let fitting = nodes.iter().filter(|verdict| verdict.fits).count();
        let restarts = count(plan.restarts, "pod");
        let all = count(nodes.len(), "node");
        effect.notes.push(format!(
            "it restarts {restarts}; the pod then fits {fitting} of {all}"
        ));
        for (is_warning, words) in plan.preview.findings() {
            if is_warning {
                effect.warnings.push(words);
            } else {
                effect.notes.push(words);
            }
        }
        effect.notes.extend(plan.notes.iter().cloned());
        for what in &plan.preview.unchecked {
            effect.notes.push(format!("unchecked: {what}"));
        }
        effect.warnings.extend(plan.warnings.iter().cloned());
        Effect {
            diff: plan.before.diff(&plan.after),
            ..effect
        }
    }
}

pub enum Reply {
    Proposed(u64, Result<PreparedChange, Error>),
    Placed(String, Result<(), Error>),
    Committed(Box<Proposal>, Result<Committed, Error>),
    Previewed(Preview),
    Role(Role),
    Fetched(Fetched),
    /// A session on all rollouts and workloads of the same place.
    Widened(Session),
    Connected(u64, Session),
}

pub struct Jobs {
    session: Session,
    sender: mpsc::UnboundedSender<Reply>,
    replies: mpsc::UnboundedReceiver<Reply>,
    /// Replacing one of these sets aborts its task, which is how a newer job replaces an older one.
    proposing: JoinSet<()>,
    previewing: JoinSet<()>,
    inspecting: JoinSet<()>,
    reading: JoinSet<()>,
    browsing: JoinSet<()>,
    connecting: JoinSet<()>,
    driver: Option<(Leaseholder, JoinSet<()>)>,
    chunks: (mpsc::Sender<Fetched>, mpsc::Receiver<Fetched>),
    /// Whether the session already watches every rollout.
    wide: bool,
    pub connect: Option<Connect>,
}

impl Jobs {
    pub fn new(session: Session, wide: bool, connect: Option<Connect>) -> Self {
        let (sender, replies) = mpsc::unbounded_channel();
        Self {
            session,
            sender,
            replies,
            proposing: JoinSet::new(),
            previewing: JoinSet::new(),
            inspecting: JoinSet::new(),
            reading: JoinSet::new(),
            browsing: JoinSet::new(),
            connecting: JoinSet::new(),
            driver: None,
            chunks: mpsc::channel(1),
            wide,
            connect,
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// A job that is running keeps the session that it began with.
    pub fn widen(&mut self, session: Session) {
        self.session = session;
        self.wide = true;
    }

    pub async fn reply(&mut self) -> Option<Reply> {
        tokio::select! {
            biased;
            reply = self.replies.recv() => reply,
            chunk = self.chunks.1.recv() => chunk.map(Reply::Fetched),
        }
    }

    pub fn start(&mut self, job: Job) {
        let session = self.session.clone();
        let sender = self.sender.clone();
        match job {
            Job::Propose {
                ticket,
                rollout,
                request,
            } => {
                self.proposing = spawn_replaceable(async move {
                    let _ = sender.send(Reply::Proposed(
                        ticket,
                        propose(session, rollout, request).await,
                    ));
                });
            }
            Job::Commit(proposal) => {
                tokio::spawn(async move {
                    let committed = commit(&session, &proposal, true).await;
                    let _ = sender.send(Reply::Committed(proposal, committed));
                });
            }
            Job::Place(plan) => {
                tokio::spawn(async move {
                    let _ = sender.send(Reply::Placed(
                        plan.title.clone(),
                        place::commit(&session, &plan).await,
                    ));
                });
            }
            Job::Preview(focus) => {
                self.previewing = focus
                    .map(|focus| spawn_replaceable(preview(session, focus, sender)))
                    .unwrap_or_default();
            }
            Job::Inspect(node, objects) => {
                self.inspecting = spawn_replaceable(async move {
                    let fetched = fetch::inspect(session, node, objects).await;
                    let _ = sender.send(Reply::Fetched(fetched));
                });
            }
            Job::Log(wanted) => {
                let follow = |(ticket, request)| {
                    spawn_replaceable(fetch::follow(
                        session,
                        ticket,
                        request,
                        self.chunks.0.clone(),
                    ))
                };
                self.reading = wanted.map(follow).unwrap_or_default();
            }
            Job::Browse => self.browsing = spawn_replaceable(browse(session, self.wide, sender)),
            Job::Connect(ticket, to) => {
                let Some(connect) = self.connect.clone() else {
                    return;
                };
                self.connecting = spawn_replaceable(async move {
                    let reply = match fetch::connect(connect, to).await {
                        Ok(session) => Reply::Connected(ticket, session),
                        Err(error) => {
                            Reply::Fetched(Fetched::ConnectFailed(ticket, format!("{error:#}")))
                        }
                    };
                    let _ = sender.send(reply);
                });
            }
            Job::Drive(duty) => {
                self.driver = duty.map(|duty| {
                    let driver = supervisor::spawn(&session, &duty);
                    let mut roles = driver.roles();
                    let relay = spawn_replaceable(async move {
                        while roles.changed().await.is_ok() {
                            let _ = sender.send(Reply::Role(roles.borrow_and_update().clone()));
                        }
                    });
                    (driver, relay)
                });
            }
        }
    }

    pub async fn finish(self) {
        if let Some((driver, _)) = self.driver {
            let _ = timeout(STOP_TIMEOUT, driver.stop()).await;
        }
        self.session.announcer.flush().await;
    }
}

fn spawn_replaceable(task: impl Future<Output = ()> + Send + 'static) -> JoinSet<()> {
    JoinSet::from_iter([task])
}

async fn browse(session: Session, wide: bool, sender: mpsc::UnboundedSender<Reply>) {
    let _ = sender.send(Reply::Fetched(Fetched::Namespaces(
        session.ports.inspector.namespaces().await,
    )));
    if wide {
        return session.view.load_workloads();
    }
    let session = session.widened();
    if session.view.ready_with_workloads().await.is_ok() {
        let _ = sender.send(Reply::Widened(session));
    }
}

async fn propose(
    session: Session,
    rollout: String,
    request: Request,
) -> Result<PreparedChange, Error> {
    let lost = |error: tokio::task::JoinError| Error::invalid(error.to_string());
    let proposal = match request {
        Request::Place(reference, request) => {
            return Ok(PreparedChange::Place(Box::new(
                place::propose(&session, &reference, &request).await?,
            )));
        }
        Request::Change { release, intent } => {
            Proposal::prepare(&session, &rollout, release, intent, None).await
        }
        Request::Start(start, files) => {
            let files = spawn_blocking(move || files.load()).await.map_err(lost)??;
            start::propose(&session, &rollout, *start, files, None).await
        }
    };
    Ok(PreparedChange::Rollout(Box::new(proposal?)))
}

/// Keeps a preview as fresh as the cluster, skipping whatever changed while the last was being worked out.
async fn preview(session: Session, focus: Focus, sender: mpsc::UnboundedSender<Reply>) {
    session.view.load_neighbours();
    let mut judged = None;
    loop {
        let snapshot = session
            .view
            .until(|snapshot| {
                snapshot.fleet.knows_surroundings() && Some(snapshot.edition) != judged
            })
            .await;
        let focus = focus.clone();
        judged = Some(snapshot.edition);
        let judge = move || match focus {
            Focus::Rollout(name) => Some(preview::of(
                &snapshot.rollout(&name).ok()?.status.record,
                &snapshot.fleet,
            )),
            Focus::Workload(Reference { kind, name }) => of_workload(
                snapshot.fleet.workload(kind, &name)?,
                &Recipe::default(),
                &snapshot.fleet,
            )
            .ok(),
        };
        if let Ok(Some(preview)) = spawn_blocking(judge).await {
            let _ = sender.send(Reply::Previewed(preview));
        }
        sleep(BETWEEN_PREVIEWS).await;
    }
}
