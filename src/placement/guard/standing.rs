//! How a guarded Deployment stands, as anybody can see it who is not its guard.

use jiff::{SignedDuration, Timestamp};

use super::decide::{Decision, decide};
use super::node_history::NodeHistory;
use crate::fleet::{Fleet, PlainWorkload};
use crate::placement::recipes::placed::Placed;

#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// The zone that it is kept in.
    pub zone: String,
    pub zone_can_serve: bool,
    pub failover_after: SignedDuration,
    /// When it last failed over.
    pub moved: Option<Timestamp>,
}

impl Standing {
    /// `None` for a Deployment that is not guarded.
    pub fn of(deployment: &PlainWorkload, fleet: &Fleet, now: Timestamp) -> Option<Self> {
        let placed = Placed::read(deployment).ok()??;
        let decision = decide(deployment, fleet, &NodeHistory::new(now), None, now);
        Some(Self {
            zone_can_serve: decision == Decision::Stay,
            failover_after: placed.recipe.failover_after(),
            moved: placed.moved,
            zone: placed.pin?,
        })
    }

    /// Whether its zone has failed or it has failed over, since it stood as `before`.
    pub fn is_news_after(&self, before: &Self) -> bool {
        let has_failed = before.zone_can_serve && !self.zone_can_serve;
        has_failed || self.moved > before.moved
    }
}
