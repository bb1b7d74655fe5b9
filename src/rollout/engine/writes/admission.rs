//! The writes that carry out a store's admission.

use jiff::Timestamp;

use super::deployment::{scale_to_zero, stamped};
use super::stack::StackWriter;
use crate::fleet::pod::ContainerState;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Pod, Stamp, Write, labels};
use crate::rollout::health::{Action, Delivery, Judged, Observed, config_map};
use crate::rollout::record::{Admission, Entry, Progress, Record};
use crate::rollout::render;
use crate::rollout::spec::{Method, Unfit};

/// What a stored admission still needs, or why its release cannot be made out for the store.
pub fn writes(
    stored: &Record,
    record: &Record,
    entry: &Entry,
    admission: &Admission,
    judged: &Judged,
    fleet: &Fleet,
    now: Timestamp,
) -> Result<Vec<Write>, String> {
    if let Some(stack) = &judged.verdict.stack
        && let Some(writer) = StackWriter::new(stored, record, entry, &judged.observed, now)
    {
        return writes_of_a_stack(&writer, &stack.next, judged).map_err(|unfit| unfit.to_string());
    }
    match admission.progress() {
        Progress::CalledOff => return Ok(Vec::from_iter(fence(admission, &judged.observed))),
        Progress::Refused { .. } | Progress::RetryAsked => return Ok(Vec::new()),
        Progress::InFlight | Progress::Done | Progress::Failed => {}
    }
    if entry.is_held() || entry.rollback_due {
        return Ok(Vec::new());
    }
    match judged.verdict.delivery {
        Delivery::Unwritten => deliver(record, admission, &judged.observed, fleet, now),
        Delivery::Written if admission.is_in_flight() => Ok(clear_the_way(admission, judged)),
        _ => Ok(Vec::new()),
    }
}

/// A stack that has failed at one step gets no further one until a retry, even if it recovers.
fn writes_of_a_stack(
    writer: &StackWriter,
    next: &[Action],
    judged: &Judged,
) -> Result<Vec<Write>, Unfit> {
    let StackWriter {
        entry, admission, ..
    } = writer;
    if *admission.progress() == Progress::CalledOff {
        return writer.writes(next);
    }
    let is_in_reach = judged.observed.is_online() || admission.is_rollback;
    if !admission.is_in_flight() || !is_in_reach || entry.is_held() || entry.rollback_due {
        return Ok(Vec::new());
    }
    writer.deliver(next)
}

/// Makes sure that a write which was planned for an admission that has been called off cannot land.
fn fence(admission: &Admission, observed: &Observed) -> Option<Write> {
    let meta = &observed.deployment?.meta;
    if meta.labels.get(labels::FENCE) == Some(&admission.serial.to_string()) {
        return None;
    }
    Some(Write::Fence {
        name: meta.name.clone(),
        over: meta.seen(),
        serial: admission.serial,
    })
}

/// The components are written in order: the ConfigMaps, and once those are seen, the Deployment.
fn deliver(
    record: &Record,
    admission: &Admission,
    observed: &Observed,
    fleet: &Fleet,
    now: Timestamp,
) -> Result<Vec<Write>, String> {
    let Some(site) = &observed.site else {
        return Ok(Vec::new());
    };
    let number = match admission.release {
        Some(number) if observed.handed_back(admission).is_none() => number,
        _ => return Ok(withdraw(observed)),
    };
    let Some(release) = record.find_release(number) else {
        return Err(format!("release {number} is not in the record"));
    };
    let objects = render::objects_of_variant(
        &record.name,
        &release.spec,
        site,
        admission.method,
        &admission.variant,
    )
    .map_err(|unfit| unfit.to_string())?;

    let mut missing = objects.config_maps;
    missing.retain(|copy| !config_map::exists(&copy.metadata.name, fleet));
    if !missing.is_empty() {
        return Ok(missing
            .into_iter()
            .map(|copy| Write::Config(Box::new(copy)))
            .collect());
    }
    let adopted_pod_is_there = observed
        .adopted
        .as_ref()
        .is_some_and(|adopted| !adopted.has_left());
    if admission.method == Method::KillFirst && adopted_pod_is_there {
        return Ok(Vec::new());
    }
    let stamp = Stamp {
        record: record.id.clone(),
        release: number,
        serial: admission.serial,
        generation: 0,
        at: now,
    };
    Ok(vec![stamped(objects.deployment, stamp, observed)])
}

/// Takes the rollout's workload off a store. Its ConfigMaps may be shared, and go once nothing uses them.
fn withdraw(observed: &Observed) -> Vec<Write> {
    let deployment = observed.deployment;
    Vec::from_iter(deployment.map(|own| Write::delete_unchanged(Kind::Deployment, &own.meta)))
}

/// Removes what stands between a written template and its pod's being the only one.
fn clear_the_way(admission: &Admission, judged: &Judged) -> Vec<Write> {
    let observed = &judged.observed;
    let mut sets = observed.withdrawn_sets(admission);
    if judged.verdict.old_pod_is_overdue {
        sets.extend(observed.old_sets().filter(|set| set.replicas > 0));
    }
    let mut writes: Vec<Write> = sets.into_iter().map(scale_to_zero).collect();
    for pod in &observed.pods {
        // If the retry has changed the template, the old ReplicaSet would only start the old one again.
        let is_current = observed
            .current_set
            .is_some_and(|set| pod.is_owned_by(&set.meta));
        let is_retried = is_current && admission.replaces_pod.as_ref() == Some(&pod.meta.uid);
        if is_retried && pod.is_live() && !pod.ready {
            writes.push(Write::delete(Kind::Pod, &pod.meta));
        }
        if admission.is_rollback && observed.is_online() && is_stopping_in_a_pull(pod) {
            writes.push(Write::ForceDeletePod {
                name: pod.meta.name.clone(),
                over: pod.meta.seen(),
            });
        }
    }
    writes
}

/// A kubelet may not stop a pod until its pull returns, and under kill-first the way back waits for that.
fn is_stopping_in_a_pull(pod: &Pod) -> bool {
    let runs_nothing = pod
        .containers
        .iter()
        .all(|container| container.state != ContainerState::Running);
    let lacks_an_image = pod
        .containers
        .iter()
        .any(|container| !container.has_its_image());
    pod.meta.deleting && !pod.ended && runs_nothing && lacks_an_image
}
