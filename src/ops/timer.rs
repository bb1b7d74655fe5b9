//! Sleeping by the cluster's clock.

use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

/// Sleeps until `due`, or for ever if nothing is due.
pub async fn wake_at(due: Option<Timestamp>, now: Timestamp) {
    match due.and_then(|due| instant_of(due, now)) {
        Some(instant) => sleep_until(instant).await,
        None => std::future::pending().await,
    }
}

fn instant_of(due: Timestamp, now: Timestamp) -> Option<Instant> {
    let wait = due.duration_since(now).try_into().unwrap_or_default();
    Instant::now().checked_add(wait)
}
