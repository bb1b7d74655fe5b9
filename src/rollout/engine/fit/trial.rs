//! One release's pod, tried on one store.

use super::outcome::Fit;
use crate::fleet::{Needs, Node, Pod};
use crate::placement::{Probe, Reason, overlap};
use crate::rollout::health::Observed;
use crate::rollout::spec::{Method, Spec, Strategy};

pub struct Trial<'a> {
    pub spec: &'a Spec,
    pub needs: &'a Needs,
    pub probe: &'a Probe<'a>,
    pub node: &'a Node,
    pub observed: &'a Observed<'a>,
}

impl Trial<'_> {
    pub fn fit(&self) -> Fit {
        let own_pods = self.observed.pods.as_slice();
        let mut reasons = self.probe.check(self.node, own_pods);
        let mut victims = Vec::new();
        if self.spec.may_preempt && !reasons.is_empty() {
            victims = self.probe.victims(self.node, own_pods).unwrap_or_default();
            reasons = self.probe.check(self.node, &[own_pods, &victims].concat());
        }
        let mut fit = Fit {
            reasons,
            brings_images: self.brings_images(),
            rests_on_other_stores: self.probe.looks_at_other_nodes(),
            ..Fit::default()
        };
        match self.spec.settings.strategy {
            Strategy::KillFirst => fit.kill_first = Some("the strategy is kill-first".to_owned()),
            Strategy::Auto => fit.kill_first = self.why_kill_first(&fit.reasons, &victims),
            Strategy::Surge if fit.reasons.is_empty() => {
                let crowded =
                    self.why_no_room_to_surge(&[], &self.surge_victims().unwrap_or_default());
                fit.unfit = crowded.map(|why| format!("the strategy is surge, and {why}"));
            }
            Strategy::Surge => {}
        }
        fit
    }

    /// The pods that the scheduler preempts when the store is updated this way.
    pub fn victims(&self, method: Method) -> Vec<&Pod> {
        let victims = match method {
            Method::KillFirst => self.probe.victims(self.node, &self.observed.pods),
            // The scheduler does not wait for a pod that is on its way out, if it can make room at once.
            Method::Surge => self.probe.victims(self.node, &[]).or_else(|| {
                self.probe
                    .victims(self.node, &self.leaving_before_a_surge())
            }),
        };
        victims.unwrap_or_default()
    }

    fn brings_images(&self) -> bool {
        let is_there = |image: &str| {
            let working = self.observed.pods.iter().filter(|pod| pod.worked);
            working
                .flat_map(|pod| &pod.containers)
                .any(|running| *running.image == *image)
        };
        let pod = &self.needs.spec;
        let mut wanted = pod.containers.iter().chain(&pod.init_containers);
        wanted.any(|container| !is_there(&container.image))
    }

    /// `known` and `victims` are what the pod meets, and preempts, even with the old pod gone.
    fn why_kill_first(&self, known: &[Reason], victims: &[&Pod]) -> Option<String> {
        if self
            .spec
            .workload()
            .is_some_and(|workload| workload.asks_kill_first)
        {
            return Some("the manifest asks for it".to_owned());
        }
        if let Some(adopted) = &self.observed.adopted
            && adopted.is_exclusive
            && !adopted.pods.is_empty()
        {
            return Some("the adopted workload never runs two pods on a node".to_owned());
        }
        if let Some(why) = overlap::forbidden_by(self.needs) {
            return Some(why);
        }
        // A short gap is better than stopping another pod only for the sake of a surge.
        let costs_no_more =
            !victims.is_empty() && self.surge_victims().is_some_and(|surge| surge == victims);
        let preempted = if costs_no_more { victims } else { &[] };
        self.why_no_room_to_surge(known, preempted)
    }

    /// A reason beyond the `known` ones that the pod meets beside the old one, once the `preempted` pods are gone.
    fn why_no_room_to_surge(&self, known: &[Reason], preempted: &[&Pod]) -> Option<String> {
        let leaving = self.leaving_before_a_surge();
        if leaving.len() == self.observed.pods.len() {
            return None;
        }
        let reasons = self.probe.check(self.node, &[&leaving, preempted].concat());
        let reason = reasons.into_iter().find(|reason| !known.contains(reason))?;
        Some(format!("beside the old pod, {reason}"))
    }

    /// What a surge preempts, unless that is the old pod itself, which would be no surge.
    fn surge_victims(&self) -> Option<Vec<&Pod>> {
        if !self.spec.may_preempt {
            return None;
        }
        let victims = self
            .probe
            .victims(self.node, &self.leaving_before_a_surge())?;
        let takes_the_old_pod = victims.iter().any(|victim| self.observed.has_pod(victim));
        (!takes_the_old_pod).then_some(victims)
    }

    /// The controller clears failed surges away, but never the pod that it takes for the last good one.
    fn leaving_before_a_surge(&self) -> Vec<&Pod> {
        let mut pods = self.observed.pods.clone();
        let one_serves = pods.iter().any(|pod| pod.is_serving());
        pods.retain(|pod| !pod.is_live() || (one_serves && !pod.ready));
        pods
    }
}
