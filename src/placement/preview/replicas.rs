//! A Deployment's replicas, and what would become of them.

use super::placer::Placer;
use super::rolling_update;
use crate::fleet::{Needs, Node, Pace, Pod};
use crate::placement::probe::Probe;
use crate::placement::scene::Scene;

/// The Deployment's own pods are not in the scene.
#[derive(Clone, Copy)]
pub struct Replicas<'a> {
    pub scene: &'a Scene<'a>,
    pub needs: &'a Needs,
    pub count: usize,
    pub pace: Pace,
    pub zone_label: Option<&'a str>,
}

impl<'a> Replicas<'a> {
    pub(super) fn probe(&self) -> Probe<'a> {
        self.probe_of_revision("new")
    }

    fn probe_of_revision(&self, revision: &str) -> Probe<'a> {
        Probe::new(self.scene, &self.needs.clone().of_revision(revision))
    }

    /// How many would find no node.
    pub fn pending(&self) -> usize {
        let probe = self.probe();
        let replica = probe.replica();
        Placer::new(probe, &replica, self.zone_label).place(self.count)
    }

    /// The replicas that find a node, each on its likeliest.
    pub fn placed_pods(&self) -> Vec<Pod> {
        let probe = self.probe();
        let replica = probe.replica();
        let mut placer = Placer::new(probe, &replica, self.zone_label);
        placer.place(self.count);
        let on_node = |node: &Node| Pod {
            node: Some(node.name.as_str().into()),
            ..replica.clone()
        };
        placer.placed.iter().copied().map(on_node).collect()
    }

    /// Whether an update from these pods to the new template would get stuck.
    pub fn deadlock_from(&self, old: Vec<(&Pod, &Node)>) -> bool {
        // The old pods may be replicas that were placed as "new", and `matchLabelKeys` must tell the two apart.
        let probe = self.probe_of_revision("next");
        let replica = probe.replica();
        let placer = Placer::new(probe, &replica, self.zone_label);
        rolling_update::deadlocks(placer, old, self.count, self.pace)
    }
}
