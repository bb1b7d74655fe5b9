//! Ending a loop of pods that a kubelet turns away, and clearing up their remains.
//!
//! A ReplicaSet replaces such a pod at once and for ever, several times a second.

use std::cmp::Reverse;

use super::deployment::{scale_to_zero, stamped};
use crate::fleet::objects::Restraint;
use crate::fleet::stack::StackWrite;
use crate::fleet::write::Kind;
use crate::fleet::{Pod, ReplicaSet, Template, Write, labels};
use crate::rollout::health::errors::{self, Ending};
use crate::rollout::health::{Delivery, Judged, Observed, StackObjects};
use crate::rollout::record::{Admission, Entry, Record};
use crate::rollout::render;

/// This many dead pods, and none that has started, make a loop.
const LOOP: usize = 3;

pub fn end_loops(record: &Record, entry: &Entry, judged: &Judged) -> Vec<Write> {
    let observed = &judged.observed;
    let mut writes = Vec::new();
    if judged.verdict.delivery == Delivery::Written && !entry.rollback_due {
        writes.extend(restrain(record, entry, judged));
    }
    // The controller keeps an old ReplicaSet until a new pod is available, however badly the old one is doing.
    for set in &observed.sets {
        let is_old = observed.current_set.is_some() && !observed.is_current(set);
        if is_old && is_stuck(set, observed) && dead_pods(set, observed).len() >= LOOP {
            writes.push(scale_to_zero(set));
        }
    }
    writes
}

/// The last few of a ReplicaSet that is stuck stay, since they are all that shows why.
pub fn delete_dead_pods(observed: &Observed) -> Vec<Write> {
    if let Some(objects) = &observed.stack {
        return delete_dead_pods_of_a_stack(observed, objects);
    }
    let mut writes = Vec::new();
    for set in &observed.sets {
        let kept = if is_stuck(set, observed) { LOOP } else { 0 };
        for pod in dead_pods(set, observed).into_iter().skip(kept) {
            writes.push(Write::delete(Kind::Pod, &pod.meta));
        }
    }
    writes
}

/// A Job's pods go with their Job.
fn delete_dead_pods_of_a_stack(observed: &Observed, objects: &StackObjects) -> Vec<Write> {
    let should_run = |pod: &Pod| {
        pod.meta
            .owner
            .as_ref()
            .is_some_and(|owner| owner.kind != "Job")
    };
    let shows_why = |dead: &&Pod| {
        let template = dead.meta.labels.get(labels::TEMPLATE);
        let is_wanted = objects
            .written()
            .any(|live| Some(live.marks.pod_label().as_str()) == template);
        let mut same = observed
            .pods
            .iter()
            .filter(|pod| pod.meta.labels.get(labels::TEMPLATE) == template);
        is_wanted && !same.any(|pod| pod.is_live() && !pod.containers.is_empty())
    };
    let mut dead = observed.pods.clone();
    dead.retain(|pod| pod.ended && !pod.meta.deleting && should_run(pod));
    dead.sort_by_key(|pod| Reverse((pod.meta.created, &pod.meta.name)));
    let (telling, spent): (Vec<&Pod>, Vec<&Pod>) = dead.into_iter().partition(shows_why);
    let leaving = telling.into_iter().skip(LOOP).chain(spent);
    leaving
        .map(|pod| StackWrite::delete_pod(pod).into())
        .collect()
}

/// Whether it wants a pod, and has none that its kubelet has begun to start.
fn is_stuck(set: &ReplicaSet, observed: &Observed) -> bool {
    set.replicas > 0
        && observed
            .live_pods_of(set)
            .all(|pod| pod.containers.is_empty())
}

/// The newest comes first.
fn dead_pods<'a>(set: &ReplicaSet, observed: &Observed<'a>) -> Vec<&'a Pod> {
    let mut dead: Vec<&Pod> = observed
        .pods_of(set)
        .filter(|pod| pod.ended && !pod.meta.deleting)
        .collect();
    dead.sort_by_key(|pod| Reverse((pod.meta.created, &pod.meta.name)));
    dead
}

/// Writes the store's template again, so that its next pod waits unscheduled. No pod of that template is running.
fn restrain(record: &Record, entry: &Entry, judged: &Judged) -> Option<Write> {
    let observed = &judged.observed;
    let stamp = observed.stamp?;
    let is_gated = matches!(observed.deployment?.restraint, Some(Restraint::Gated(_)));
    if is_gated || observed.has_a_working_pod(observed.current_set?) {
        return None;
    }
    let spec = &record.find_release(stamp.release)?.spec;
    let Admission {
        method, variant, ..
    } = entry.admission.as_ref()?;
    let site = observed.site.as_ref()?;
    let mut body = render::objects_of_variant(&record.name, spec, site, *method, variant)
        .ok()?
        .deployment;
    let restraint = match &judged.verdict.rejection {
        Some(reason) => {
            body.spec.template.add_scheduling_gate();
            Restraint::Gated(reason.clone())
        }
        None => {
            body.spec.template = waiting_out_pressure(&body.spec.template, observed)?;
            Restraint::WaitsOutPressure
        }
    };
    restraint.write(&mut body.metadata.annotations);
    Some(stamped(body, stamp.clone(), observed))
}

/// The template without its tolerations of the node's pressure, if those keep its pods being evicted. Unlike a gate,
/// this needs no driver to bring the pod back once the pressure has passed.
fn waiting_out_pressure(template: &Template, observed: &Observed) -> Option<Template> {
    let node = observed.node()?;
    let is_evicted = |pod: &&Pod| matches!(errors::ending(pod), Some(Ending::ByTheStore(_)));
    let has_evictions = dead_pods(observed.current_set?, observed)
        .iter()
        .any(is_evicted);
    if observed.deployment?.restraint.is_some() || node.pressure.is_none() || !has_evictions {
        return None;
    }
    let mut waiting = template.clone();
    waiting.wait_out_pressure(&node.taints);
    (waiting != *template).then_some(waiting)
}
