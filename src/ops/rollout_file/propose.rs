//! What a rollout file would change.

use super::read::RolloutFile;
use crate::ops::error::Error;
use crate::ops::proposal::Proposal;
use crate::ops::session::Session;
use crate::ops::stack::start::Purpose;
use crate::ops::start;
use crate::rollout::intent::{AskedBy, Rejection, Start};

/// What only the operator who applies a file can allow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permits {
    /// To supersede an unfinished release.
    pub replace: bool,
    /// To bring back what was rolled back.
    pub again: bool,
    /// To change a secret value that a workload with a claim uses.
    pub rotate: bool,
}

/// A new release, a change of policy, or nothing. The API server and Prometheus have checked it.
pub async fn propose(
    session: &Session,
    file: &RolloutFile,
    permits: Permits,
    reason: Option<String>,
) -> Result<Proposal, Error> {
    let start = start_of(session, file, permits).await?;
    let proposed = start::propose(session, &file.name, start, file.files.clone(), reason).await;
    proposed.map_err(|error| file.locate(error))
}

/// The same, as if all were permitted, and with a viewer's rights. It warns of what `apply` would refuse.
pub async fn compare(session: &Session, file: &RolloutFile) -> Result<Proposal, Error> {
    plan_as_if_permitted(session, file, Purpose::Compare).await
}

/// The same, with all that a copy of the fleet needs.
pub async fn for_a_rehearsal(session: &Session, file: &RolloutFile) -> Result<Proposal, Error> {
    plan_as_if_permitted(session, file, Purpose::Rehearse).await
}

async fn plan_as_if_permitted(
    session: &Session,
    file: &RolloutFile,
    purpose: Purpose,
) -> Result<Proposal, Error> {
    let plan = async |permits| {
        let start = start_of(session, file, permits).await?;
        let planned = start::plan(session, &file.name, start, &file.files, None, purpose).await;
        planned.map_err(|error| file.locate(error))
    };
    let mut permits = Permits {
        replace: true,
        again: false,
        rotate: true,
    };
    let refusal = match plan(permits).await {
        Err(Error::Rejected(Rejection::Stopped(refusal))) => refusal,
        planned => return planned,
    };
    permits.again = true;
    let mut proposal = plan(permits).await?;
    proposal.effect.warnings.push(refusal);
    Ok(proposal)
}

async fn start_of(session: &Session, file: &RolloutFile, permits: Permits) -> Result<Start, Error> {
    file.check_namespace(&session.place().namespace)?;
    let exists = session.view.ready().await?.find(&file.name)?.is_some();
    Ok(Start {
        asked_by: AskedBy::File {
            again: permits.again,
        },
        replace: permits.replace,
        rotate: permits.rotate,
        // The line stays in Git long after the adopted workload is gone.
        adopt: file.start.adopt.clone().filter(|_| !exists),
        ..file.start.clone()
    })
}
