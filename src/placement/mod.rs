//! Where a pod can land, by the scheduler's own filters. Nothing here does I/O or reads a clock.

pub mod affinity;
mod node_affinity;
pub mod overlap;
mod ports;
pub mod preview;
mod reason;
mod resources;
mod scene;
mod taints;

pub use node_affinity::selects;
pub use reason::Reason;
pub use scene::Scene;

use crate::fleet::{Needs, Node, Pod};

/// One pod, ready to be tried against any node of a scene.
pub struct Probe<'a> {
    scene: &'a Scene<'a>,
    needs: &'a Needs,
}

impl<'a> Probe<'a> {
    pub fn new(scene: &'a Scene<'a>, needs: &'a Needs) -> Self {
        Self { scene, needs }
    }

    /// Every reason why the pod does not fit the node once the `leaving` pods are gone.
    pub fn check(&self, node: &Node, leaving: &[&Pod]) -> Vec<Reason> {
        let stays = |pod: &&Pod| !leaving.iter().any(|gone| gone.meta.uid == pod.meta.uid);
        let residents: Vec<&Pod> = self.scene.pods_on(node).iter().copied().filter(stays).collect();
        let mut reasons = Vec::new();
        taints::check(self.needs, node, &mut reasons);
        node_affinity::check(self.needs, node, &mut reasons);
        ports::check(self.needs, &residents, &mut reasons);
        resources::check(self.needs, node, &residents, &mut reasons);
        reasons
    }

    /// What bears on the pod's placement and could not be judged.
    pub fn unchecked(&self) -> Vec<String> {
        let spec = &self.needs.spec;
        let own_scheduler = !["", "default-scheduler"].contains(&spec.scheduler_name.as_str());
        let rules = [
            (!spec.affinity.pod_affinity.required.is_empty(), "required pod affinity"),
            (!spec.affinity.pod_anti_affinity.required.is_empty(), "required pod anti-affinity"),
            (!spec.topology_spread_constraints.is_empty(), "topology spread"),
            (spec.volumes.iter().any(|volume| volume.persistent_volume_claim.is_some()), "volume claims"),
            (!spec.resource_claims.is_empty(), "resource claims"),
            (!spec.runtime_class_name.is_empty(), "the runtime class's overhead and node selector"),
            (own_scheduler, "the rules of another scheduler"),
            (true, "other pods' anti-affinity"),
        ];
        let rules = rules.into_iter().filter(|(applies, _)| *applies).map(|(_, rule)| rule.to_owned());
        rules.chain(self.scene.blind_spot()).collect()
    }
}
