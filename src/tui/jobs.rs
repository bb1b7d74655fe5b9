//! All that is slow or talks to the cluster, run beside the keys so that they never wait.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use crate::ops::start::Files;
use crate::ops::{Committed, Driver, Error, Proposal, Role, Session};
use crate::placement::preview::Preview;
use crate::rollout::{self, Intent, Start, Survey};

/// What giving up the Lease may take: after a hang-up the process must soon be gone.
const FAREWELL: Duration = Duration::from_secs(1);
const BETWEEN_PREVIEWS: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub enum Job {
    /// The reply carries the ticket, by which an answer that nobody waits for any more is known.
    Propose {
        ticket: u64,
        rollout: String,
        wish: Wish,
    },
    Commit(Box<Proposal>),
    /// Of this rollout from now on, or of none.
    Preview(Option<String>),
    /// This rollout from now on, or none.
    Drive(Option<String>),
}

#[derive(Debug)]
pub enum Wish {
    Change { release: u32, intent: Intent },
    Start(Box<Start>, Files),
}

pub enum Reply {
    Proposed(u64, Result<Box<Proposal>, Error>),
    Committed(Box<Proposal>, Result<Committed, Error>),
    Previewed(Preview),
    Role(Role),
}

pub struct Jobs {
    session: Session,
    sender: mpsc::UnboundedSender<Reply>,
    replies: mpsc::UnboundedReceiver<Reply>,
    /// Replacing one of these sets aborts its task, which is how a newer job replaces an older one.
    proposing: JoinSet<()>,
    previewing: JoinSet<()>,
    driver: Option<(Driver, JoinSet<()>)>,
}

impl Jobs {
    pub fn new(session: Session) -> Self {
        let (sender, replies) = mpsc::unbounded_channel();
        Self { session, sender, replies, proposing: JoinSet::new(), previewing: JoinSet::new(), driver: None }
    }

    pub async fn reply(&mut self) -> Option<Reply> {
        self.replies.recv().await
    }

    pub fn start(&mut self, job: Job) {
        let (session, sender) = (self.session.clone(), self.sender.clone());
        match job {
            Job::Propose { ticket, rollout, wish } => {
                self.proposing = alone(async move {
                    let _ = sender.send(Reply::Proposed(ticket, propose(session, rollout, wish).await.map(Box::new)));
                });
            }
            Job::Commit(proposal) => {
                tokio::spawn(async move {
                    let committed = session.commit(&proposal, true).await;
                    let _ = sender.send(Reply::Committed(proposal, committed));
                });
            }
            Job::Preview(rollout) => {
                self.previewing = rollout.map(|rollout| alone(preview(session, rollout, sender))).unwrap_or_default();
            }
            Job::Drive(rollout) => {
                self.driver = rollout.map(|rollout| {
                    let driver = Driver::start(&session, &rollout);
                    let mut roles = driver.roles();
                    let relay = alone(async move {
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
            let _ = timeout(FAREWELL, driver.stop()).await;
        }
    }
}

fn alone(task: impl Future<Output = ()> + Send + 'static) -> JoinSet<()> {
    JoinSet::from_iter([task])
}

async fn propose(session: Session, rollout: String, wish: Wish) -> Result<Proposal, Error> {
    let lost = |error: tokio::task::JoinError| Error::invalid(error.to_string());
    match wish {
        Wish::Change { release, intent } => {
            // Which stores are blocked, and which will have a gap, depends on other teams' pods.
            let promotes = matches!(intent, Intent::Promote { .. });
            let snapshot = if promotes { session.ready_with_neighbours().await? } else { session.snapshot() };
            spawn_blocking(move || Session::propose(&snapshot, &rollout, Some(release), intent, None))
                .await
                .map_err(lost)?
        }
        Wish::Start(start, files) => {
            let files = spawn_blocking(move || files.load()).await.map_err(lost)??;
            session.propose_start(&rollout, *start, files, None).await
        }
    }
}

/// Keeps a preview as fresh as the cluster, skipping whatever changed while the last was being worked out.
async fn preview(session: Session, rollout: String, sender: mpsc::UnboundedSender<Reply>) {
    session.load_neighbours();
    let mut judged: Option<Arc<Survey>> = None;
    loop {
        let is_new = |survey: &Arc<Survey>| judged.as_ref().is_none_or(|judged| !Arc::ptr_eq(judged, survey));
        let snapshot = session
            .until(|snapshot| {
                snapshot.fleet.knows_surroundings()
                    && snapshot.rollout(&rollout).is_ok_and(|found| is_new(&found.survey))
            })
            .await;
        let Ok(survey) = snapshot.rollout(&rollout).map(|found| Arc::clone(&found.survey)) else { return };
        judged = Some(Arc::clone(&survey));
        if let Ok(preview) = spawn_blocking(move || rollout::preview::of(&survey.record, &snapshot.fleet)).await {
            let _ = sender.send(Reply::Previewed(preview));
        }
        sleep(BETWEEN_PREVIEWS).await;
    }
}
