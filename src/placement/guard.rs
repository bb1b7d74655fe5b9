//! The zone guard: keeps a Deployment in one zone, and moves it when that zone cannot serve.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::outlook::Replicas;
use super::place::{needs_kill_first, needs_of, replicas};
use super::placed::Placed;
pub use super::sightings::NodeHistory;
use super::{Probe, Scene, volumes};
use crate::fleet::Pace;
use crate::fleet::node::NO_ZONE;
use crate::fleet::spec::PodTerm;
use crate::fleet::{Change, Fleet, Needs, Node, PlainWorkload, labels, text};

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Its zone can serve, or it is not guarded.
    Stay,
    /// Its zone cannot serve, and has until then to recover.
    Wait(Timestamp),
    Move {
        next: Box<PlainWorkload>,
        why: String,
    },
    /// It should move and cannot.
    Stuck(String),
}

/// Kubernetes replaces a pod five minutes after its node is lost, unless it is told or has decided not to.
const EVICTION: SignedDuration = SignedDuration::from_mins(6);

/// What would keep it from ever leaving a dead zone.
pub(super) fn vet(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<(), String> {
    let fleet = scene.fleet;
    let unpinned = Placed {
        pin: None,
        ..placed.clone()
    }
    .onto(deployment, fleet);
    if unpinned.pace() == Pace::Recreate {
        return Err(
            "the Recreate strategy would wait for ever on a dead zone's pods: add --kill-first, which replaces it"
                .to_owned(),
        );
    }
    let needs = needs_of(&unpinned)?;
    // The servers of k3s are control-plane nodes with no taint, and run pods like any other.
    let is_reserved = |node: &Node| {
        node.is_control_plane() && super::taints::untolerated(&needs, node).next().is_some()
    };
    let allowed = fleet
        .nodes
        .iter()
        .filter(|node| super::selects(&needs, node) && !is_reserved(node));
    if let Some(claim) = volumes::tied(&needs, fleet, allowed) {
        return Err(format!(
            "the volume of the claim {claim} is bound to its zone, and could not follow the pods to another"
        ));
    }
    if let Some(claim) = volumes::exclusive(&needs, fleet).next() {
        return Err(format!(
            "the claim {claim} is ReadWriteOncePod, and a dead zone's pod would never give it up"
        ));
    }
    if let Some(doubt) = volumes::unchecked(&needs, fleet).first() {
        return Err(format!(
            "it may have a volume that is bound to one zone, and this could not be checked: {doubt}"
        ));
    }
    let binds_to_itself = |term: &PodTerm| {
        scene.selects(term, &needs.namespace, &needs.labels, &needs.namespace)
            && !term
                .match_label_keys
                .iter()
                .any(|key| key == labels::TEMPLATE_HASH)
    };
    if needs
        .spec
        .affinity
        .pod_affinity
        .required
        .iter()
        .any(binds_to_itself)
    {
        return Err(
            "its required affinity to itself would tie the new pods to a dead zone's: take that rule out".into()
        );
    }
    match zones(deployment, placed, fleet).as_slice() {
        [only] => Err(format!(
            "it may be in {only} alone, and so could never move: give --only-zones two or more"
        )),
        _ => Ok(()),
    }
}

/// The zone for a new pin: the present one if it will do, and else the one that holds the most replicas.
pub(super) fn choose(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<String, String> {
    let (fleet, recipe) = (scene.fleet, &placed.recipe);
    let mut zones = zones(deployment, placed, fleet);
    let hosted = |zone: &str| {
        let nodes = fleet
            .neighbours
            .iter()
            .filter(|pod| deployment.owns(pod))
            .filter_map(|pod| fleet.nodes.get(pod.node.as_ref()?));
        nodes.filter(|node| recipe.zone(node) == zone).count()
    };
    zones.sort_by_cached_key(|zone| {
        Reverse((
            placed.pin.as_ref() == Some(zone),
            recipe.prefer_zones.contains(zone),
            hosted(zone),
        ))
    });
    first_with_room(deployment, placed, scene, zones)
}

/// Where it would go from its zone.
pub(super) fn fallback(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<String, String> {
    let mut others = zones(deployment, placed, scene.fleet);
    others.retain(|zone| Some(zone) != placed.pin.as_ref());
    first_with_room(deployment, placed, scene, others)
}

/// The nodes of a Deployment's pods, leaving out those of a template that was for another zone.
fn hosts<'a>(deployment: &PlainWorkload, needs: &Needs, fleet: &'a Fleet) -> Vec<&'a Node> {
    let own = fleet
        .neighbours
        .iter()
        .filter(|pod| deployment.owns(pod) && pod.is_live());
    own.filter_map(|pod| fleet.nodes.get(pod.node.as_ref()?))
        .filter(|node| super::selects(needs, node))
        .collect()
}

/// Adds the pods that other guarded Deployments are yet to get, so that two do not move into the same room.
fn reserve(fleet: &mut Fleet, except: &PlainWorkload) {
    let guarded = fleet.plain_deployments.clone();
    for other in guarded
        .iter()
        .filter(|other| other.meta.uid != except.meta.uid && Placed::is_guarded(other))
    {
        let Ok(needs) = needs_of(other) else { continue };
        let count = other
            .replicas()
            .saturating_sub(hosts(other, &needs, fleet).len());
        let coming = Replicas {
            scene: &Scene::new(fleet),
            needs: &needs,
            count,
            pace: other.pace(),
            zone_label: None,
        };
        for (number, mut pod) in coming.bound().into_iter().enumerate() {
            pod.meta.uid = format!("{}-{number}", other.meta.uid);
            fleet.neighbours.apply(Change::Put(pod));
        }
    }
}

/// The zones that the policy allows, the preferred first.
fn zones(deployment: &PlainWorkload, placed: &Placed, fleet: &Fleet) -> Vec<String> {
    let recipe = &placed.recipe;
    let all: BTreeSet<&str> = fleet
        .nodes
        .iter()
        .map(|node| recipe.zone(node))
        .filter(|zone| *zone != NO_ZONE)
        .collect();
    let allowed = all.into_iter().map(str::to_owned);
    let mut zones: Vec<_> = allowed
        .filter(|zone| recipe.only_zones.is_empty() || recipe.only_zones.contains(zone))
        .collect();
    // Each Deployment starts elsewhere in the list, so that a dead zone's apps do not all crowd into the same one.
    let start = deployment.meta.name.bytes().map(usize::from).sum::<usize>() % zones.len().max(1);
    zones.rotate_left(start);
    zones.sort_by_key(|zone| !recipe.prefer_zones.contains(zone));
    zones
}

fn first_with_room(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
    zones: Vec<String>,
) -> Result<String, String> {
    for zone in &zones {
        let pinned = Placed {
            pin: Some(zone.clone()),
            ..placed.clone()
        }
        .onto(deployment, scene.fleet);
        if replicas(&pinned, scene, &needs_of(&pinned)?, &placed.recipe).pending() == 0 {
            return Ok(zone.clone());
        }
    }
    let wanted = text::count(
        placed.recipe.replicas.unwrap_or(deployment.replicas()),
        "replica",
    );
    let tried = if zones.is_empty() {
        "there is none to try".to_owned()
    } else {
        format!("tried {}", text::some_of(&zones, 6))
    };
    Err(format!("no zone has room for {wanted}: {tried}"))
}

/// `noticed` is when the caller first saw that the zone could not serve.
pub fn decide(
    deployment: &PlainWorkload,
    fleet: &Fleet,
    history: &NodeHistory,
    noticed: Option<Timestamp>,
    now: Timestamp,
) -> Decision {
    let Ok(Some(placed)) = Placed::read(deployment) else {
        return Decision::Stay;
    };
    let (Some(pin), Ok(needs)) = (&placed.pin, needs_of(deployment)) else {
        return Decision::Stay;
    };
    let members: Vec<&Node> = fleet
        .nodes
        .iter()
        .filter(|node| placed.recipe.zone(node) == pin)
        .collect();
    // A pod on a node that is up is the app's own affair, however it crashes.
    let hosts = hosts(deployment, &needs, fleet);
    if hosts.iter().any(|node| node.ready) || deployment.replicas() == 0 {
        return Decision::Stay;
    }
    // Room in the zone is no help if no pod is made to take it, and with most of a zone down none is evicted.
    let is_mostly_dark = 2 * members.iter().filter(|node| !node.ready).count() > members.len();
    let is_long_lost = |node: &&Node| {
        history
            .since(node)
            .is_some_and(|since| now.duration_since(since) > EVICTION)
    };
    let is_stranded = !hosts.is_empty() && (is_mostly_dark || hosts.iter().all(is_long_lost));
    let probe = Probe::new(&Scene::without(fleet, |pod| deployment.owns(pod)), &needs);
    if !is_stranded
        && members
            .iter()
            .any(|node| node.ready && probe.check(node, &[]).is_empty())
    {
        return Decision::Stay;
    }

    let patience = placed.recipe.failover_after();
    let all_dark = members
        .iter()
        .all(|node| !node.ready)
        .then(|| members.iter().filter_map(|node| history.since(node)).max());
    let since = all_dark
        .flatten()
        .or(noticed)
        .unwrap_or(now)
        .max(placed.moved.unwrap_or(Timestamp::MIN));
    // No other zone is known to be steady until it has been watched for that long.
    let due = since
        .max(history.began)
        .checked_add(patience)
        .unwrap_or(Timestamp::MAX);
    if now < due {
        return Decision::Wait(due);
    }
    if deployment.is_paused() || deployment.pace() == Pace::Recreate {
        return Decision::Stuck(format!(
            "the zone {pin} cannot serve, but a paused or Recreate Deployment cannot move"
        ));
    }
    // After an outage of the control plane zones come back one by one, and the first is no better than its own.
    let is_steady = |node: &&Node| {
        node.ready
            && history
                .since(node)
                .is_some_and(|since| now.duration_since(since) >= patience)
    };
    let mut steady = Fleet {
        nodes: fleet.nodes.iter().filter(is_steady).cloned().collect(),
        ..fleet.clone()
    };
    reserve(&mut steady, deployment);
    let scene = Scene::without(&steady, |pod| deployment.owns(pod));
    match fallback(deployment, &placed, &scene) {
        Ok(zone) => {
            let why = format!(
                "the zone {pin} has not served for {}: moved to {zone}",
                text::age(now.duration_since(since))
            );
            let mut moved = Placed {
                pin: Some(zone),
                moved: Some(now),
                ..placed.clone()
            };
            moved.recipe.kill_first |=
                needs_kill_first(deployment, &moved, &scene).unwrap_or(false);
            Decision::Move {
                next: Box::new(moved.onto(deployment, fleet)),
                why,
            }
        }
        Err(cause) => Decision::Stuck(format!("the zone {pin} cannot serve, and {cause}")),
    }
}
