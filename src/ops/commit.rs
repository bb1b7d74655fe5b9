//! From a proposal to a stored record.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

use super::announce::NewEvents;
use super::error::Error;
use super::proposal::{Proposal, evaluate};
use super::record_store::may_have_landed;
use super::session::Session;
use super::snapshot::Snapshot;
use super::vault;
use super::view::CATCH_UP;
use super::visits::news;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::intent::{Applied, Effect, Intent, Rejection, Request};

/// How long a commit keeps trying against other writers and a bad link.
const KEEP_TRYING: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Committed {
    pub effect: Effect,
    pub changed: bool,
    /// The release that the intent landed on, or that it made.
    pub release: ReleaseNumber,
}

/// Stores a proposal, working it out afresh if another writer came first. If a person `confirmed` it, it may not
/// reach stores that they were not shown. Returns once the snapshots show the result.
pub async fn commit(
    session: &Session,
    proposal: &Proposal,
    confirmed: bool,
) -> Result<Committed, Error> {
    let result = store_until_landed(session, proposal, confirmed).await;
    let rollout = &proposal.request.rollout;
    if result.is_ok() && proposal.request.vault.is_some() {
        drop_unused_secrets(session, rollout).await;
    }
    if result.is_ok() {
        // The next driver finds it all again, so nothing is lost if this fails.
        let _ = news::store(session, rollout).await;
    }
    match &result {
        Ok(Committed {
            effect,
            changed,
            release,
        }) => {
            tracing::info!(
                rollout,
                release = release.0,
                changed,
                "committed: {}",
                effect.title
            );
        }
        Err(error) => {
            tracing::warn!(
                rollout,
                error = error.to_string(),
                "not committed: {}",
                proposal.effect.title
            );
        }
    }
    result
}

/// The change is stored by now, and the next one tries again.
async fn drop_unused_secrets(session: &Session, rollout: &str) {
    let snapshot = session.view.snapshot();
    if let Ok(found) = snapshot.rollout(rollout)
        && let Err(error) = vault::drop_unused(&session.ports, &found.stored).await
    {
        session.remarks.add(
            rollout,
            &format!("cannot delete the secret values that no release has: {error}"),
        );
    }
}

async fn store_until_landed(
    session: &Session,
    proposal: &Proposal,
    confirmed: bool,
) -> Result<Committed, Error> {
    session.check_writable()?;
    let request = Request {
        by: session.user().await.to_owned(),
        ..proposal.request.clone()
    };
    let name = &request.rollout;
    let view = &session.view;
    let give_up = Instant::now() + KEEP_TRYING;
    let mut snapshot = view.snapshot();
    loop {
        if snapshot.is_live() && request.intent != Intent::Recover {
            snapshot = view.rule_out_lag(snapshot).await?;
            snapshot.check_not_ahead(name)?;
        }
        let Applied { next, effect } = evaluate(&snapshot, &request, session.now())?;
        let found = snapshot.find(name)?;
        let Some(next) = next else {
            return Ok(Committed {
                effect,
                changed: false,
                release: found.map_or(ReleaseNumber::FIRST, |found| found.stored.release.number),
            });
        };
        if confirmed {
            check_shown(proposal, &effect)?;
        }
        let committed = Committed {
            effect,
            changed: true,
            release: next.release.number,
        };
        if let Some(vault) = &request.vault {
            vault::store(&session.ports, vault, &next).await?;
        }
        let added = NewEvents::new(&next, found);
        let has_new_head = |later: &Snapshot| later.head(name) != snapshot.head(name);
        match session.records().store(next, found).await {
            Ok(()) => {
                view.wait_up_to(KEEP_TRYING, has_new_head).await;
                return Ok(committed);
            }
            Err(Error::Port(error)) if may_have_landed(&error) && Instant::now() < give_up => {
                view.wait_up_to(CATCH_UP, |later| later.is_live() && has_new_head(later))
                    .await;
            }
            Err(error) => return Err(error),
        }
        let ready = view.ready().await;
        // The write may have landed though its reply was lost.
        if added.is_in(&view.snapshot()) {
            return Ok(committed);
        }
        snapshot = ready?;
    }
}

fn check_shown(proposal: &Proposal, effect: &Effect) -> Result<(), Rejection> {
    let shown: HashSet<_> = proposal.effect.stores.iter().collect();
    let unseen: Vec<_> = effect
        .stores
        .iter()
        .filter(|store| !shown.contains(store))
        .collect();
    // A rollback must also catch the stores that were admitted while its dialog was open.
    if unseen.is_empty() || proposal.request.intent.rolls_the_release_back() {
        return Ok(());
    }
    Err(Rejection::NotYet(format!(
        "nothing was done, as it would now also reach {}: look again",
        text::some_of(&unseen, 6)
    )))
}
