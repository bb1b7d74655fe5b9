//! Finds out whether a write of the head landed, though its reply is lost or nobody stays to read it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::fleet::objects::Seen;
use crate::ops::{Link, Rollout, Snapshot};
use crate::rollout::Record;
use crate::rollout::history::Event;

/// An API server gives up on a request after a minute, so a write that a live view has not shown by now never landed.
const LATEST_LANDING: Duration = Duration::from_secs(90);

/// The lines that one write of the head adds to the history.
#[derive(Clone)]
pub struct News {
    pub rollout: String,
    pub record_id: String,
    /// The head that the write replaces.
    pub over: Option<Seen>,
    /// Each with its number.
    pub events: Vec<(u64, Event)>,
}

impl News {
    pub fn new(next: &Record, over: Option<&Rollout>) -> Self {
        let known = over.map_or(0, |found| found.stored.history.total);
        Self {
            rollout: next.name.clone(),
            record_id: next.id.to_string(),
            over: over.map(|found| found.head.clone()),
            events: next.history.since(known).into_iter().map(|(number, event)| (number, event.clone())).collect(),
        }
    }

    /// An event's time is as fine as the clock, so another writer's like event is not taken for this one.
    pub fn is_in(&self, snapshot: &Snapshot) -> bool {
        let (Some((number, event)), Ok(found)) = (self.events.first(), snapshot.rollout(&self.rollout)) else {
            return false;
        };
        found.stored.history.since(*number).first() == Some(&(*number, event))
    }

    /// Once the head has changed, the write has either landed or never can.
    fn is_decided_in(&self, snapshot: &Snapshot) -> bool {
        snapshot.find(&self.rollout).is_ok_and(|found| found.map(|found| &found.head) != self.over.as_ref())
    }

    /// Believes the server's reply or the watch, whichever tells first. `reply` is dropped if it tells nothing.
    pub async fn has_landed(&self, reply: oneshot::Receiver<bool>, snapshots: watch::Receiver<Arc<Snapshot>>) -> bool {
        tokio::select! {
            biased;
            Ok(landed) = reply => landed,
            landed = self.watch_for_landing(snapshots) => landed,
        }
    }

    async fn watch_for_landing(&self, mut snapshots: watch::Receiver<Arc<Snapshot>>) -> bool {
        loop {
            let was_live = snapshots.borrow().link == Link::Live;
            let is_news = |later: &Arc<Snapshot>| self.is_decided_in(later) || (later.link == Link::Live) != was_live;
            match timeout(LATEST_LANDING, snapshots.wait_for(is_news)).await {
                Ok(Ok(later)) if self.is_decided_in(&later) => return self.is_in(&later),
                Ok(Ok(_link_changed)) => {}
                Ok(Err(_session_ended)) => return false,
                Err(_) if was_live => return false,
                // A stale view proves nothing, however long it lasts.
                Err(_) => {}
            }
        }
    }
}
