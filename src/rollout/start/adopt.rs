//! Taking over a DaemonSet, or a Deployment with one pod a node: what rules it out, and how it is recorded.

use std::collections::{BTreeMap, BTreeSet};

use super::invalid;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Pod, labels, text};
use crate::placement::placed::Placed;
use crate::rollout::adoption::{self, Adoption, CLAIM};
use crate::rollout::codec::Chunked;
use crate::rollout::record::Entry;
use crate::rollout::release::{Outcome, Release};
use crate::rollout::workload::Workload;
use crate::rollout::{Effect, Record, Rejection, handover};

pub struct Adoptee<'a> {
    pub object: &'a PlainWorkload,
    pub workload: Workload,
    pods: BTreeMap<&'a str, &'a Pod>,
}

impl<'a> Adoptee<'a> {
    pub fn examine(kind: Kind, name: &str, fleet: &'a Fleet) -> Result<Self, Rejection> {
        let gaps = [
            fleet.daemon_sets.gap(),
            fleet.plain_deployments.gap(),
            fleet.plain_sets.gap(),
            fleet.plain_pods.gap(),
        ];
        if let Some(why) = gaps.into_iter().flatten().next() {
            return invalid(format!("--adopt: {why}"));
        }
        let Some(object) = fleet.workload(kind, name) else {
            return invalid(format!(
                "--adopt: the namespace has no {kind:?} {name}, or it is a rollout's own"
            ));
        };
        let refuse =
            |cause: &str| invalid(format!("{} cannot be taken over: {cause}", object.title()));
        let own: Vec<&Pod> = fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && object.owns(pod))
            .collect();
        let revisions: BTreeSet<_> = own.iter().map(|pod| pod.revision()).collect();
        let mut pods = BTreeMap::new();
        let doubled = own
            .iter()
            .find_map(|pod| pods.insert(pod.node.as_deref()?, *pod)?.node.as_ref());
        match (&object.meta.owner, doubled) {
            (Some(owner), _) => {
                return refuse(&format!("{} {} controls it", owner.kind, owner.name));
            }
            _ if object.annotation(CLAIM).is_some() => {
                return refuse("another rollout has adopted it");
            }
            _ if Placed::is_guarded(object) => {
                return refuse("a zone guard moves it; run `rollwave place --undo` first");
            }
            _ if object.is_paused() => return refuse("it is paused"),
            // A DaemonSet that has been handed back has pods of several revisions, all of them up to date.
            _ if (kind == Kind::Deployment && revisions.len() > 1) || !object.is_up_to_date() => {
                return refuse("an update is in progress; let it finish");
            }
            (_, Some(node)) => {
                return refuse(&format!(
                    "it has several pods on the node {node}; `rollwave place --spread one-per-node` mends that"
                ));
            }
            _ if own.is_empty() => return refuse("it has no pod"),
            _ if kind == Kind::Deployment && pods.len() != object.replicas() => {
                return refuse("not all of its replicas have a node");
            }
            _ if object.keeps_no_history() => {
                return refuse(
                    "with revisionHistoryLimit 0 it would lose its ReplicaSet, and a rollback needs that",
                );
            }
            _ if let Some(newer) = newer_set(object, &own, fleet) => {
                return refuse(&format!(
                    "a rollback would bring back its undone revision; first run `kubectl delete replicaset {newer}`"
                ));
            }
            _ => {}
        }
        let workload = Workload::read(object.document())
            .map_err(|error| Rejection::Invalid(error.to_string()))?
            .0;
        Ok(Self {
            object,
            workload,
            pods,
        })
    }

    /// Makes it release 0 of a first record, and the baseline of each store where it has a pod.
    pub fn record_in(&self, record: &mut Record) -> Result<(), Rejection> {
        let (workload, is_deployment) = (
            prepared(self.object, record)?,
            self.object.kind == Kind::Deployment,
        );
        let outside: Vec<&str> = self
            .pods
            .keys()
            .copied()
            .filter(|node| record.position(node).is_none())
            .collect();
        if is_deployment && !outside.is_empty() {
            return invalid(format!(
                "{} cannot be taken over: it has pods outside the fleet, on {}",
                self.object.title(),
                text::some_of(&outside, 6)
            ));
        }
        record
            .earlier
            .retain(|earlier| earlier.number != adoption::RELEASE);
        record
            .earlier
            .insert(0, release_zero(&record.release, workload));
        let any = self.pods.values().next();
        let genuine = self
            .pods
            .values()
            .find(|pod| pod.meta.labels.get(handover::RELABELLED).is_none());
        record.adoption = Some(Adoption {
            name: self.object.meta.name.clone(),
            replica_set: any
                .and_then(|pod| pod.meta.owner.as_ref())
                .filter(|_| is_deployment)
                .map(|set| set.name.clone()),
            revision: genuine
                .and_then(|pod| pod.meta.labels.get(labels::REVISION_HASH))
                .map(str::to_owned),
            original: Chunked::new(self.object.spec()),
            accepted: None,
            ejecting: false,
            outdated: None,
        });
        let is_lent =
            |entry: &&mut Entry| entry.order.is_none() && self.pods.contains_key(&*entry.name);
        record
            .stores
            .iter_mut()
            .filter(is_lent)
            .for_each(adoption::lend);
        Ok(())
    }

    /// Shows each change that the first wave makes to the user's objects. Later waves make more of the same.
    pub fn describe(&self, record: &Record, fleet: &Fleet, effect: &mut Effect) {
        let (Some(adoption), live) = (&record.adoption, self.object) else {
            return;
        };
        let lent = record.stores.iter().filter(|entry| entry.order.is_some());
        let (first, later): (Vec<_>, Vec<_>) = lent.partition(|entry| entry.wave == 1);
        let [first, later] = [first, later]
            .map(|entries| entries.iter().map(|entry| &*entry.name).collect::<Vec<_>>());
        let mut show = |before: &PlainWorkload, after: &PlainWorkload, what: &str| {
            effect.diff.push(format!("  {} {what}:", before.title()));
            effect.diff.extend(before.diff(after));
        };
        match adoption
            .placer(fleet)
            .filter(|placer| placer.kind == Kind::ReplicaSet)
        {
            Some(set) => {
                let mut paused = live.clone();
                paused.set_paused(true);
                paused.set_replicas(later.len());
                show(
                    live,
                    &paused,
                    "once wave 1 has changed hands, and its pods there are deleted",
                );
                let narrowed =
                    handover::narrow_replica_set(set, live, Some(&later[..later.len().min(2)]));
                show(
                    set,
                    &narrowed,
                    &format!(
                        "with such a term for each of the {} left",
                        text::count(later.len(), "store")
                    ),
                );
            }
            None => show(
                live,
                &handover::narrow_daemon_set(live, adoption, &first, record),
                "once wave 1 has changed hands",
            ),
        }
        let title = live.title();
        effect.notes.push(format!(
            "{title} is release 0 on {}, and is not touched before a promotion",
            text::count(self.pods.len(), "node")
        ));
        effect.warnings.extend(live.manager().map(|tool| {
            format!("{tool} manages {title}: stop it from syncing that first, as any change to it halts the rollout")
        }));
    }
}

