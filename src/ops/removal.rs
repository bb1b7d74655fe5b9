//! Works out what a prune, an eject or a delete would remove.

use super::error::Error;
use super::snapshot::Snapshot;
use super::stack::remove::Leaving;
use crate::fleet::stack::ApiResource;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, Write, labels, text};
use crate::rollout::adoption;
use crate::rollout::engine::State;
use crate::rollout::intent::{Effect, Rejection};
use crate::rollout::record::format::Unreadable;
use crate::rollout::record::{CLAIM, format};
use crate::rollout::render::config_map;
use crate::rollout::spec::{StoreId, names};
use std::sync::Arc;

pub(super) const NAMES_SHOWN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Workloads {
    Keep,
    Delete,
}

/// What a prune or a delete would remove.
pub struct Removal {
    pub effect: Effect,
    pub(super) rollout: String,
    /// Each step is finished before the next begins.
    pub(super) steps: Vec<Vec<Write>>,
    pub(super) forget: Vec<StoreId>,
    /// Set when the whole rollout goes, and with it whatever a driver has made since this was worked out.
    pub(super) sweep: Option<Workloads>,
    /// The kinds of a stack's objects. It is empty for any other rollout.
    pub(super) kinds: Vec<Arc<ApiResource>>,
    /// The stack's objects, if they go.
    pub(super) leaving: Option<Leaving>,
}

impl Removal {
    pub fn is_empty(&self) -> bool {
        self.forget.is_empty() && self.steps.iter().all(Vec::is_empty)
    }

    pub fn prune(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let status = &snapshot.rollout(name)?.status;
        format::check_writable(&status.record)?;
        status.check_not_ahead()?;
        let is_held = |store: &str| {
            status
                .record
                .stores
                .find(store)
                .is_some_and(|entry| entry.is_held())
        };
        let forget = status.names(|store| store.state == State::Gone && !is_held(&store.name));
        let kept = status.names(|store| store.state == State::Gone && is_held(&store.name));
        if forget.is_empty() && !kept.is_empty() {
            let kept = text::some_of(&kept, NAMES_SHOWN);
            let why = format!(
                "nothing was pruned, as the stores that are gone are held until `unhold {name}`: {kept}"
            );
            return Err(Rejection::Stopped(why).into());
        }
        let found = forget.iter().filter_map(|store| {
            snapshot
                .fleet
                .deployments
                .get(&names::deployment(name, store))
        });
        let deletes = deletes(name, Kind::Deployment, found.map(|it| &it.meta));
        let kinds = status.record.stack_resources();
        let leaving = status.record.is_stack().then(|| Leaving {
            rollout: name.to_owned(),
            stores: Some(forget.clone()),
        });
        let mut effect = Effect::new(String::new(), forget.clone());
        let deleted = match &leaving {
            Some(leaving) => {
                text::count(leaving.describe(&snapshot.fleet, &mut effect).0, "object")
            }
            None => text::count(deletes.len(), "Deployment"),
        };
        check_all_is_seen(&kinds, &snapshot.fleet)?;
        effect.title = match forget.len() {
            0 => format!("No store of {name} is gone"),
            count => format!("Prune {}, deleting {deleted}", text::count(count, "store")),
        };
        effect.warn(
            &status.names(|store| {
                forget.contains(&store.name) && store.online && store.running.is_some()
            }),
            "outside the fleet but still serving, to be stopped",
        );
        effect.note(&kept, "gone but held, and so kept");
        Ok(Self {
            effect,
            rollout: name.to_owned(),
            steps: vec![deletes],
            forget,
            sweep: None,
            kinds,
            leaving,
        })
    }

    /// Needs no readable record, so that an interrupted delete can be run again and a damaged rollout removed.
    pub fn whole(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        Self::rollout(snapshot, name, Workloads::Delete)
    }

    /// Leaves every pod running, and the ConfigMaps that they mount.
    pub fn records(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let mut removal = Self::rollout(snapshot, name, Workloads::Keep)?;
        if let Ok(status) = snapshot.rollout(name).map(|found| &found.status) {
            let unfinished = status.names(|store| store.is_busy() || store.state == State::Failing);
            removal.effect.warn(
                &unfinished,
                "failing or under way, to be left so, with no rollback",
            );
        }
        Ok(removal)
    }

    /// The records of a rollout whose stores have all gone to a DaemonSet.
    pub fn after_handover(snapshot: &Snapshot, name: &str) -> Result<Self, Error> {
        let status = &snapshot.rollout(name)?.status;
        let has_own = |store: &str| {
            snapshot
                .fleet
                .deployments
                .get(&names::deployment(name, store))
                .is_some()
        };
        let left = status.names(|store| has_own(&store.name) || store.is_busy());
        if left.is_empty() {
            return Self::rollout(snapshot, name, Workloads::Keep);
        }
        let why = format!(
            "{} offline, blocked or failing, and yet to change hands: {}; run this again later",
            text::count(left.len(), "store"),
            text::some_of(&left, NAMES_SHOWN)
        );
        Err(Rejection::NotYet(why).into())
    }

