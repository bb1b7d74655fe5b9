//! The answer to "where would this pod land?", node by node.

use serde::Serialize;

use super::{Probe, Reason, Scene};
use crate::fleet::{Needs, Node, Pod, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Preview {
    /// How many of the replicas would find no node.
    pub pending: usize,
    pub unchecked: Vec<String>,
    /// In natural name order.
    pub nodes: Vec<Verdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verdict {
    pub name: String,
    pub zone: String,
    pub fits: bool,
    pub reasons: Vec<String>,
    /// The rule behind the first reason.
    #[serde(skip)]
    pub rule: Option<&'static str>,
    /// Why the old pod must stop before the new one starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

impl Verdict {
    pub fn new(node: &Node, zone_label: Option<&str>, reasons: &[Reason]) -> Self {
        Self {
            name: node.name.clone(),
            zone: node.zone(zone_label).to_owned(),
            fits: reasons.is_empty(),
            reasons: reasons.iter().map(Reason::to_string).collect(),
            rule: reasons.first().map(Reason::rule),
            gap: None,
        }
    }

    /// Puts a reason of rollwave's own before the scheduler's.
    pub fn refuse(&mut self, rule: &'static str, reason: String) {
        (self.fits, self.rule) = (false, Some(rule));
        self.reasons.insert(0, reason);
    }
}

impl Preview {
    /// For a workload that the scheduler places freely. The `leaving` pods are the ones that it replaces.
    pub fn of(scene: &Scene, needs: &Needs, replicas: usize, leaving: &[&Pod], zone_label: Option<&str>) -> Self {
        let probe = Probe::new(scene, needs);
        let mut nodes: Vec<_> =
            scene.fleet.nodes.iter().map(|node| Verdict::new(node, zone_label, &probe.check(node, leaving))).collect();
        nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
        let room = |node: &Node| room(scene, &probe, needs, node, leaving);
        let pending = scene.fleet.nodes.iter().map(room).fold(replicas, usize::saturating_sub);
        Self { pending, unchecked: probe.unchecked(), nodes }
    }

    pub fn verdict(&self, node: &str) -> Option<&Verdict> {
        self.nodes.binary_search_by(|verdict| text::natural(&verdict.name, node)).ok().map(|at| &self.nodes[at])
    }
}

/// How many of the pods a node takes.
fn room(scene: &Scene, probe: &Probe, needs: &Needs, node: &Node, leaving: &[&Pod]) -> usize {
    if !probe.check(node, leaving).is_empty() {
        return 0;
    }
    let residents =
        || scene.pods_on(node).iter().filter(|pod| !leaving.iter().any(|gone| gone.meta.uid == pod.meta.uid));
    let by_resource = needs.footprint.requests.iter().map(|(resource, needed)| {
        (node.allocatable.get(resource) - residents().map(|pod| pod.footprint.requests.get(resource)).sum::<i64>())
            / needed
    });
    let by_port = (!needs.footprint.ports.is_empty()).then_some(1);
    usize::try_from(by_resource.chain(by_port).fold(node.max_pods - residents().count() as i64, i64::min)).unwrap_or(0)
}
