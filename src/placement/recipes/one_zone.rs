//! The `--one-zone` recipe: which zone a Deployment is pinned to, and which it would move to.

use std::cmp::Reverse;

use super::deadlock::replicas_of;
use super::placed::Placed;
use crate::fleet::{Fleet, Needs, Node, Pace, PlainWorkload, labels, text};
use crate::placement::filters::pod_affinity::affinity_terms;
use crate::placement::filters::{exclusive_claims, node_affinity, taints, volumes};
use crate::placement::scene::Scene;
use crate::placement::workload::needs_of;

/// Refuses a Deployment that could never leave a dead zone.
pub fn check_can_move(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<(), String> {
    let fleet = scene.fleet;
    let unpinned = placed.with_pin(None).onto(deployment, fleet);
    if unpinned.pace() == Pace::Recreate {
        return Err(
            "the Recreate strategy would wait for ever on a dead zone's pods: add --kill-first, which replaces it"
                .to_owned(),
        );
    }
    let needs = needs_of(&unpinned)?;
    check_volumes_can_follow(&needs, fleet)?;
    if is_tied_to_old_pods(&needs, scene) {
        return Err(
            "its required affinity to itself would tie the new pods to a dead zone's: take that rule out"
                .to_owned(),
        );
    }
    if let [only] = allowed_zones(deployment, placed, fleet).as_slice() {
        return Err(format!(
            "it may be in {only} alone, and so could never move: give --only-zones two or more"
        ));
    }
    Ok(())
}

fn check_volumes_can_follow(needs: &Needs, fleet: &Fleet) -> Result<(), String> {
    for node in fleet.nodes.iter().filter(|node| may_run_on(needs, node)) {
        if let Some(claim) = volumes::out_of_reach(needs, fleet, node) {
            return Err(format!(
                "the volume of the claim {claim} is bound to its zone, and could not follow the pods to another"
            ));
        }
    }
    if let Some(claim) = exclusive_claims::names(needs, fleet).next() {
        return Err(format!(
            "the claim {claim} is ReadWriteOncePod, and a dead zone's pod would never give it up"
        ));
    }
    if let Some(doubt) = volumes::unchecked(needs, fleet).first() {
        return Err(format!(
            "it may have a volume that is bound to one zone, and this could not be checked: {doubt}"
        ));
    }
    Ok(())
}

fn may_run_on(needs: &Needs, node: &Node) -> bool {
    // The servers of k3s are control-plane nodes with no taint, and run pods like any other.
    let is_reserved = node.is_control_plane() && !taints::allow(needs, node);
    node_affinity::selects(needs, node) && !is_reserved
}

fn is_tied_to_old_pods(needs: &Needs, scene: &Scene) -> bool {
    affinity_terms(needs).iter().any(|term| {
        let mut keys = term.match_label_keys.iter();
        let is_by_revision = keys.any(|key| key == labels::TEMPLATE_HASH);
        scene.selects_itself(term, needs) && !is_by_revision
    })
}

/// The zone for a new pin: the present one if it will do, else a preferred one, else the one with the most replicas.
pub fn choose(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<String, String> {
    let recipe = &placed.recipe;
    let pods = scene.fleet.neighbours.iter();
    let zone_of_each_pod: Vec<&str> = pods
        .filter(|pod| deployment.owns(pod))
        .filter_map(|pod| scene.node_of(pod))
        .map(|node| recipe.zone(node))
        .collect();
    let mut zones = allowed_zones(deployment, placed, scene.fleet);
    zones.sort_by_cached_key(|zone| {
        let is_present = placed.pin.as_ref() == Some(zone);
        let is_preferred = recipe.prefer_zones.contains(zone);
        let replicas = zone_of_each_pod.iter().filter(|it| *it == zone).count();
        Reverse((is_present, is_preferred, replicas))
    });
    first_with_room(deployment, placed, scene, &zones)
}

/// The zone that it would move to.
pub fn fallback(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<String, String> {
    let mut others = allowed_zones(deployment, placed, scene.fleet);
    others.retain(|zone| Some(zone) != placed.pin.as_ref());
    first_with_room(deployment, placed, scene, &others)
}

/// The zones that the recipe allows, the preferred first.
fn allowed_zones(deployment: &PlainWorkload, placed: &Placed, fleet: &Fleet) -> Vec<String> {
    let recipe = &placed.recipe;
    let all = recipe.all_zones(fleet);
    let mut zones: Vec<String> = all.into_iter().map(str::to_owned).collect();
    if !recipe.only_zones.is_empty() {
        zones.retain(|zone| recipe.only_zones.contains(zone));
    }
    // Each Deployment starts elsewhere in the list, so that a dead zone's apps do not all crowd into the same one.
    let name_sum: usize = deployment.meta.name.bytes().map(usize::from).sum();
    let start = name_sum % zones.len().max(1);
    zones.rotate_left(start);
    zones.sort_by_key(|zone| !recipe.prefer_zones.contains(zone));
    zones
}

fn first_with_room(
    deployment: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
    zones: &[String],
) -> Result<String, String> {
    for zone in zones {
        let there = placed.with_pin(Some(zone.clone()));
        let pinned = there.onto(deployment, scene.fleet);
        let needs = needs_of(&pinned)?;
        if replicas_of(&pinned, scene, &needs, &placed.recipe).pending() == 0 {
            return Ok(zone.clone());
        }
    }
    let replicas = placed.recipe.replicas.unwrap_or(deployment.replicas());
    let wanted = text::count(replicas, "replica");
    let tried = if zones.is_empty() {
        "there is none to try".to_owned()
    } else {
        format!("tried {}", text::some_of(zones, 6))
    };
    Err(format!("no zone has room for {wanted}: {tried}"))
}
