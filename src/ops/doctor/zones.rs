//! Whether every store has a zone.

use std::collections::BTreeSet;

use super::check::Check;
use crate::fleet::node::NO_ZONE;
use crate::fleet::{labels, text};
use crate::ops::snapshot::Snapshot;

pub fn check(snapshot: &Snapshot, default: Option<&str>) -> Check {
    let own = snapshot
        .readable_rollouts()
        .find_map(|found| found.stored.settings().zone_label.as_deref());
    let label = own.or(default);
    let uses_servers = snapshot
        .readable_rollouts()
        .any(|found| found.stored.settings().control_plane);
    let stores: Vec<_> = snapshot
        .fleet
        .nodes
        .iter()
        .filter(|node| uses_servers || !node.is_control_plane())
        .collect();
    let mut unzoned: Vec<_> = stores
        .iter()
        .filter(|node| node.zone(label) == NO_ZONE)
        .map(|node| &node.name)
        .collect();
    unzoned.sort_by(|a, b| text::natural(a, b));
    let all = text::count(stores.len(), "node");
    if stores.is_empty() {
        Check::warning(
            "zones",
            "the cluster has no node that could be a store",
            "check --context, join a node, or make stores of control-plane nodes with start --control-plane",
        )
    } else if unzoned.is_empty() {
        let zones: BTreeSet<_> = stores.iter().map(|node| node.zone(label)).collect();
        Check::ok(
            "zones",
            format!("{all} in {}", text::count(zones.len(), "zone")),
        )
    } else {
        let label = label.unwrap_or(labels::ZONE);
        Check::warning(
            "zones",
            format!(
                "no zone on {} of {all}: {}",
                unzoned.len(),
                text::some_of(&unzoned, 5)
            ),
            format!(
                "kubectl label node NODE {label}=ZONE, or name another label with start --zone-label"
            ),
        )
    }
}
