//! Works out what an intent would do, and writes nothing.

use jiff::Timestamp;

use super::error::Error;
use super::session::Session;
use super::snapshot::{Link, Snapshot};
use super::vault;
use crate::fleet::ReleaseNumber;
use crate::rollout::intent;
use crate::rollout::intent::{Applied, Effect, Intent, Request};
use crate::rollout::record::Record;
use crate::rollout::spec::{Approver, Vault};

/// Above this many stores, `y` is too easy: the operator types their number.
pub const MOST_FOR_A_YES: usize = 100;

/// An intent and what it would do, to show before it is done.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub request: Request,
    pub effect: Effect,
    /// The record as it would be. `None` when there is nothing to do.
    pub next: Option<Record>,
}

impl Proposal {
    /// Works out an intent against a snapshot, for the release that it shows.
    pub fn new(
        snapshot: &Snapshot,
        name: &str,
        intent: Intent,
        reason: Option<String>,
    ) -> Result<Self, Error> {
        Self::with_vault(snapshot, name, intent, reason, None)
    }

    /// The same, for one that can bring secret values.
    pub(super) fn with_vault(
        snapshot: &Snapshot,
        name: &str,
        intent: Intent,
        reason: Option<String>,
        vault: Option<Vault>,
    ) -> Result<Self, Error> {
        let found = if matches!(intent, Intent::Start(_)) {
            snapshot.find(name)?
        } else {
            Some(snapshot.rollout(name)?)
        };
        let request = Request {
            rollout: name.to_owned(),
            release: found.map(|rollout| rollout.stored.release.number),
            intent,
            reason,
            by: String::new(),
            check_results: None,
            vault,
        };
        Self::of_request(snapshot, request, snapshot.at)
    }

    /// Works out an intent for `release`, once it has loaded what the gates and warnings need and has run the checks.
    pub async fn prepare(
        session: &Session,
        name: &str,
        release: ReleaseNumber,
        intent: Intent,
        reason: Option<String>,
    ) -> Result<Self, Error> {
        // Which stores are blocked, and which will have a gap, depends on other teams' pods.
        let promotes = matches!(intent, Intent::Promote { .. } | Intent::IgnoreWindow { .. });
        let replaces_pods = matches!(intent, Intent::Set { .. } | Intent::Restart(_));
        let snapshot = if promotes || replaces_pods {
            session.view.ready_with_neighbours().await?
        } else {
            session.view.snapshot()
        };
        let status = &snapshot.rollout(name)?.status;
        let check_results = if promotes || matches!(intent, Intent::Resume { .. }) {
            session.checker.run(status).await
        } else {
            None
        };
        // A commit asks who the user is. Before that it matters only for a refusal to approve one's own release.
        let by = match status.record.policy().approver {
            Approver::Anyone => "",
            Approver::Other => session.user().await,
        };
        let brings_details = matches!(intent, Intent::Set { .. } | Intent::Enroll(_));
        let hides_some = status
            .record
            .releases()
            .any(|release| !release.spec.inventory.hidden.is_empty());
        let vault = if brings_details && hides_some {
            Some(vault::open(&session.ports, name).await?)
        } else {
            None
        };
        let request = Request {
            vault,
            rollout: name.to_owned(),
            release: Some(release),
            intent,
            reason,
            by: by.to_owned(),
            check_results,
        };
        Self::of_request(&session.view.snapshot(), request, session.now())
    }

    /// The record as it would be, if that has a new release.
    pub fn new_release(&self) -> Option<&Record> {
        let next = self.next.as_ref()?;
        (Some(next.release.number) != self.request.release).then_some(next)
    }

    fn of_request(snapshot: &Snapshot, request: Request, now: Timestamp) -> Result<Self, Error> {
        let Applied { next, effect } = evaluate(snapshot, &request, now)?;
        Ok(Self {
            request,
            effect,
            next,
        })
    }
}

pub fn evaluate(snapshot: &Snapshot, request: &Request, now: Timestamp) -> Result<Applied, Error> {
    // A pause needs no view of the stores, and is what an operator reaches for when the view has failed.
    let is_blind_pause =
        request.intent == Intent::Pause && matches!(snapshot.link, Link::Stale { .. });
    if !is_blind_pause {
        snapshot.check_live()?;
    }
    let stored = snapshot.find(&request.rollout)?.map(|found| &*found.stored);
    Ok(intent::apply(stored, &snapshot.fleet, request, now)?)
}
