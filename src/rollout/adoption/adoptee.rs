//! Taking over a DaemonSet, or a Deployment with one pod a node: what rules it out, and how it is recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::obstacle::Obstacle;
use super::release_zero;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Pod, labels, text};
use crate::placement::placed::Placed;
use crate::rollout::engine::handover::RELABELLED;
use crate::rollout::record::{Adoption, CLAIM, Record};
use crate::rollout::spec::{Sites, Workload};

/// A workload that can be taken over.
pub struct Adoptee<'a> {
    pub object: &'a PlainWorkload,
    pub workload: Workload,
    /// Its pod on each store.
    pods: BTreeMap<&'a str, &'a Pod>,
}

impl<'a> Adoptee<'a> {
    pub fn examine(kind: Kind, name: &str, fleet: &'a Fleet) -> Result<Self, Obstacle> {
        if let Some(why) = Adoption::why_unseen(fleet) {
            return Err(Obstacle::Lasting(format!("--adopt: {why}")));
        }
        let Some(object) = fleet.workload(kind, name) else {
            let why =
                format!("--adopt: the namespace has no {kind:?} {name}, or it is a rollout's own");
            return Err(Obstacle::Lasting(why));
        };
        let pods: Vec<&Pod> = fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && object.owns(pod))
            .collect();
        let objection = why_not_free(object)
            .or_else(|| why_not_one_pod_a_node(object, &pods))
            .or_else(|| why_no_way_back(object, &pods, fleet));
        if let Some(why) = objection {
            return Err(cannot_take_over(object, &why));
        }
        let (workload, _) = Workload::read(object.document())
            .map_err(|error| Obstacle::Lasting(error.to_string()))?;
        Ok(Self {
            object,
            workload,
            pods: pods
                .into_iter()
                .filter_map(|pod| Some((Sites::store_of(pod)?, pod)))
                .collect(),
        })
    }

    pub fn pod_count(&self) -> usize {
        self.pods.len()
    }

    /// Makes it release 0 of a first record, and the baseline of each store where it has a pod.
    pub fn record_in(&self, record: &mut Record) -> Result<(), Obstacle> {
        let components = release_zero::components_of(self.object, &record.name)?;
        let outside: Vec<&str> = self
            .pods
            .keys()
            .copied()
            .filter(|store| !record.stores.has(store))
            .collect();
        if self.object.kind == Kind::Deployment && !outside.is_empty() {
            let why = format!(
                "it has pods outside the fleet, on {}",
                text::some_of(&outside, 6)
            );
            return Err(cannot_take_over(self.object, &why));
        }
        release_zero::put(record, components);
        record.adoption = Some(Adoption {
            name: self.object.meta.name.clone(),
            replica_set: self.replica_set(),
            revision: self.revision(),
            original: Arc::new(self.object.spec()),
            accepted: None,
            ejecting: false,
            outdated: None,
        });
        for entry in record.stores.iter_mut() {
            if entry.admission.is_none() && self.pods.contains_key(&*entry.name) {
                entry.note_adopted_pod();
            }
        }
        Ok(())
    }

    fn replica_set(&self) -> Option<String> {
        if self.object.kind != Kind::Deployment {
            return None;
        }
        let owner = self.pods.values().next()?.meta.owner.as_ref()?;
        Some(owner.name.clone())
    }

    /// A pod that an earlier rollout has relabelled does not bear the template's revision.
    fn revision(&self) -> Option<String> {
        let pod = self
            .pods
            .values()
            .find(|pod| pod.meta.labels.get(RELABELLED).is_none())?;
        pod.meta
            .labels
            .get(labels::REVISION_HASH)
            .map(str::to_owned)
    }
}

fn cannot_take_over(object: &PlainWorkload, why: &str) -> Obstacle {
    Obstacle::Lasting(format!("{} cannot be taken over: {why}", object.title()))
}

fn why_not_free(object: &PlainWorkload) -> Option<String> {
    if let Some(owner) = &object.meta.owner {
        return Some(format!("{} {} controls it", owner.kind, owner.name));
    }
    if object.annotation(CLAIM).is_some() {
        return Some("another rollout has adopted it".to_owned());
    }
    if Placed::is_guarded(object) {
        return Some("a zone guard moves it; run `rollwave place --undo` first".to_owned());
    }
    object.is_paused().then(|| "it is paused".to_owned())
}

fn why_not_one_pod_a_node(object: &PlainWorkload, pods: &[&Pod]) -> Option<String> {
    let is_a_deployment = object.kind == Kind::Deployment;
    // A DaemonSet that has been handed back has pods of several revisions, all of them up to date.
    let revisions: BTreeSet<_> = pods.iter().map(|pod| pod.revision()).collect();
    if (is_a_deployment && revisions.len() > 1) || !object.is_up_to_date() {
        return Some("an update is in progress; let it finish".to_owned());
    }
    let mut nodes = BTreeSet::new();
    for node in pods.iter().filter_map(|pod| pod.node.as_deref()) {
        if !nodes.insert(node) {
            return Some(format!(
                "it has several pods on the node {node}; `rollwave place --spread one-per-node` mends that"
            ));
        }
    }
    if pods.is_empty() {
        return Some("it has no pod".to_owned());
    }
    let has_pending_pods = is_a_deployment && nodes.len() != object.replicas();
    has_pending_pods.then(|| "not all of its replicas have a node".to_owned())
}

fn why_no_way_back(object: &PlainWorkload, pods: &[&Pod], fleet: &Fleet) -> Option<String> {
    if object.keeps_no_history() {
        return Some(
            "with revisionHistoryLimit 0 it would lose its ReplicaSet, and a rollback needs that"
                .to_owned(),
        );
    }
    // With no pods left, a paused Deployment scales up the ReplicaSet that was created last, whichever it ran.
    let is_its_own = |set: &&PlainWorkload| {
        set.meta
            .owner
            .as_ref()
            .is_some_and(|owner| owner.uid == object.meta.uid)
    };
    let sets = fleet.plain_sets.iter().filter(is_its_own);
    let newest = sets.max_by_key(|set| (set.meta.created, &set.meta.name))?;
    let running = pods.first()?.meta.owner.as_ref()?;
    if running.uid == newest.meta.uid {
        return None;
    }
    Some(format!(
        "a rollback would bring back its undone revision; first run `kubectl delete replicaset {}`",
        newest.meta.name
    ))
}
