//! The health of a stack's Deployment, StatefulSet or DaemonSet, from each of its pods.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use super::finding::Judgement;
use super::strays::{self, Astray};
use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::{Live, LiveState};
use crate::fleet::{Pod, labels};
use crate::rollout::health::case::Case;
use crate::rollout::health::deployment::{hold_to_deadline, is_older};
use crate::rollout::health::pod::{self, Pods};
use crate::rollout::health::verdict::{Health, Verdict};
use crate::rollout::health::{errors, exits, interruptions};
use crate::rollout::record::Observations;
use crate::rollout::spec::later;
use crate::rollout::spec::stack::Component;

/// A workload that is as its admission wants it, with its pods.
pub struct Workload<'a> {
    pub live: &'a Live,
    /// Those of its template, the ones that have ended too.
    pub current: Vec<&'a Pod>,
    /// The live ones of any other.
    pub old: Vec<&'a Pod>,
    min_ready_seconds: i64,
    /// When this admission wrote it, if it did.
    written: Option<Timestamp>,
}

pub fn pods_of<'a>(component: &Component, pods: &[&'a Pod]) -> impl Iterator<Item = &'a Pod> {
    let pods = pods.iter().copied();
    pods.filter(|pod| component.has_pod(pod))
}

/// Whether a retry replaces the pod. A pod's time is cut to a whole second.
pub fn is_retried(case: &Case, pod: &Pod) -> bool {
    let retry = case.admission.at.filter(|_| case.admission.is_in_flight());
    retry.is_some_and(|at| !pod.worked && pod.meta.created.as_second() < at.as_second())
}

impl<'a> Workload<'a> {
    pub fn new(case: &Case<'a>, component: &Component, live: &'a Live) -> Self {
        let template = live.marks.pod_label();
        let (current, mut old): (Vec<&Pod>, Vec<&Pod>) = pods_of(component, &case.observed.pods)
            .partition(|pod| pod.meta.labels.get(labels::TEMPLATE) == Some(&template));
        // Nothing will stop one whose node is down, and it serves nobody.
        let is_out_of_reach = |pod: &Pod| {
            case.observed.is_online()
                && matches!(Astray::of(case.site, pod), Some(Astray::NodeIsDown(_)))
        };
        old.retain(|pod| pod.is_live() && !is_out_of_reach(pod));
        Self {
            live,
            current,
            old,
            min_ready_seconds: component.min_ready_seconds,
            written: case.written_at(live),
        }
    }

    /// `seen` has one entry for each pod that it wants, and is brought up to date.
    pub fn judge(&self, case: &Case<'a>, seen: &mut Vec<Observations>) -> Judgement<'a> {
        if !case.observed.is_online() {
            seen.iter_mut()
                .for_each(|seen| interruptions::note_offline(seen, case.now));
            return Judgement::default();
        }
        let pods = self.match_pods(case, seen);
        let mut verdict = Verdict::arrived();
        for (pod, seen) in pods.into_iter().zip(seen) {
            verdict = verdict.and(self.judge_pod(case, pod, seen));
        }
        let is_new = |pod: &&Pod| pod.is_serving() && !is_older(pod, self.written);
        let live_pods = self.current.iter().copied().filter(|pod| pod.is_live());
        Judgement {
            verdict,
            pod: live_pods.max_by_key(|pod| (!pod.ready, exits::count(pod).crashed)),
            has_a_new_pod: self.current.iter().any(is_new),
            ..Judgement::default()
        }
    }

    /// The pod for each entry of `seen`. One that is followed already keeps its entry.
    fn match_pods(&self, case: &Case, seen: &mut Vec<Observations>) -> Vec<Option<&'a Pod>> {
        let wanted = self.live.replicas() as usize;
        seen.resize_with(wanted, Observations::default);
        let mut best = self.current.clone();
        best.retain(|pod| pod.is_live() && !is_retried(case, pod));
        best.sort_by_key(|pod| {
            let is_at_home = Astray::of(case.site, pod).is_none();
            Reverse((is_at_home, pod.ready, pod.meta.created, &pod.meta.name))
        });
        best.truncate(wanted);

        let mut matched = Vec::new();
        for seen in seen.iter() {
            let known = best
                .iter()
                .position(|pod| seen.pod == Some(Fingerprint::of(&pod.meta.uid)));
            matched.push(known.map(|position| best.remove(position)));
        }
        for free in matched.iter_mut().filter(|pod| pod.is_none()) {
            *free = best.pop();
        }
        matched
    }

    fn judge_pod(&self, case: &Case, live: Option<&Pod>, seen: &mut Observations) -> Verdict {
        if let Some((pod, astray)) = live.and_then(|pod| Some((pod, Astray::of(case.site, pod)?))) {
            return self.judge_stray(case, pod, astray, seen);
        }
        let is_news = |pod: &&&Pod| {
            !is_older(pod, self.written) || seen.pod == Some(Fingerprint::of(&pod.meta.uid))
        };
        let ended = self.current.iter().filter(|pod| pod.ended).filter(is_news);
        let pods = Pods {
            live,
            live_is_older: live.is_some_and(|pod| is_older(pod, self.written)),
            endings: ended.filter_map(|pod| errors::ending(pod)).collect(),
            refusal: match &self.live.state {
                LiveState::Workload { refusal, .. } => refusal.as_deref(),
                _ => None,
            },
            absence: if self.old.is_empty() {
                "no pod yet"
            } else {
                "an old pod has yet to stop"
            },
            ..Pods::default()
        };
        let verdict = pod::judge(case, &pods, seen);
        if let Some(up_since) = seen.up_since.filter(|_| verdict.up) {
            let available = later(up_since, SignedDuration::from_secs(self.min_ready_seconds));
            return hold_to_deadline(case, self.finish(case, verdict, available), available);
        }
        let waiting_since = *seen.waiting_since.get_or_insert(case.now);
        hold_to_deadline(case, verdict, waiting_since)
    }

    /// It is the store's fault, unless the node has gone down under a pod that this admission brought, and stays down.
    fn judge_stray(
        &self,
        case: &Case,
        pod: &Pod,
        astray: Astray,
        seen: &mut Observations,
    ) -> Verdict {
        interruptions::note_offline(seen, case.now);
        let reason = astray.reason();
        if strays::may_be_replaced(case.site, self.live.category(), pod) {
            return Verdict::of(Health::Rebooting(format!(
                "{reason}, so it is to be replaced"
            )));
        }
        let terms = case.terms();
        let may_be_to_blame = terms.is_proving
            && !is_older(pod, self.written)
            && matches!(astray, Astray::NodeIsDown(_));
        let since = seen.offline_since.unwrap_or(case.now);
        let due = later(since, terms.grace.get());
        if !may_be_to_blame {
            return Verdict::of(Health::Short(reason));
        }
        if case.now < due {
            return Verdict::of(Health::Short(reason)).until(due);
        }
        Verdict::failing(&format!("{reason} since its update"), since)
    }

    /// For a pod that is ready, and counts as available from `available` on.
    fn finish(&self, case: &Case, mut verdict: Verdict, available: Timestamp) -> Verdict {
        let holdup = if case.now < available && !case.admission.is_done() {
            verdict = verdict.until(available);
            Some("ready, but not yet for minReadySeconds")
        } else {
            (!self.old.is_empty()).then_some("an old pod is still there")
        };
        verdict.runs_target = holdup.is_none();
        if let Some(holdup) = holdup.filter(|_| !verdict.is_failing()) {
            verdict.health = Health::Starting(holdup.to_owned());
        }
        verdict
    }
}
