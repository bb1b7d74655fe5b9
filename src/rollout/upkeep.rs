//! What a driver puts right on a store without being asked: a loop of rejected pods, their remains, and a staged
//! ConfigMap that somebody has deleted.
//!
//! A ReplicaSet replaces a pod that the kubelet has turned away at once and for ever, several times a second.

use super::health::errors::{self, Ending};
use super::health::{Delivery, Verdict};
use super::record::{Entry, Method, Record};
use super::site::Site;
use super::writes;
use crate::fleet::objects::Restraint;
use crate::fleet::write::{DeploymentBody, Kind};
use crate::fleet::{Fleet, Pod, ReplicaSet, Stamp, Write};

/// This many dead pods, and none that has started, make a loop.
const LOOP: usize = 3;

#[derive(Default)]
pub struct Upkeep {
    pub missing_configs: Vec<Write>,
    /// These end a loop.
    pub restraints: Vec<Write>,
    /// These delete dead pods, which may be all that is left to show a failure.
    pub dead_pods: Vec<Write>,
}

impl Upkeep {
    pub fn of(
        record: &Record,
        entry: &Entry,
        verdict: &Verdict,
        site: &Site,
        fleet: &Fleet,
    ) -> Self {
        let mut upkeep = Self::default();
        if entry.order.is_none() {
            return upkeep;
        }
        // An admission's own write makes its ConfigMaps first.
        if verdict.delivery != Delivery::Unwritten {
            upkeep.missing_configs = missing_configs(record, site, fleet);
        }
        if entry.held || site.pods.iter().all(|pod| !pod.ended) {
            return upkeep;
        }
        if verdict.delivery == Delivery::Written && !entry.recalled {
            upkeep
                .restraints
                .extend(restrain(record, entry, verdict, site));
        }
        for set in &site.sets {
            upkeep.clear_up(set, site);
        }
        upkeep
    }

    pub fn is_empty(&self) -> bool {
        self.missing_configs.is_empty() && self.restraints.is_empty() && self.dead_pods.is_empty()
    }

    fn clear_up(&mut self, set: &ReplicaSet, site: &Site) {
        let dead = dead_pods(set, site);
        let has_started = site.live_pods_of(set).any(|pod| !pod.containers.is_empty());
        let is_stuck = set.replicas > 0 && !has_started;
        // The controller keeps an old ReplicaSet until a new pod is available, however badly the old one is doing.
        let is_old = site
            .current
            .is_some_and(|current| current.meta.uid != set.meta.uid);
        if is_old && is_stuck && dead.len() >= LOOP {
            self.restraints.push(writes::scale_to_zero(set));
        }
        let kept_as_evidence = if is_stuck { LOOP } else { 0 };
        self.dead_pods.extend(
            dead.iter()
                .skip(kept_as_evidence)
                .map(|pod| Write::delete(Kind::Pod, &pod.meta)),
        );
    }
}

/// The newest first.
fn dead_pods<'a>(set: &ReplicaSet, site: &Site<'a>) -> Vec<&'a Pod> {
    let mut dead: Vec<&Pod> = site
        .pods_of(set)
        .filter(|pod| pod.ended && !pod.meta.deleting)
        .collect();
    dead.sort_by_key(|pod| std::cmp::Reverse((pod.meta.created, &pod.meta.name)));
    dead
}

/// Writes the store's template again, so that its next pod waits unscheduled. No pod of that template is running.
fn restrain(record: &Record, entry: &Entry, verdict: &Verdict, site: &Site) -> Option<Write> {
    let (node, stamp, set) = (site.node?, site.stamp?, site.current?);
    let in_force = site.deployment?.restraint.as_ref();
    if matches!(in_force, Some(Restraint::Gated(_))) || site.live_pods_of(set).any(|pod| pod.worked)
    {
        return None;
    }
    let mut body = render(record, stamp, site, entry.order.as_ref()?.method)?;
    let restraint = if let Some(reason) = &verdict.rejection {
        body.spec.template.add_scheduling_gate();
        Restraint::Gated(reason.clone())
    } else {
        let is_evicted = |pod: &&Pod| matches!(errors::ending(pod), Some(Ending::ByTheStore(_)));
        if in_force.is_some()
            || node.pressure.is_none()
            || !dead_pods(set, site).iter().any(is_evicted)
        {
            return None;
        }
        // Unlike a gate, this needs no driver to bring the pod back once the pressure has passed.
        let tolerant = body.spec.template.clone();
        body.spec.template.wait_out_pressure(&node.taints);
        (body.spec.template != tolerant).then_some(Restraint::WaitsOutPressure)?
    };
    restraint.write(&mut body.metadata.annotations);
    Some(writes::stamped(body, stamp.clone(), site))
}

/// Without its ConfigMap a pod runs on, and cannot start again. The old pod of a surge needs its own.
fn missing_configs(record: &Record, site: &Site, fleet: &Fleet) -> Vec<Write> {
    let of_the_deployment = site.deployment.map(|own| (&own.configs, &own.stamp));
    let of_old_pods = site.others().map(|set| (&set.configs, &set.stamp));
    let mut writes = Vec::new();
    for (configs, stamp) in of_the_deployment.into_iter().chain(of_old_pods) {
        let lacks_one = configs
            .iter()
            .any(|config| fleet.records.get(config).is_none());
        let stamp = stamp
            .as_ref()
            .filter(|stamp| lacks_one && stamp.record == record.id);
        let Some(body) = stamp.and_then(|stamp| render(record, stamp, site, Method::Surge)) else {
            continue;
        };
        let is_named = |write: &Write| configs.iter().any(|config| config == write.target().1);
        writes.extend(
            writes::missing_configs(&body, fleet)
                .into_iter()
                .filter(is_named),
        );
    }
    writes
}

fn render(record: &Record, stamp: &Stamp, site: &Site, method: Method) -> Option<DeploymentBody> {
    record
        .find_release(stamp.release)?
        .render(&record.name, &record.namespace, site.node?, method)
        .ok()
}
