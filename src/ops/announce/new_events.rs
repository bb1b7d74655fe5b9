//! Finds out whether a write of the head landed, though its reply is lost or nobody stays to read it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::fleet::objects::Seen;
use crate::ops::snapshot::{Rollout, Snapshot};
use crate::rollout::record::{Event, History, Record};

/// An API server gives up on a request after a minute, so a write that a live view has not shown by now never landed.
const LATEST_LANDING: Duration = Duration::from_secs(90);

/// The lines that one write of the head adds to the history.
#[derive(Clone)]
pub struct NewEvents {
    pub rollout: String,
    pub record_id: String,
    /// The head that the write replaces.
    pub over: Option<Seen>,
    /// Each with its number.
    pub events: Vec<(u64, Event)>,
}

impl NewEvents {
    pub fn new(next: &Record, over: Option<&Rollout>) -> Self {
        let known = over.map_or(0, |found| found.stored.history.total);
        Self {
            rollout: next.name.clone(),
            record_id: next.id.to_string(),
            over: over.map(|found| found.head.clone()),
            events: next
                .history
                .since(known)
                .into_iter()
                .map(|(number, event)| (number, event.clone()))
                .collect(),
        }
    }

    pub fn is_in(&self, snapshot: &Snapshot) -> bool {
        snapshot
            .rollout(&self.rollout)
            .is_ok_and(|found| self.is_part_of(&found.stored.history))
    }

    /// Every event must be there: a rival write can hold what the cluster added to the history too, but not the intent's own.
    fn is_part_of(&self, history: &History) -> bool {
        let Some((first, _)) = self.events.first() else {
            return false;
        };
        let stored = history.since(*first);
        self.events
            .iter()
            .all(|(number, event)| stored.contains(&(*number, event)))
    }

    /// Once the head has changed, the write has either landed or never can.
    fn is_decided_in(&self, snapshot: &Snapshot) -> bool {
        snapshot
            .find(&self.rollout)
            .is_ok_and(|found| found.map(|found| &found.head) != self.over.as_ref())
    }

    /// Believes the server's reply or the watch, whichever tells first. `reply` is dropped if it tells nothing.
    pub async fn has_landed(
        &self,
        reply: oneshot::Receiver<bool>,
        snapshots: watch::Receiver<Arc<Snapshot>>,
    ) -> bool {
        tokio::select! {
            biased;
            Ok(landed) = reply => landed,
            landed = self.watch_for_landing(snapshots) => landed,
        }
    }

    async fn watch_for_landing(&self, mut snapshots: watch::Receiver<Arc<Snapshot>>) -> bool {
        loop {
            let was_live = snapshots.borrow().is_live();
            let is_telling =
                |later: &Arc<Snapshot>| self.is_decided_in(later) || later.is_live() != was_live;
            match timeout(LATEST_LANDING, snapshots.wait_for(is_telling)).await {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::ReleaseNumber;
    use crate::rollout::record::Action;

    #[test]
    fn a_write_has_not_landed_just_because_a_rival_stored_its_first_event() {
        let event = |action| {
            let at = jiff::Timestamp::UNIX_EPOCH;
            Event::new(at, "ann", ReleaseNumber(1), action, String::new())
        };
        let events = vec![(0, event(Action::Halt)), (1, event(Action::Rollback))];
        let added = NewEvents {
            rollout: "pos".to_owned(),
            record_id: String::new(),
            over: None,
            events,
        };
        let has_landed_in = |actions: &[Action]| {
            let mut history = History::default();
            for action in actions {
                history.push(event(action.clone()));
            }
            added.is_part_of(&history)
        };
        assert!(!has_landed_in(&[Action::Halt]));
        assert!(!has_landed_in(&[Action::Halt, Action::Repair]));
        assert!(has_landed_in(&[
            Action::Halt,
            Action::Rollback,
            Action::Repair
        ]));
    }
}
