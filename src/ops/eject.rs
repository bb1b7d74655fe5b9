//! Handing every store to one DaemonSet, and then dropping the rollout's records.

use super::error::Error;
use super::proposal::Proposal;
use super::removal::Removal;
use super::remove::remove;
use super::session::Session;
use super::wait::Waiter;
use crate::fleet::ReleaseNumber;
use crate::port::PortError;
use crate::rollout::engine::handover;
use crate::rollout::intent::Intent;
use crate::rollout::status::Awaited;

/// Works out an eject to a DaemonSet, and has the API server check that DaemonSet.
pub async fn propose(
    session: &Session,
    name: &str,
    daemon_set: &str,
    reason: Option<String>,
) -> Result<Proposal, Error> {
    let snapshot = session.view.ready_with_workloads().await?;
    let intent = Intent::Eject(daemon_set.to_owned());
    let proposal = Proposal::new(&snapshot, name, intent, reason)?;
    if session.place().read_only {
        return Ok(proposal);
    }
    let next = proposal.next.as_ref();
    let Some(write) =
        next.and_then(|next| handover::first_write_of_an_eject(next, &snapshot.fleet))
    else {
        return Ok(proposal);
    };
    match session.ports.writer.dry_run(&write).await {
        Ok(_) | Err(PortError::Conflict(_)) => Ok(proposal),
        Err(PortError::Refused { message, .. }) => Err(Error::invalid(format!(
            "the API server refuses the DaemonSet: {message}"
        ))),
        Err(error) => Err(error.into()),
    }
}

/// Drives a committed eject until the stores have changed hands. The records go only once every store has.
pub async fn finish(
    session: &Session,
    name: &str,
    release: ReleaseNumber,
    waiter: Waiter,
) -> Result<(), Error> {
    session.view.ready().await?;
    waiter
        .follow(session, name, release, &Awaited::Rollback(None))
        .await?;
    let snapshot = session.view.ready().await?;
    let removal = Removal::after_handover(&snapshot, name)?;
    remove(session, &removal, None).await
}
