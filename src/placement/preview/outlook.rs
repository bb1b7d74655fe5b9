//! What a set of replicas would survive, and whether it could be updated.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::placer::Placer;
use super::replicas::Replicas;
use crate::fleet::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    pub replicas: usize,
    /// How many nodes could be lost before a replica finds no other.
    pub spare_nodes: usize,
    /// The zones whose loss would leave a replica Pending.
    pub fatal_zones: Vec<String>,
    /// Whether the next rolling update would get stuck.
    pub deadlocks: bool,
}

/// By zone, the positions of its nodes in the placer.
type Zones<'a> = BTreeMap<&'a str, Vec<usize>>;

impl Outlook {
    /// The `placer` has placed the replicas, and `room` is what its nodes had before that.
    pub(super) fn of(replicas: &Replicas, placer: &Placer, room: &[i64]) -> Self {
        let fatal_zones = fatal_zones(placer, replicas.zone_label);
        let are_all_placed = placer.placed.len() == replicas.count;
        let spare_nodes = if are_all_placed {
            spare_nodes(placer, room, &fatal_zones)
        } else {
            0
        };
        let pods = placer.placed.iter().map(|node| (placer.replica, *node));
        Self {
            replicas: replicas.count,
            spare_nodes,
            fatal_zones: fatal_zones.into_keys().map(str::to_owned).collect(),
            deadlocks: replicas.deadlock_from(pods.collect()),
        }
    }

    /// Each line comes after whether it is a warning.
    pub fn lines(&self, pending: usize) -> Vec<(bool, String)> {
        let mut lines = Vec::new();
        let all = text::count(self.replicas, "replica");
        if pending == 0 {
            lines.push((false, format!("{all}: none would stay Pending")));
        } else {
            lines.push((true, format!("{all}: {pending} would stay Pending")));
        }
        if self.replicas > 0 && pending == 0 {
            lines.push((self.spare_nodes == 0, self.describe_spare_nodes()));
            lines.push((false, self.describe_fatal_zones()));
        }
        let update = if self.deadlocks {
            "the next rolling update would DEADLOCK: no new pod fits until an old one goes"
        } else {
            "the next rolling update would go through"
        };
        lines.push((self.deadlocks, update.to_owned()));
        lines
    }

    fn describe_spare_nodes(&self) -> String {
        if self.spare_nodes == 0 {
            return "a lost node leaves a pod Pending".to_owned();
        }
        let spare = text::count(self.spare_nodes, "node");
        format!("{spare} could be lost before a pod stays Pending")
    }

    fn describe_fatal_zones(&self) -> String {
        if self.fatal_zones.is_empty() {
            return "any one zone could be lost".to_owned();
        }
        let zones = text::some_of(&self.fatal_zones, 6);
        format!("a pod stays Pending if this zone is lost: {zones}")
    }
}

fn fatal_zones<'a>(placer: &Placer<'a>, zone_label: Option<&str>) -> Zones<'a> {
    let mut zones = Zones::new();
    for (at, node) in placer.nodes.iter().enumerate() {
        zones.entry(node.zone(zone_label)).or_default().push(at);
    }
    zones.retain(|_, nodes| !placer.survives_loss_of(nodes));
    zones
}

/// Tries the worst orders in which to lose nodes: a fatal zone's, the roomiest first, and those with replicas first.
fn spare_nodes(placer: &Placer, room: &[i64], fatal_zones: &Zones) -> usize {
    let mut roomiest_first: Vec<usize> = (0..room.len()).collect();
    let mut hosts_first = roomiest_first.clone();
    roomiest_first.sort_by_key(|at| Reverse((room[*at], placer.has_replica(*at))));
    hosts_first.sort_by_key(|at| Reverse((placer.has_replica(*at), room[*at])));

    let mut spare = room.len();
    for order in fatal_zones.values().chain([&roomiest_first, &hosts_first]) {
        let most = spare.min(order.len());
        if !placer.survives_loss_of(&order[..most]) {
            let losses: Vec<usize> = (1..most).collect();
            spare = losses.partition_point(|lost| placer.survives_loss_of(&order[..*lost]));
        }
    }
    spare
}
