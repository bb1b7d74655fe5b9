//! Telling a missing right from an API server that is starting up.

use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::Instant;

use crate::port::{Events, PortError};

/// An API server that has just started denies everything until it has loaded its roles.
const DOUBT_A_DENIAL_FOR: Duration = Duration::from_secs(20);

/// Ends with the denial that is believed: the first if the feed was never allowed, or else one that has lasted.
pub fn until_denied(items: Events) -> Events {
    let mut was_allowed = false;
    let mut denied_since = None;
    // `None` marks the end, so that the watch is dropped without waiting for another item.
    let judged = items.flat_map(move |item| {
        let Err(denied @ PortError::Forbidden { .. }) = &item else {
            was_allowed |= item.is_ok();
            denied_since = None;
            return stream::iter(vec![Some(item)]);
        };
        let since = denied_since.get_or_insert_with(Instant::now);
        if was_allowed && since.elapsed() < DOUBT_A_DENIAL_FOR {
            let passing = PortError::Unreachable(denied.to_string());
            return stream::iter(vec![Some(Err(passing))]);
        }
        stream::iter(vec![Some(item), None])
    });
    judged.scan((), |(), item| std::future::ready(item)).boxed()
}
