//! What bears on a pod's placement and could not be judged.

use super::filters::pod_affinity::{affinity_terms, anti_affinity_terms};
use super::filters::volumes;
use super::priority::Priority;
use super::probe::Probe;
use crate::fleet::spec::PodSpec;

impl Probe<'_> {
    pub fn unchecked(&self) -> Vec<String> {
        let fleet = self.scene.fleet;
        let mut doubts = not_modelled(&self.needs.spec);
        if self.has_widened_selector {
            doubts.push(
                "a namespace selector that only excludes: Kubernetes 1.34 takes it for every namespace, as shown here, \
                 but your version may not"
                    .to_owned(),
            );
        }
        if let Some(why) = fleet.neighbours.gap() {
            doubts.push(format!(
                "the room, ports and anti-affinity of other pods: {why}"
            ));
        }
        if let Some(why) = fleet.namespaces.gap()
            && self.depends_on_namespace_labels()
        {
            doubts.push(format!("namespace selectors: {why}"));
        }
        doubts.extend(self.priority_doubt());
        if let Some(why) = fleet.limit_ranges.gap() {
            doubts.push(format!("a LimitRange's default requests: {why}"));
        }
        doubts.extend(volumes::unchecked(&self.needs, fleet));
        doubts
    }

    /// Why the pod may preempt others that cannot be named.
    pub fn priority_doubt(&self) -> Option<String> {
        let class = &self.needs.spec.priority_class_name;
        let fleet = self.scene.fleet;
        match self.priority {
            Priority::Unknown => Some(match fleet.priority_classes.gap() {
                Some(why) => format!("the priority class {class} may preempt other pods: {why}"),
                None => {
                    format!("the priority class {class} does not exist, so its pods are refused")
                }
            }),
            Priority::Preempts(1..) => {
                let why = fleet.neighbours.gap()?;
                Some(format!(
                    "on a full node its priority may preempt pods that cannot be named: {why}"
                ))
            }
            Priority::Preempts(_) | Priority::NeverPreempts => None,
        }
    }

    fn depends_on_namespace_labels(&self) -> bool {
        let others = self.scene.with_anti_affinity.iter();
        affinity_terms(&self.needs)
            .iter()
            .chain(anti_affinity_terms(&self.needs))
            .chain(others.flat_map(|pod| &pod.repels))
            .filter_map(|term| term.namespace_selector.as_ref())
            .any(|selector| !selector.is_empty())
    }
}

/// What the pod asks for that no filter judges.
fn not_modelled(spec: &PodSpec) -> Vec<String> {
    let mut doubts = Vec::new();
    let scheduler = spec.scheduler_name.as_str();
    if !matches!(scheduler, "" | "default-scheduler") {
        doubts.push(format!("the rules of another scheduler, {scheduler}"));
    }
    if !spec.scheduling_gates.is_empty() {
        doubts.push("scheduling gates, which keep it Pending".to_owned());
    }
    if !spec.node_name.is_empty() {
        doubts.push("nodeName, which skips the scheduler".to_owned());
    }
    if !spec.resource_claims.is_empty() {
        doubts.push("resource claims".to_owned());
    }
    if !spec.runtime_class_name.is_empty() {
        doubts.push("the runtime class's overhead and node selector".to_owned());
    }
    doubts
}
