//! What `place` refuses to write. A plan is made without these checks, so that a preview can still show it.

use std::collections::BTreeMap;

use super::plan::Plan;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Node, PlainWorkload, labels};
use crate::placement::filters::node_affinity::selects;
use crate::placement::preview::Verdict;
use crate::placement::probe::Probe;
use crate::placement::workload::{needs_of, scene_without};

/// Refuses a workload that no recipe suits.
pub fn check(workload: &PlainWorkload) -> Result<(), String> {
    let title = workload.title();
    if let Some(rollout) = workload.meta.labels.get(labels::ROLLOUT) {
        return Err(format!(
            "{title} is one store of the rollout {rollout}, which pins it itself: start a release instead"
        ));
    }
    if workload.kind != Kind::Deployment {
        return Err(format!(
            "{title} runs on every node that it can: only a Deployment is placed"
        ));
    }
    if workload.is_paused() {
        return Err(format!(
            "{title} is paused, so a change would not reach its pods: resume it first"
        ));
    }
    Ok(())
}

/// Refuses a plan that makes pods for which there is no node at all.
pub fn check_lands(plan: &Plan, fleet: &Fleet) -> Result<(), String> {
    let Plan { before, after, .. } = plan;
    let makes_pods = before.template() != after.template() || after.replicas() > before.replicas();
    // A faster pace stops the old pods that an update which is stuck has left serving.
    let changes_pace = before.strategy() != after.strategy();
    let changes_pods = after.replicas() > 0 && (makes_pods || changes_pace);
    if !changes_pods || plan.preview.nodes.iter().any(Verdict::can_land) {
        return Ok(());
    }
    let needs = needs_of(after)?.of_revision("new");
    let why = why_no_node_fits(&Probe::new(&scene_without(before, fleet), &needs));
    Err(format!(
        "nothing was written, as the pods of {} would fit no node: {why}",
        before.title()
    ))
}

/// One example of each rule that is in the way, on the nodes that the pod is meant for.
fn why_no_node_fits(probe: &Probe) -> String {
    let mut nodes: Vec<&Node> = probe.scene.fleet.nodes.iter().collect();
    if nodes.iter().any(|node| selects(&probe.needs, node)) {
        nodes.retain(|node| selects(&probe.needs, node));
    }
    let mut examples = BTreeMap::new();
    for node in nodes {
        for reason in probe.check(node, &[]) {
            examples
                .entry(reason.rule())
                .or_insert_with(|| format!("on {}, {reason}", node.name));
        }
    }
    if examples.is_empty() {
        return "the cluster has none".to_owned();
    }
    Vec::from_iter(examples.into_values()).join("; ")
}