/// With no pods left, a paused Deployment scales up the ReplicaSet that was created last, whichever it ran.
fn newer_set<'a>(deployment: &PlainWorkload, pods: &[&Pod], fleet: &'a Fleet) -> Option<&'a str> {
    let own = |set: &&PlainWorkload| {
        set.meta
            .owner
            .as_ref()
            .is_some_and(|owner| owner.uid == deployment.meta.uid)
    };
    let newest = fleet
        .plain_sets
        .iter()
        .filter(own)
        .max_by_key(|set| (set.meta.created, &set.meta.name))?;
    (pods.first()?.meta.owner.as_ref()?.uid != newest.meta.uid).then_some(&newest.meta.name)
}

fn prepared(object: &PlainWorkload, record: &Record) -> Result<Workload, Rejection> {
    let workload = Workload::read(object.document())
        .and_then(|(mut workload, _)| workload.prepare(&record.name).map(|()| workload));
    let workload =
        workload.map_err(|error| Rejection::Invalid(format!("{}: {error}", object.title())))?;
    Ok(workload.without_pressure_tolerations())
}

/// Takes an object that holds none of rollwave's changes as it now is.
pub fn adopt_afresh(
    record: &mut Record,
    live: &PlainWorkload,
    fleet: &Fleet,
) -> Result<(), Rejection> {
    let is_own = |entry: &Entry| {
        entry
            .order
            .as_ref()
            .is_some_and(|order| order.aim != Some(adoption::RELEASE))
    };
    if !record.stores.iter().any(is_own) {
        return Adoptee::examine(live.kind, &live.meta.name, fleet)?.record_in(record);
    }
    // It has been let back onto stores that have changed hands, so it is in no state to be examined.
    let workload = Chunked::new(prepared(live, record)?);
    record
        .release_mut(adoption::RELEASE)
        .into_iter()
        .for_each(|release| release.workload = workload.clone());
    record
        .adoption
        .iter_mut()
        .for_each(|adoption| adoption.original = Chunked::new(live.spec()));
    Ok(())
}

/// A completed release that stands for a plain workload, staged like `like`.
pub fn release_zero(like: &Release, workload: Workload) -> Release {
    let mut zero = Release {
        number: adoption::RELEASE,
        outcome: Outcome::Complete,
        workload: Chunked::new(workload),
        memo: Default::default(),
        at: None,
        pressure_tolerations_by_store: false,
        short_waves: Default::default(),
        accepted_digests: BTreeSet::new(),
        ..like.clone()
    };
    zero.settings.policy = Default::default();
    zero
}
