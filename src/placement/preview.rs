//! The answer to "where would this pod land?", node by node.

use serde::Serialize;

use super::outlook::{Outlook, Replicas};
use super::soft::{self, Likelihood};
use super::{Probe, Reason, Scene, place};
use crate::fleet::node::{Effect, Match, Toleration};
use crate::fleet::{Fleet, Foreign, Needs, Node, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Preview {
    /// How many of the replicas would find no node.
    pub pending: usize,
    pub unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlook: Option<Outlook>,
    /// What its soft rules do not promise.
    pub soft: Vec<String>,
    /// In natural name order.
    pub nodes: Vec<Verdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verdict {
    pub name: String,
    pub zone: String,
    pub fits: bool,
    pub reasons: Vec<String>,
    /// How soft rules lean, where they tell the nodes that fit apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<Likelihood>,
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
            likelihood: None,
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
    /// Where one more pod could land.
    pub fn of(scene: &Scene, needs: &Needs, zone_label: Option<&str>) -> Self {
        Self::by(&Probe::new(scene, needs), zone_label)
    }

    fn by(probe: &Probe, zone_label: Option<&str>) -> Self {
        let all = || probe.scene.fleet.nodes.iter();
        let mut nodes: Vec<_> = all().map(|node| Verdict::new(node, zone_label, &probe.check(node, &[]))).collect();
        let fitting: Vec<&Node> = all().zip(&nodes).filter(|(_, verdict)| verdict.fits).map(|(node, _)| node).collect();
        let scores = soft::scores(probe, &fitting);
        for (verdict, likelihood) in nodes.iter_mut().filter(|verdict| verdict.fits).zip(soft::likelihoods(&scores)) {
            verdict.likelihood = likelihood;
        }
        nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
        Self { pending: 0, unchecked: probe.unchecked(), outlook: None, soft: soft::caveats(&probe.needs), nodes }
    }

    pub fn of_replicas(replicas: &Replicas) -> Self {
        let (probe, replica) = replicas.probe("new");
        let nodes = Self::by(&probe, replicas.zone_label);
        let (outlook, pending) = replicas.outlook((probe, replica));
        Self { pending, outlook: Some(outlook), ..nodes }
    }

    /// For a pod on every node that the DaemonSet's controller would choose, with the tolerations that it adds.
    pub fn of_daemon_set(daemon_set: &Foreign, fleet: &Fleet, zone_label: Option<&str>) -> Result<Self, String> {
        let mut needs = place::needs_of(daemon_set)?;
        let network = needs.spec.host_network.then_some("network-unavailable");
        let waits_out =
            ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].into_iter().chain(network);
        let added = waits_out.map(|taint| (taint, Effect::NoSchedule));
        for (taint, effect) in added.chain(["not-ready", "unreachable"].map(|taint| (taint, Effect::NoExecute))) {
            let key = format!("node.kubernetes.io/{taint}");
            needs.spec.tolerations.push(Toleration {
                key,
                operator: Match::Exists,
                effect: Some(effect),
                value: String::new(),
            });
        }
        let probe = Probe::new(&Scene::without(fleet, |pod| daemon_set.owns(pod)), &needs).pinned();
        let mut preview = Self { unchecked: probe.unchecked(), ..Self::default() };
        for node in fleet.nodes.iter() {
            let reasons = probe.check(node, &[]);
            let chosen = super::selects(&needs, node) && super::taints::untolerated(&needs, node).next().is_none();
            preview.pending += usize::from(chosen && !reasons.is_empty());
            preview.nodes.push(Verdict::new(node, zone_label, &reasons));
        }
        preview.nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
        Ok(preview)
    }

    pub fn verdict(&self, node: &str) -> Option<&Verdict> {
        self.nodes.binary_search_by(|verdict| text::natural(&verdict.name, node)).ok().map(|at| &self.nodes[at])
    }

    /// What it says of the replicas as a whole: each line, and whether it is a warning.
    pub fn findings(&self) -> Vec<(bool, String)> {
        let soft = self.soft.iter().map(|caveat| (true, caveat.clone()));
        self.outlook.iter().flat_map(|outlook| outlook.lines(self.pending)).chain(soft).collect()
    }
}