    pub(super) fn rollout(
        snapshot: &Snapshot,
        name: &str,
        workloads: Workloads,
    ) -> Result<Self, Error> {
        let fleet = &snapshot.fleet;
        let head = fleet.records.get(&names::head(name));
        if let Some(head) = head {
            format::check_head(head)?;
        }
        if let Some(Err(unseen @ Unreadable::Unseen(_))) = snapshot.rollouts.get(name) {
            return Err(unseen.clone().into());
        }
        let title = match workloads {
            Workloads::Delete => format!("Delete {name}, with its history"),
            Workloads::Keep => {
                format!("Eject {name}: drop its records, and leave every pod running")
            }
        };
        let deployments = match workloads {
            Workloads::Delete => deletes(
                name,
                Kind::Deployment,
                fleet.deployments.iter().map(|it| &it.meta),
            ),
            Workloads::Keep => Vec::new(),
        };
        let mut effect = Effect::new(title, Vec::new());
        effect.warnings.extend(warn_of_adopted(snapshot, name));
        let kinds = snapshot.stack_kinds_of(name);
        let deletes_a_stack = !kinds.is_empty() && workloads == Workloads::Delete;
        let leaving = deletes_a_stack.then(|| Leaving {
            rollout: name.to_owned(),
            stores: None,
        });
        let mut stopped = deployments.len();
        if let Some(leaving) = &leaving {
            check_all_is_seen(&kinds, fleet)?;
            (_, stopped) = leaving.describe(fleet, &mut effect);
        }
        if stopped > 0 {
            let stores = text::count(stopped, "store");
            effect
                .warnings
                .push(format!("this STOPS the workload on {stores}"));
        }
        let pods = fleet.pods.iter().map(|pod| &pod.meta);
        let pull_pods = pods.filter(|meta| meta.labels.get(labels::PULL).is_some());
        // The head goes first: with it gone, no driver creates again what is deleted.
        let steps = vec![
            deletes(name, Kind::ConfigMap, head.map(|head| &head.meta)),
            deployments,
            deletes(name, Kind::Pod, pull_pods),
            deletes(
                name,
                Kind::ConfigMap,
                config_maps_to_delete(fleet, name, workloads),
            ),
            deletes(name, Kind::Lease, fleet.leases.iter().map(|it| &it.meta)),
        ];
        let removal = Self {
            effect,
            rollout: name.to_owned(),
            steps,
            forget: Vec::new(),
            sweep: Some(workloads),
            kinds,
            leaving,
        };
        if removal.is_empty() {
            // This fails if there is no such rollout.
            snapshot.rollout(name)?;
        }
        Ok(removal)
    }
}

/// What cannot be seen would be left behind in silence.
fn check_all_is_seen(kinds: &[Arc<ApiResource>], fleet: &Fleet) -> Result<(), Error> {
    match kinds.iter().find_map(|kind| fleet.stacks.denial(kind)) {
        Some(why) => Err(Unreadable::Unseen(why.to_owned()).into()),
        None => Ok(()),
    }
}

/// The ConfigMaps beside the head. One that pods mount stays while any may still need it.
fn config_maps_to_delete<'a>(fleet: &'a Fleet, name: &str, workloads: Workloads) -> Vec<&'a Meta> {
    let head = names::head(name);
    let used_by_others = adoption::config_maps_of_other_workloads(fleet);
    let is_needed = |meta: &Meta| {
        let is_mounted = meta.labels.get(labels::RECORD) == Some(config_map::ROLE);
        is_mounted && (workloads == Workloads::Keep || used_by_others.contains(&meta.name))
    };
    let all = fleet.records.iter().map(|blob| &blob.meta);
    all.filter(|meta| meta.name != head && !is_needed(meta))
        .collect()
}

fn warn_of_adopted(snapshot: &Snapshot, name: &str) -> Option<String> {
    let adoption = snapshot.rollout(name).ok()?.stored.adoption.as_ref()?;
    let object = adoption.object(&snapshot.fleet)?;
    object.annotation(CLAIM)?;
    Some(format!(
        "{} stays as rollwave has changed it, kept off the stores that it gave up",
        object.title()
    ))
}

/// Deletes those of the objects that are the rollout's.
fn deletes<'a>(
    rollout: &str,
    kind: Kind,
    objects: impl IntoIterator<Item = &'a Meta>,
) -> Vec<Write> {
    objects
        .into_iter()
        .filter(|meta| meta.labels.get(labels::ROLLOUT) == Some(rollout))
        .map(|meta| Write::delete(kind, meta))
        .collect()
}
