//! The writes that help a stack's workloads along, where their controllers would not.

use super::steps::Walked;
use super::workload::{Workload, is_retried};
use crate::fleet::Serial;
use crate::fleet::stack::{Category, Edit, Live, StackWrite};
use crate::rollout::health::case::Case;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::health::stack_verdict::Action;
use crate::rollout::render::stack::Plan;

/// Removes what stands between the written templates and their pods' being the only ones.
pub fn clear_the_way(case: &Case, objects: &StackObjects, walked: &Walked) -> Vec<StackWrite> {
    let mut writes = Vec::new();
    for (_, workload) in &walked.workloads {
        if !case.observed.is_online() {
            writes.extend(withdraw_surge(case, objects, workload));
            continue;
        }
        let retried = workload
            .current
            .iter()
            .filter(|pod| pod.is_live() && is_retried(case, pod));
        writes.extend(retried.map(|pod| StackWrite::delete_pod(pod)));
        writes.extend(delete_broken_pod(workload));
    }
    writes
}

/// Given a good template, a StatefulSet still waits for its broken pod to become ready. A pod that was deleted before
/// the controller had seen the template would come back as it was.
fn delete_broken_pod(workload: &Workload) -> Option<StackWrite> {
    let live = workload.live;
    let is_coming_up = workload
        .current
        .iter()
        .any(|pod| pod.is_live() && !pod.ready);
    if live.category() != Category::StatefulSet || live.is_unobserved || is_coming_up {
        return None;
    }
    let broken = workload.old.iter().find(|pod| !pod.worked)?;
    Some(StackWrite::delete_pod(broken))
}

/// The controller would keep a withdrawn pod until the old one is ready, and so start it when the store returns.
fn withdraw_surge(case: &Case, objects: &StackObjects, workload: &Workload) -> Vec<StackWrite> {
    let live = workload.live;
    if !case.admission.is_rollback || live.is_unobserved {
        return Vec::new();
    }
    let is_covered = workload
        .current
        .iter()
        .any(|pod| pod.is_live() && pod.worked);
    let is_withdrawn = |set: &&Live| {
        set.marks.pod_label() != live.marks.pod_label()
            && (is_covered || !has_a_working_pod(case, set))
    };
    let withdrawn = sets_in_use(objects, live).filter(is_withdrawn);
    withdrawn
        .map(|set| StackWrite::to(set, Edit::ScaleToZero))
        .collect()
}

/// Whether an offline store's Deployment has yet to be seen by its controller, before which no surge is withdrawn.
pub fn awaits_a_controller(case: &Case, walked: &Walked) -> bool {
    let is_unseen = |live: &Live| live.category() == Category::Deployment && live.is_unobserved;
    let mut workloads = walked.workloads.iter();
    case.admission.is_rollback
        && !case.observed.is_online()
        && workloads.any(|(_, it)| is_unseen(it.live))
}

/// A ReplicaSet replaces a pod that the kubelet rejects at once and for ever, several times a second.
pub fn end_loops(objects: &StackObjects, walked: &Walked) -> Vec<Action> {
    let mut actions = Vec::new();
    for (position, workload) in &walked.workloads {
        let live = workload.live;
        if live.is_gated {
            let looping =
                sets_in_use(objects, live).filter(|set| !set.is_gated && set.marks == live.marks);
            actions
                .extend(looping.map(|set| Action::Write(StackWrite::to(set, Edit::ScaleToZero))));
            continue;
        }
        let found = walked
            .found
            .iter()
            .find(|found| found.component.describes(live));
        let rejection =
            found.and_then(|found| found.finding.judgement()?.verdict.rejection.clone());
        let works = workload
            .current
            .iter()
            .any(|pod| pod.is_live() && pod.worked);
        if let Some(reason) =
            rejection.filter(|_| live.category() == Category::Deployment && !works)
        {
            actions.push(Action::Gate {
                position: *position,
                over: live.meta.seen(),
                reason,
            });
        }
    }
    actions
}

/// Makes the copies again that somebody has deleted. Without one a pod runs on, and cannot start again.
pub fn restore_copies(case: &Case, plan: &Plan, objects: &StackObjects) -> Vec<Action> {
    let is_missing = |position: &usize| {
        let copy = plan.copy(*position);
        let mut workloads = objects
            .written()
            .filter(|live| live.category() != Category::Job);
        let is_seen = case
            .fleet
            .stacks
            .denial(&plan.component(*position).resource)
            .is_none();
        !objects.has_copy(plan, *position)
            && is_seen
            && workloads.any(|live| {
                live.copies.contains(&copy) && live.meta.namespace == plan.namespace(*position)
            })
    };
    plan.stack
        .copied()
        .filter(is_missing)
        .map(Action::CreateCopy)
        .collect()
}

/// Touches each object that a write of an admission before `serial` could still land on.
pub fn fences(objects: &StackObjects, serial: Serial, next: &[Action]) -> Vec<StackWrite> {
    let is_written_now = |live: &Live| {
        next.iter().any(|action| match action {
            Action::Apply { over, .. } => {
                over.as_ref().is_some_and(|over| over.uid == live.meta.uid)
            }
            Action::Write(write) => write
                .over
                .as_ref()
                .is_some_and(|over| over.uid == live.meta.uid),
            _ => false,
        })
    };
    let is_open = |live: &&Live| {
        let is_touched =
            live.fence == Some(serial) || live.stamp.as_ref().is_some_and(|it| it.serial == serial);
        !is_touched && !live.is_copy && live.category() != Category::Job && !is_written_now(live)
    };
    objects
        .written()
        .filter(is_open)
        .map(|live| StackWrite::to(live, Edit::Fence(serial)))
        .collect()
}

fn sets_in_use<'a>(
    objects: &StackObjects<'a>,
    deployment: &Live,
) -> impl Iterator<Item = &'a Live> {
    let is_its = |set: &&Live| {
        set.meta
            .owner
            .as_ref()
            .is_some_and(|owner| owner.uid == deployment.meta.uid)
    };
    objects
        .of(Category::ReplicaSet)
        .filter(is_its)
        .filter(|set| set.replicas() > 0)
}

fn has_a_working_pod(case: &Case, set: &Live) -> bool {
    let mut pods = case.observed.pods.iter();
    pods.any(|pod| pod.is_owned_by(&set.meta) && pod.is_live() && pod.worked)
}
