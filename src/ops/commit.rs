//! From an intent to a stored record, by compare-and-swap.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::announce::News;
use super::{Error, Link, Rollout, Session, Snapshot};
use crate::fleet::{Write, text};
use crate::port::PortError;
use crate::rollout::{self, Applied, Effect, Intent, Record, Rejection, Request, codec};

/// How long a commit keeps trying against other writers and a bad link.
const PERSISTENCE: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_millis(500);
pub(super) const CATCH_UP: Duration = Duration::from_secs(5);

/// An intent and what it would do, to show before it is done.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub request: Request,
    pub effect: Effect,
    /// The record as it would be. `None` when there is nothing to do.
    pub next: Option<Record>,
}

impl Proposal {
    fn new(snapshot: &Snapshot, request: Request, now: jiff::Timestamp) -> Result<Self, Error> {
        let Applied { next, effect } = evaluate(snapshot, &request, now)?;
        Ok(Self {
            request,
            effect,
            next,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Committed {
    pub effect: Effect,
    pub changed: bool,
    /// The release that the intent landed on, or that it made.
    pub release: u32,
}

impl Session {
    /// Works out an intent against a snapshot, for the release that it shows unless `release` names one.
    pub fn propose(
        snapshot: &Snapshot,
        name: &str,
        release: Option<u32>,
        intent: Intent,
        reason: Option<String>,
    ) -> Result<Proposal, Error> {
        let found = if matches!(intent, Intent::Start(_)) {
            snapshot.find(name)?
        } else {
            Some(snapshot.rollout(name)?)
        };
        let release = release.or(found.map(|rollout| rollout.stored.release.number));
        let request = Request {
            rollout: name.to_owned(),
            release,
            intent,
            reason,
            by: String::new(),
            findings: None,
        };
        Proposal::new(snapshot, request, snapshot.at)
    }

    /// As `propose`, once it has loaded what the intent's gates and warnings need, and has run the checks.
    pub async fn propose_change(
        &self,
        name: &str,
        release: u32,
        intent: Intent,
        reason: Option<String>,
    ) -> Result<Proposal, Error> {
        // Which stores are blocked, and which will have a gap, depends on other teams' pods.
        let promotes = matches!(intent, Intent::Promote { .. });
        let snapshot = if promotes {
            self.ready_with_neighbours().await?
        } else {
            self.snapshot()
        };
        let survey = &snapshot.rollout(name)?.survey;
        let findings = if promotes || matches!(intent, Intent::Resume { .. }) {
            self.run_checks(survey).await
        } else {
            None
        };
        let request = Request {
            rollout: name.to_owned(),
            release: Some(release),
            intent,
            reason,
            by: String::new(),
            findings,
        };
        Proposal::new(&self.snapshot(), request, self.now())
    }

    /// Stores a proposal, working it out afresh if another writer came first. If a person `confirmed` it, it may
    /// not reach stores that they were not shown. Returns once the snapshots show the result.
    pub async fn commit(&self, proposal: &Proposal, confirmed: bool) -> Result<Committed, Error> {
        self.check_writable()?;
        let request = Request {
            by: self.user().await.to_owned(),
            ..proposal.request.clone()
        };
        let (name, give_up) = (&request.rollout, Instant::now() + PERSISTENCE);
        let mut snapshot = self.snapshot();
        loop {
            if snapshot.link == Link::Live && request.intent != Intent::Recover {
                snapshot = self.rule_out_lag(snapshot).await?;
                snapshot
                    .find(name)?
                    .map(|found| found.survey.check_not_ahead())
                    .transpose()?;
            }
            let Applied { next, effect } = evaluate(&snapshot, &request, self.now())?;
            let found = snapshot.find(name)?;
            let Some(next) = next else {
                return Ok(Committed {
                    effect,
                    changed: false,
                    release: found.map_or(0, |found| found.stored.release.number),
                });
            };
            if confirmed {
                check_shown(proposal, &effect)?;
            }
            let release = next.release.number;
            let news = News::new(&next, found);
            let stored = store(self, next, found).await;
            let head = |snapshot: &Snapshot| {
                snapshot
                    .find(name)
                    .ok()
                    .flatten()
                    .map(|found| found.head.clone())
            };
            let moved_on = self.until(|later| {
                head(later) != head(&snapshot) && (later.link == Link::Live || stored.is_ok())
            });
            match &stored {
                Ok(()) => {
                    let _ = timeout(PERSISTENCE, moved_on).await;
                    return Ok(Committed {
                        effect,
                        changed: true,
                        release,
                    });
                }
                Err(Error::Port(
                    PortError::Conflict(_) | PortError::Failed(_) | PortError::Unreachable(_),
                )) if Instant::now() < give_up => {
                    let _ = timeout(CATCH_UP, moved_on).await;
                }
                Err(error) => return Err(error.clone()),
            }
            let ready = self.ready().await;
            // The write may have landed though its reply was lost.
            if news.is_in(&self.snapshot()) {
                return Ok(Committed {
                    effect,
                    changed: true,
                    release,
                });
            }
            snapshot = ready?;
        }
    }

    pub fn check_writable(&self) -> Result<(), Error> {
        if self.place().read_only {
            Err(PortError::ReadOnly.into())
        } else {
            Ok(())
        }
    }

    /// Stores what the cluster has to add to the record, so that a command's last word outlives it.
    pub async fn store_findings(&self, name: &str) {
        for tries_left in (0..3).rev() {
            let snapshot = self.snapshot();
            let Ok(found) = snapshot.rollout(name) else {
                return;
            };
            let is_trusted = snapshot.link == Link::Live && found.survey.is_record_current();
            if !is_trusted || found.survey.record == *found.stored {
                return;
            }
            let patience = match store(self, found.survey.record.clone(), Some(found)).await {
                Ok(()) => return,
                Err(Error::Port(PortError::Conflict(_))) => CATCH_UP,
                Err(Error::Port(PortError::Failed(_) | PortError::Unreachable(_)))
                    if tries_left > 0 =>
                {
                    RETRY_AFTER
                }
                Err(error) => {
                    return self
                        .remark(name, &format!("cannot store how the stores stand: {error}"));
                }
            };
            let has_moved = |later: &Snapshot| {
                later
                    .rollout(name)
                    .is_ok_and(|later| later.head != found.head)
            };
            let _ = timeout(patience, self.until(has_moved)).await;
        }
    }
}

fn evaluate(
    snapshot: &Snapshot,
    request: &Request,
    now: jiff::Timestamp,
) -> Result<Applied, Error> {
    // A pause needs no view of the stores, and is what an operator reaches for when the view has failed.
    if request.intent != Intent::Pause || !matches!(snapshot.link, Link::Stale { .. }) {
        snapshot.check_live()?;
    }
    let stored = snapshot.find(&request.rollout)?.map(|found| &*found.stored);
    Ok(rollout::apply(stored, &snapshot.fleet, request, now)?)
}

fn check_shown(proposal: &Proposal, effect: &Effect) -> Result<(), Rejection> {
    let shown: HashSet<_> = proposal.effect.stores.iter().collect();
    let unseen: Vec<_> = effect
        .stores
        .iter()
        .filter(|store| !shown.contains(store))
        .collect();
    // A rollback must also catch the stores that were admitted while its dialog was open.
    if unseen.is_empty() || proposal.request.intent == Intent::RollBackRelease {
        return Ok(());
    }
    Err(Rejection::NotYet(format!(
        "nothing was done, as it would now also reach {}: look again",
        text::some_of(&unseen, 6)
    )))
}

/// Writes the chunks and then the head, over the head that `next` was made from.
pub(super) async fn store(
    session: &Session,
    next: Record,
    over: Option<&Rollout>,
) -> Result<(), Error> {
    let (port, news) = (&session.port, News::new(&next, over));
    let encoded = codec::encode(next, port.now())?;
    let chunks: Vec<_> = encoded.chunks.into_iter().map(Write::Chunk).collect();
    for written in futures::future::join_all(chunks.iter().map(|chunk| port.write(chunk))).await {
        // A chunk that exists already has these very bytes: its name says so.
        written.or_else(|error| {
            if matches!(error, PortError::Conflict(_)) {
                Ok(())
            } else {
                Err(error)
            }
        })?;
    }
    let tell_landed = session.announce_on_landing(news);
    let written = port
        .write(&Write::Head {
            blob: encoded.head,
            over: over.map(|found| found.head.clone()),
        })
        .await;
    match &written {
        // A conflict can be with this very write, if it was sent again after a gateway's timeout.
        Err(PortError::Unreachable(_) | PortError::Failed(_) | PortError::Conflict(_)) => {}
        certain => _ = tell_landed.send(certain.is_ok()),
    }
    Ok(written?)
}
