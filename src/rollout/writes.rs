//! The writes that carry out a store's admission.

use jiff::Timestamp;

use super::health::{Delivery, Verdict};
use super::record::{Entry, Method, Order, Progress, Record};
use super::site::Site;
use crate::fleet::objects::REVISION;
use crate::fleet::pod::ContainerState;
use crate::fleet::write::{DeploymentBody, Kind};
use crate::fleet::{Fleet, Pod, ReplicaSet, Stamp, Write, labels};

/// What a stored admission still needs, or why its release cannot be made out for the store.
pub fn for_admission(
    record: &Record,
    entry: &Entry,
    verdict: &Verdict,
    site: &Site,
    fleet: &Fleet,
    now: Timestamp,
) -> Result<Vec<Write>, String> {
    let Some(order) = &entry.order else {
        return Ok(Vec::new());
    };
    if order.progress == Progress::Void {
        return Ok(Vec::from_iter(fence(order, site)));
    }
    let is_in_force = matches!(
        order.progress,
        Progress::Open | Progress::Done | Progress::Failed
    );
    if !is_in_force || entry.held || entry.recalled {
        return Ok(Vec::new());
    }
    match verdict.delivery {
        Delivery::Unwritten => deliver(record, order, site, fleet, now),
        Delivery::Written if order.progress == Progress::Open => {
            Ok(clear_the_way(order, verdict, site))
        }
        _ => Ok(Vec::new()),
    }
}

/// Makes sure that a write which was planned for an admission that has been called off cannot land.
fn fence(order: &Order, site: &Site) -> Option<Write> {
    let meta = &site.deployment?.meta;
    let is_fenced = meta.labels.get(labels::FENCE) == Some(&order.serial.to_string());
    (!is_fenced).then(|| Write::Fence {
        name: meta.name.clone(),
        over: meta.seen(),
        serial: order.serial,
    })
}

fn deliver(
    record: &Record,
    order: &Order,
    site: &Site,
    fleet: &Fleet,
    now: Timestamp,
) -> Result<Vec<Write>, String> {
    let Some(node) = site.node else {
        return Ok(Vec::new());
    };
    let Some(number) = order.aim.filter(|_| site.handed_back(order).is_none()) else {
        return Ok(Vec::from_iter(
            site.deployment
                .map(|own| Write::delete_unchanged(Kind::Deployment, &own.meta)),
        ));
    };
    let release = record
        .find_release(number)
        .ok_or_else(|| format!("release {number} is not in the record"))?;
    let body = release
        .render(&record.name, &record.namespace, node, order.method)
        .map_err(|unfit| unfit.to_string())?;
    let missing = missing_configs(&body, fleet);
    let must_wait = order.method == Method::KillFirst
        && site.lent.as_ref().is_some_and(|lent| !lent.is_vacated());
    if must_wait || !missing.is_empty() {
        return Ok(missing);
    }
    let stamp = Stamp {
        record: record.id.clone(),
        release: number,
        serial: order.serial,
        generation: 0,
        at: now,
    };
    Ok(vec![stamped(body, stamp, site)])
}

pub fn missing_configs(body: &DeploymentBody, fleet: &Fleet) -> Vec<Write> {
    let missing = body
        .configs
        .iter()
        .filter(|config| fleet.records.get(&config.metadata.name).is_none());
    missing
        .map(|config| Write::Config(Box::new(config.clone())))
        .collect()
}

/// The write of a store's Deployment. The stamp gets the generation that the write will give it.
pub fn stamped(mut body: DeploymentBody, mut stamp: Stamp, site: &Site) -> Write {
    // The new stamp changes an annotation, and for a Deployment that alone raises the generation by one.
    stamp.generation = site
        .deployment
        .map_or(0, |deployment| deployment.generation)
        + 1;
    stamp.write(&mut body.metadata.annotations);
    if let Some(deployment) = site.deployment {
        body.metadata.finalizers.clone_from(&deployment.finalizers);
        if let Some(revision) = deployment.revision {
            body.metadata
                .annotations
                .set(REVISION, &revision.to_string());
        }
    }
    Write::Deployment {
        body: Box::new(body),
        over: site.deployment.map(|deployment| deployment.meta.seen()),
    }
}

/// Removes what stands between a written template and its pod's being the only one.
fn clear_the_way(order: &Order, verdict: &Verdict, site: &Site) -> Vec<Write> {
    let mut writes: Vec<Write> = withdrawn(order, site)
        .into_iter()
        .map(scale_to_zero)
        .collect();
    if verdict.old_pod_is_overdue {
        writes.extend(
            site.others()
                .filter(|set| set.replicas > 0)
                .map(scale_to_zero),
        );
    }
    for pod in &site.pods {
        let is_retried =
            order.evicts.as_ref() == Some(&pod.meta.uid) && pod.is_live() && !pod.ready;
        if is_retried {
            writes.push(Write::delete(Kind::Pod, &pod.meta));
        }
        if order.recall && site.is_online() && is_stopping_in_a_pull(pod) {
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

pub fn scale_to_zero(set: &ReplicaSet) -> Write {
    Write::ScaleToZero {
        replica_set: set.meta.name.clone(),
        over: set.meta.seen(),
    }
}

/// After a recall's template is written: the ReplicaSets of the withdrawn version, which must be scaled to zero
/// by hand. The controller would leave them until the old pod is ready, and on a store that is offline that
/// starts the withdrawn version on reconnection.
pub fn withdrawn<'a>(order: &Order, site: &Site<'a>) -> Vec<&'a ReplicaSet> {
    let is_withdrawal =
        order.recall && order.method == Method::Surge && site.handed_back(order).is_none();
    let Some(current) = site.current.filter(|_| is_withdrawal) else {
        return Vec::new();
    };
    let works = |set: &ReplicaSet| site.live_pods_of(set).any(|pod| pod.worked);
    site.others()
        .filter(|set| set.replicas > 0 && (!works(set) || (works(current) && !site.is_online())))
        .collect()
}
