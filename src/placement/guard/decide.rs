//! Whether a guarded Deployment stays, waits or moves.

use jiff::{SignedDuration, Timestamp};

use super::node_history::NodeHistory;
use super::room::{hosts, reserve_for_others};
use crate::fleet::{Fleet, Needs, Node, Pace, PlainWorkload, text};
use crate::placement::probe::Probe;
use crate::placement::recipes::deadlock::needs_kill_first;
use crate::placement::recipes::one_zone;
use crate::placement::recipes::placed::Placed;
use crate::placement::workload::{needs_of, scene_without};

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Its zone can serve, or it is not guarded.
    Stay,
    /// Its zone cannot serve, and has until then to recover.
    Wait(Timestamp),
    Move {
        next: Box<PlainWorkload>,
        why: String,
    },
    /// It should move and cannot.
    Stuck(String),
}

/// Kubernetes replaces a pod five minutes after its node is lost, unless it is told or has decided not to.
const EVICTION_OVERDUE: SignedDuration = SignedDuration::from_mins(6);

/// `noticed` is when the caller first saw that the zone could not serve.
pub fn decide(
    deployment: &PlainWorkload,
    fleet: &Fleet,
    history: &NodeHistory,
    noticed: Option<Timestamp>,
    now: Timestamp,
) -> Decision {
    let Ok(Some(placed)) = Placed::read(deployment) else {
        return Decision::Stay;
    };
    let Some(zone) = &placed.pin else {
        return Decision::Stay;
    };
    let Ok(needs) = needs_of(deployment) else {
        return Decision::Stay;
    };
    let is_in_zone = |node: &&Node| placed.recipe.zone(node) == zone;
    let guarded = Guarded {
        deployment,
        placed: &placed,
        zone,
        zone_nodes: fleet.nodes.iter().filter(is_in_zone).collect(),
        fleet,
        history,
        now,
    };
    if deployment.replicas() == 0 || guarded.zone_can_serve(&needs) {
        return Decision::Stay;
    }

    let since = guarded.not_serving_since(noticed);
    // No other zone is known to be steady until it has been watched for that long.
    let counted_from = since.max(history.began);
    let due = counted_from.checked_add(placed.recipe.failover_after());
    let due = due.unwrap_or(Timestamp::MAX);
    if now < due {
        return Decision::Wait(due);
    }
    guarded.move_away(since)
}

/// A pinned Deployment, and what is known around it at one moment.
struct Guarded<'a> {
    deployment: &'a PlainWorkload,
    placed: &'a Placed,
    zone: &'a str,
    zone_nodes: Vec<&'a Node>,
    fleet: &'a Fleet,
    history: &'a NodeHistory,
    now: Timestamp,
}

impl Guarded<'_> {
    fn zone_can_serve(&self, needs: &Needs) -> bool {
        let hosts = hosts(self.deployment, needs, self.fleet);
        // A pod on a node that is up is the app's own affair, however it crashes.
        if hosts.iter().any(|node| node.ready) {
            return true;
        }
        // Room in the zone is no help if no pod is made to take it.
        if !hosts.is_empty() && !self.will_be_replaced(&hosts) {
            return false;
        }
        let probe = Probe::new(&scene_without(self.deployment, self.fleet), needs);
        let mut nodes = self.zone_nodes.iter();
        nodes.any(|node| node.ready && probe.fits(node))
    }

    /// Whether Kubernetes can still be expected to replace the pods on these lost nodes.
    fn will_be_replaced(&self, lost: &[&Node]) -> bool {
        // With most of a zone down, Kubernetes may evict nothing.
        let down = self.zone_nodes.iter().filter(|node| !node.ready).count();
        let is_mostly_down = 2 * down > self.zone_nodes.len();
        let is_overdue = lost.iter().all(|node| {
            let down_for = self.unchanged_for(node);
            down_for.is_some_and(|time| time > EVICTION_OVERDUE)
        });
        !is_mostly_down && !is_overdue
    }

    /// How long a node has been as ready as it is now.
    fn unchanged_for(&self, node: &Node) -> Option<SignedDuration> {
        let since = self.history.since(node)?;
        Some(self.now.duration_since(since))
    }

    fn not_serving_since(&self, noticed: Option<Timestamp>) -> Timestamp {
        let since = self.wholly_down_since().or(noticed).unwrap_or(self.now);
        match self.placed.moved {
            Some(moved) => since.max(moved),
            None => since,
        }
    }

    fn wholly_down_since(&self) -> Option<Timestamp> {
        if self.zone_nodes.iter().any(|node| node.ready) {
            return None;
        }
        let nodes = self.zone_nodes.iter();
        nodes.filter_map(|node| self.history.since(node)).max()
    }

    fn move_away(&self, not_serving_since: Timestamp) -> Decision {
        let Self {
            deployment, zone, ..
        } = *self;
        if deployment.is_paused() || deployment.pace() == Pace::Recreate {
            return Decision::Stuck(format!(
                "the zone {zone} cannot serve, but a paused or Recreate Deployment cannot move"
            ));
        }
        let mut steady = self.steady_fleet();
        reserve_for_others(&mut steady, deployment);
        let scene = scene_without(deployment, &steady);
        let new_zone = match one_zone::fallback(deployment, self.placed, &scene) {
            Ok(new_zone) => new_zone,
            Err(cause) => {
                return Decision::Stuck(format!("the zone {zone} cannot serve, and {cause}"));
            }
        };
        let outage = text::age(self.now.duration_since(not_serving_since));
        let why = format!("the zone {zone} has not served for {outage}: moved to {new_zone}");
        let mut moved = self.placed.with_pin(Some(new_zone));
        moved.moved = Some(self.now);
        if needs_kill_first(deployment, &moved, &scene).unwrap_or(false) {
            moved.recipe.kill_first = true;
        }
        Decision::Move {
            next: Box::new(moved.onto(deployment, self.fleet)),
            why,
        }
    }

    /// The fleet with only the nodes that have been ready for the failover time. After an outage of the control plane
    /// zones come back one by one, and the first is no better than the Deployment's own.
    fn steady_fleet(&self) -> Fleet {
        let long_enough = self.placed.recipe.failover_after();
        let steady = self.fleet.nodes.iter().filter(|node| {
            let ready_for = self.unchanged_for(node);
            node.ready && ready_for.is_some_and(|time| time >= long_enough)
        });
        Fleet {
            nodes: steady.cloned().collect(),
            ..self.fleet.clone()
        }
    }
}
