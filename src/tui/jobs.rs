//! All that is slow or talks to the cluster, run beside the keys so that they never wait.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::change::{PreparedChange, Request, propose};
use super::fetch::{self, Fetched, LogFeed};
use super::focus::Focus;
use super::handover;
use super::host::{Connect, Destination};
use crate::ops::commit::commit;
use crate::ops::preview::of_workload;
use crate::ops::visits::Visitor;
use crate::ops::workload::Reference;
use crate::ops::{Committed, Duty, Error, Leaseholder, Proposal, Role, Session, place, supervisor};
use crate::placement::preview::Preview;
use crate::placement::recipes::{Plan, Recipe};
use crate::port::inspect::About;
use crate::rollout::engine::preview;
use crate::rollout::spec::StoreId;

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
    /// A store, the node that it is if it is one, and the objects whose Events are wanted.
    Inspect(String, Option<String>, Vec<About>),
    Yaml(About),
    /// Keeps visiting this store of this rollout, which is a cluster, or none.
    Follow(Option<(String, StoreId)>),
    /// These logs from now on, under a ticket, or none.
    Log(Option<(u64, Vec<LogFeed>)>),
    /// Writes this text to a new file.
    Handover(PathBuf, String),
    /// Loads all that the picker offers.
    Browse,
    /// Watches every rollout of the namespace from now on.
    Widen,
    Connect(u64, Destination),
}

pub enum Reply {
    Proposed(u64, Result<PreparedChange, Error>),
    Placed(String, Result<(), Error>),
    Committed(Box<Proposal>, Result<Committed, Error>),
    Previewed(Preview),
    Role(Role),
    /// Where the handover was written, or why it was not.
    HandedOver(Result<PathBuf, String>),
    Fetched(Fetched),
    /// A session on all rollouts and workloads of the same place.
    Widened(Result<Session, Error>),
    Connected(u64, Session),
}

pub struct Jobs {
    session: Session,
    sender: mpsc::UnboundedSender<Reply>,
    replies: mpsc::UnboundedReceiver<Reply>,
    visitor: Option<Visitor>,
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
    connect: Connect,
}

impl Jobs {
    pub fn new(session: Session, wide: bool, connect: Connect) -> Self {
        let (sender, replies) = mpsc::unbounded_channel();
        Self {
            session,
            sender,
            replies,
            visitor: None,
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
            Job::Inspect(store, node, objects) => {
                self.inspecting = spawn_replaceable(async move {
                    let fetched = fetch::inspect(session, store, node, objects).await;
                    let _ = sender.send(Reply::Fetched(fetched));
                });
            }
            Job::Follow(wanted) => {
                self.visitor =
                    wanted.map(|(rollout, store)| Visitor::of_one(&session, &rollout, store));
            }
            Job::Yaml(about) => {
                self.inspecting = spawn_replaceable(async move {
                    let _ = sender.send(Reply::Fetched(fetch::yaml(session, about).await));
                });
            }
            Job::Handover(path, report) => {
                spawn_blocking(move || {
                    sender
                        .send(Reply::HandedOver(handover::save(&path, &report)))
                        .is_ok()
                });
            }
            Job::Log(wanted) => {
                let follow = |(ticket, feeds)| {
                    spawn_replaceable(fetch::follow(session, ticket, feeds, self.chunks.0.clone()))
                };
                self.reading = wanted.map(follow).unwrap_or_default();
            }
            Job::Browse => self.browsing = spawn_replaceable(browse(session, self.wide, sender)),
            Job::Widen => self.browsing = spawn_replaceable(widen(session, sender)),
            Job::Connect(ticket, to) => {
                let connect = self.connect.clone();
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
    widen(session, sender).await;
}

async fn widen(session: Session, sender: mpsc::UnboundedSender<Reply>) {
    let session = session.widened();
    let loaded = session.view.ready_with_workloads().await;
    let _ = sender.send(Reply::Widened(loaded.map(|_| session)));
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
