//! The preview as a whole: a verdict for each node, and the findings in words.

use serde::Serialize;

use super::outlook::Outlook;
use super::placer::Placer;
use super::replicas::Replicas;
use super::soft_rules;
use super::verdict::Verdict;
use crate::fleet::{Fleet, Needs, PlainWorkload, text};
use crate::placement::daemon_set;
use crate::placement::preemption::{Preempted, victim_names};
use crate::placement::probe::Probe;
use crate::placement::scene::Scene;
use crate::placement::workload::{needs_of, scene_without};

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

impl Preview {
    /// Where one more pod could land.
    pub fn of(scene: &Scene, needs: &Needs, zone_label: Option<&str>) -> Self {
        Self::of_probe(&Probe::new(scene, needs), zone_label)
    }

    fn of_probe(probe: &Probe, zone_label: Option<&str>) -> Self {
        let mut verdicts = Vec::with_capacity(probe.scene.fleet.nodes.len());
        let mut fitting_nodes = Vec::new();
        for node in probe.scene.fleet.nodes.iter() {
            let mut verdict = Verdict::new(node, zone_label, &probe.check(node, &[]));
            if verdict.fits {
                fitting_nodes.push(node);
            } else if let Some(victims) = probe.victims_if_it_lands(node, &[]) {
                verdict.preempts = victim_names(&victims);
            }
            verdicts.push(verdict);
        }
        let scores = soft_rules::scores(probe, &fitting_nodes);
        let fitting = verdicts.iter_mut().filter(|verdict| verdict.fits);
        for (verdict, likelihood) in fitting.zip(soft_rules::likelihoods(&scores)) {
            verdict.likelihood = likelihood;
        }
        sort_by_name(&mut verdicts);
        Self {
            unchecked: probe.unchecked(),
            soft: soft_rules::caveats(&probe.needs),
            nodes: verdicts,
            ..Self::default()
        }
    }

    pub fn of_replicas(replicas: &Replicas) -> Self {
        let probe = replicas.probe();
        let mut preview = Self::of_probe(&probe, replicas.zone_label);
        let replica = probe.replica();
        let mut placer = Placer::new(probe, &replica, replicas.zone_label);
        let room = placer.room();
        preview.pending = placer.place(replicas.count);
        preview.outlook = Some(Outlook::of(replicas, &placer, &room));
        if preview.pending > 0 && placer.probe.outranks_any_pod() {
            let preempted = placer.probe.place_by_preempting(&replica, preview.pending);
            preview.add_preemption(preempted);
        }
        preview
    }

    fn add_preemption(&mut self, mut preempted: Preempted) {
        self.pending = preempted.pending;
        for verdict in &mut self.nodes {
            if let Some(victims) = preempted.victims.remove(&verdict.name)
                && !victims.is_empty()
            {
                verdict.preempts = victims;
            }
        }
    }

    /// Where the pod would land on every node that the DaemonSet's controller would choose.
    pub fn of_daemon_set(
        workload: &PlainWorkload,
        fleet: &Fleet,
        zone_label: Option<&str>,
    ) -> Result<Self, String> {
        let mut needs = needs_of(workload)?;
        daemon_set::add_tolerations(&mut needs);
        let probe = Probe::new(&scene_without(workload, fleet), &needs).pinned();
        let mut preview = Self {
            unchecked: probe.unchecked(),
            ..Self::default()
        };
        for node in fleet.nodes.iter() {
            let victims = probe.victims_if_it_lands(node, &[]).unwrap_or_default();
            let mut verdict = Verdict::new(node, zone_label, &probe.check(node, &victims));
            verdict.preempts = victim_names(&victims);
            if !verdict.fits && probe.is_allowed_on(node) {
                preview.pending += 1;
            }
            preview.nodes.push(verdict);
        }
        sort_by_name(&mut preview.nodes);
        Ok(preview)
    }

    pub fn verdict(&self, node: &str) -> Option<&Verdict> {
        let by_name = |verdict: &Verdict| text::natural(&verdict.name, node);
        let at = self.nodes.binary_search_by(by_name).ok()?;
        Some(&self.nodes[at])
    }

    /// What it says of the replicas as a whole. Each line comes after whether it is a warning.
    pub fn findings(&self) -> Vec<(bool, String)> {
        let mut findings = Vec::new();
        if let Some(warning) = self.victims_warning(|_| true) {
            findings.push((true, warning));
        }
        if let Some(outlook) = &self.outlook {
            findings.extend(outlook.lines(self.pending));
        }
        for caveat in &self.soft {
            findings.push((true, caveat.clone()));
        }
        findings
    }

    /// What to tell an operator before the pod goes to the wanted nodes.
    pub fn preemption_warnings(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut warnings = Vec::new();
        warnings.extend(self.victims_warning(is_wanted));
        warnings.extend(self.priority_doubt.clone());
        warnings
    }

    fn victims_warning(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut victims = Vec::new();
        for verdict in self.nodes.iter().filter(|verdict| is_wanted(&verdict.name)) {
            for pod in &verdict.preempts {
                victims.push(format!("{pod} on {}", verdict.name));
            }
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

fn sort_by_name(verdicts: &mut [Verdict]) {
    verdicts.sort_by(|a, b| text::natural(&a.name, &b.name));
}
