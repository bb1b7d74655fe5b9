//! One visit to a rollout, for a scheduler that keeps no driver running.

use super::error::Error;
use super::recheck;
use super::session::Session;
use super::snapshot::Snapshot;
use super::visits::round::{self, Need};
use super::wait::Waiter;
use crate::rollout::status::Awaited;

/// Does all that is due for the release that `snapshot` shows, and waits for it.
pub async fn do_what_is_due(
    session: &Session,
    snapshot: &Snapshot,
    name: &str,
    waiter: Waiter,
) -> Result<(), Error> {
    let release = snapshot.rollout(name)?.stored.release.number;
    round::refresh(session, name, Need::DoAllThatIsDue).await?;
    // A stored failure of the checks would end the wait before a driver had run them again.
    recheck::if_failed(session, name).await?;
    waiter
        .follow(session, name, release, &Awaited::Everything)
        .await
}
