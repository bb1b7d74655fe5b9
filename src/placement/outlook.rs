//! What becomes of a set of replicas: how many stay Pending, what they survive, and whether they can be updated.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::placer::Placer;
use super::{Probe, Scene, resources, victim_names};
use crate::fleet::Pace;
use crate::fleet::{Needs, Node, Pod, text};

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

/// A Deployment's replicas. Its own pods are not in the scene.
#[derive(Clone, Copy)]
pub struct Replicas<'a> {
    pub scene: &'a Scene<'a>,
    pub needs: &'a Needs,
    pub count: usize,
    pub pace: Pace,
    pub zone_label: Option<&'a str>,
}

impl<'a> Replicas<'a> {
    pub(super) fn probe(&self, revision: &str) -> (Probe<'a>, Pod) {
        let probe = Probe::new(self.scene, &self.needs.clone().of_revision(revision));
        let replica = probe.replica();
        (probe, replica)
    }

    pub fn pending(&self) -> usize {
        let (probe, replica) = self.probe("new");
        Placer::new(probe, &replica, self.zone_label).place(self.count)
    }

    /// The replicas that find a node, as they would most likely stand there.
    pub fn bound(&self) -> Vec<Pod> {
        let (probe, replica) = self.probe("new");
        let mut placer = Placer::new(probe, &replica, self.zone_label);
        placer.place(self.count);
        placer
            .placed
            .iter()
            .map(|at| Pod {
                node: Some(placer.nodes[*at].name.clone()),
                ..replica.clone()
            })
            .collect()
    }

    /// How many stay Pending once the scheduler has preempted what it may, and its victims by node.
    pub(super) fn preempt(&self) -> (usize, BTreeMap<String, Vec<String>>) {
        let (probe, replica) = self.probe("new");
        let mut placer = Placer::new(probe, &replica, self.zone_label);
        let pending = placer.place(self.count);
        let (pending, victims) = placer.probe.crowd_in(&replica, pending);
        (
            pending,
            victims
                .into_iter()
                .map(|(node, pods)| (node.to_owned(), victim_names(&pods)))
                .collect(),
        )
    }

    /// Whether an update from these pods to the new template would get stuck.
    pub fn deadlock_from(&self, old: Vec<(&Pod, &Node)>) -> bool {
        let (probe, replica) = self.probe("next");
        Placer::new(probe, &replica, self.zone_label).deadlocks(old, self.count, self.pace)
    }

    /// Also returns how many replicas would stay Pending.
    pub(super) fn outlook(&self, (probe, replica): (Probe<'a>, Pod)) -> (Outlook, usize) {
        let mut placer = Placer::new(probe, &replica, self.zone_label);
        let room = |node: &&Node| {
            resources::room(
                &placer.probe.needs,
                node,
                &placer.probe.residents(node, &[]),
            )
        };
        let room: Vec<i64> = placer.nodes.iter().map(room).collect();
        let pending = placer.place(self.count);

        let mut zones: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        placer.nodes.iter().zip(0..).for_each(|(node, at)| {
            zones
                .entry(node.zone(self.zone_label))
                .or_default()
                .push(at)
        });
        zones.retain(|_, nodes| placer.stranded_by(nodes) > 0);

        // The worst nodes to lose are the roomiest, or those with replicas, or a zone that cannot be spared.
        let [mut roomiest, mut hosts] = [(); 2].map(|()| (0..room.len()).collect::<Vec<_>>());
        roomiest.sort_by_key(|at| Reverse((room[*at], placer.hosts(*at))));
        hosts.sort_by_key(|at| Reverse((placer.hosts(*at), room[*at])));
        let mut spare_nodes = if pending > 0 { 0 } else { room.len() };
        for worst in zones.values().chain([&roomiest, &hosts]) {
            let most = spare_nodes.min(worst.len());
            if placer.stranded_by(&worst[..most]) > 0 {
                let losses: Vec<usize> = (1..most).collect();
                spare_nodes =
                    losses.partition_point(|lost| placer.stranded_by(&worst[..*lost]) == 0);
            }
        }
        let deadlocks = self.deadlock_from(
            placer
                .placed
                .iter()
                .map(|at| (&replica, placer.nodes[*at]))
                .collect(),
        );
        let fatal_zones = zones.into_keys().map(str::to_owned).collect();
        (
            Outlook {
                replicas: self.count,
                spare_nodes,
                fatal_zones,
                deadlocks,
            },
            pending,
        )
    }
}

impl Outlook {
    /// Each line, and whether it is a warning.
    pub fn lines(&self, pending: usize) -> Vec<(bool, String)> {
        let all = text::count(self.replicas, "replica");
        let mut lines = vec![match pending {
            0 => (false, format!("{all}: none would stay Pending")),
            _ => (true, format!("{all}: {pending} would stay Pending")),
        }];
        if self.replicas > 0 && pending == 0 {
            lines.push(match self.spare_nodes {
                0 => (true, "a lost node leaves a pod Pending".to_owned()),
                spare => (
                    false,
                    format!(
                        "{} could be lost before a pod stays Pending",
                        text::count(spare, "node")
                    ),
                ),
            });
            lines.push(match self.fatal_zones.as_slice() {
                [] => (false, "any one zone could be lost".to_owned()),
                zones => (
                    false,
                    format!(
                        "a pod stays Pending if this zone is lost: {}",
                        text::some_of(zones, 6)
                    ),
                ),
            });
        }
        lines.push(match self.deadlocks {
            true => (
                true,
                "the next rolling update would DEADLOCK: no new pod fits until an old one goes"
                    .to_owned(),
            ),
            false => (false, "the next rolling update would go through".to_owned()),
        });
        lines
    }
}
