//! The answer to "where would this pod land?", node by node.

use serde::Serialize;

use super::outlook::Outlook;
pub use super::outlook::Replicas;
use super::soft::{self, Likelihood};
use super::{Probe, Reason, Scene, place, victim_names};
use crate::fleet::node::{Effect, Match, Toleration};
use crate::fleet::{Fleet, Needs, Node, PlainWorkload, text};

const VICTIMS_SHOWN: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Preview {
    /// How many of the replicas would find no node.
    pub pending: usize,
    pub unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlook: Option<Outlook>,
    /// What its soft rules do not promise.
    pub soft: Vec<String>,
    /// Why the pod may preempt others that no verdict names. It is among the `unchecked` too.
    #[serde(skip)]
    pub priority_doubt: Option<String>,
    /// In natural name order.
    pub nodes: Vec<Verdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verdict {
    pub name: String,
    pub zone: String,
    pub fits: bool,
    pub reasons: Vec<String>,
    /// The pods that the scheduler would stop to put this one here, as `NAMESPACE/NAME`.
    pub preempts: Vec<String>,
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
            preempts: Vec::new(),
            likelihood: None,
            gap: None,
        }
    }

    /// Whether the scheduler could put the pod here, by preempting if need be.
    pub fn can_land(&self) -> bool {
        self.fits || !self.preempts.is_empty()
    }

    /// Puts a reason of rollwave's own before the scheduler's.
    pub fn refuse(&mut self, rule: &'static str, reason: String) {
        (self.fits, self.rule) = (false, Some(rule));
        self.reasons.insert(0, reason);
        self.preempts.clear();
    }
}

impl Preview {
    /// Where one more pod could land.
    pub fn of(scene: &Scene, needs: &Needs, zone_label: Option<&str>) -> Self {
        Self::by(&Probe::new(scene, needs), zone_label)
    }

    fn by(probe: &Probe, zone_label: Option<&str>) -> Self {
        let all = || probe.scene.fleet.nodes.iter();
        let mut nodes: Vec<_> = all()
            .map(|node| Verdict::new(node, zone_label, &probe.check(node, &[])))
            .collect();
        for (node, verdict) in all().zip(&mut nodes).filter(|(_, verdict)| !verdict.fits) {
            verdict.preempts =
                victim_names(&probe.victims_if_it_lands(node, &[]).unwrap_or_default());
        }
        let fitting: Vec<&Node> = all()
            .zip(&nodes)
            .filter(|(_, verdict)| verdict.fits)
            .map(|(node, _)| node)
            .collect();
        let scores = soft::scores(probe, &fitting);
        for (verdict, likelihood) in nodes
            .iter_mut()
            .filter(|verdict| verdict.fits)
            .zip(soft::likelihoods(&scores))
        {
            verdict.likelihood = likelihood;
        }
        nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
        Self {
            unchecked: probe.unchecked(),
            soft: soft::caveats(&probe.needs),
            nodes,
            ..Self::default()
        }
    }

    pub fn of_replicas(replicas: &Replicas) -> Self {
        let (probe, replica) = replicas.probe("new");
        let nodes = Self::by(&probe, replicas.zone_label);
        let may_preempt = probe.outranks_any_pod();
        let (outlook, pending) = replicas.outlook((probe, replica));
        let mut preview = Self {
            pending,
            outlook: Some(outlook),
            ..nodes
        };
        if pending > 0 && may_preempt {
            let (pending, mut victims) = replicas.preempt();
            preview.pending = pending;
            for verdict in &mut preview.nodes {
                let more = victims.remove(&verdict.name).unwrap_or_default();
                if !more.is_empty() {
                    verdict.preempts = more;
                }
            }
        }
        preview
    }

    /// For a pod on every node that the DaemonSet's controller would choose, with the tolerations that it adds.
    pub fn of_daemon_set(
        daemon_set: &PlainWorkload,
        fleet: &Fleet,
        zone_label: Option<&str>,
    ) -> Result<Self, String> {
        let mut needs = place::needs_of(daemon_set)?;
        let network = needs.spec.host_network.then_some("network-unavailable");
        let waits_out = [
            "disk-pressure",
            "memory-pressure",
            "pid-pressure",
            "unschedulable",
        ]
        .into_iter()
        .chain(network);
        let added = waits_out.map(|taint| (taint, Effect::NoSchedule));
        for (taint, effect) in
            added.chain(["not-ready", "unreachable"].map(|taint| (taint, Effect::NoExecute)))
        {
            let key = format!("node.kubernetes.io/{taint}");
            needs.spec.tolerations.push(Toleration {
                key,
                operator: Match::Exists,
                effect: Some(effect),
                value: String::new(),
            });
        }
        let probe = Probe::new(&Scene::without(fleet, |pod| daemon_set.owns(pod)), &needs).pinned();
        let mut preview = Self {
            unchecked: probe.unchecked(),
            ..Self::default()
        };
        for node in fleet.nodes.iter() {
            let victims = probe.victims_if_it_lands(node, &[]).unwrap_or_default();
            let reasons = probe.check(node, &victims);
            let chosen = super::selects(&needs, node)
                && super::taints::untolerated(&needs, node).next().is_none();
            preview.pending += usize::from(chosen && !reasons.is_empty());
            preview.nodes.push(Verdict {
                preempts: victim_names(&victims),
                ..Verdict::new(node, zone_label, &reasons)
            });
        }
        preview
            .nodes
            .sort_by(|a, b| text::natural(&a.name, &b.name));
        Ok(preview)
    }

    pub fn verdict(&self, node: &str) -> Option<&Verdict> {
        self.nodes
            .binary_search_by(|verdict| text::natural(&verdict.name, node))
            .ok()
            .map(|at| &self.nodes[at])
    }

    /// What it says of the replicas as a whole: each line, and whether it is a warning.
    pub fn findings(&self) -> Vec<(bool, String)> {
        let soft = self.soft.iter().map(|caveat| (true, caveat.clone()));
        let preemption = self.victims_warning(|_| true).map(|words| (true, words));
        let outlook = self
            .outlook
            .iter()
            .flat_map(|outlook| outlook.lines(self.pending));
        preemption.into_iter().chain(outlook).chain(soft).collect()
    }

    /// What to tell an operator before the pod goes to the `wanted` nodes.
    pub fn preemption_warnings(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.victims_warning(wanted)
            .into_iter()
            .chain(self.priority_doubt.clone())
            .collect()
    }

    fn victims_warning(&self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut victims = Vec::new();
        for verdict in self.nodes.iter().filter(|verdict| wanted(&verdict.name)) {
            victims.extend(
                verdict
                    .preempts
                    .iter()
                    .map(|pod| format!("{pod} on {}", verdict.name)),
            );
        }
        if victims.is_empty() {
            return None;
        }
        // A replica is free to take any node, and preempts only when none has room.
        let when = if self.outlook.is_some() {
            "once no node has room"
        } else {
            "to make room"
        };
        let rest = if victims.len() > VICTIMS_SHOWN {
            "; `preview --all` lists them"
        } else {
            ""
        };
        Some(format!(
            "{when} the scheduler would PREEMPT {}{rest}",
            text::some_of(&victims, VICTIMS_SHOWN)
        ))
    }
}
