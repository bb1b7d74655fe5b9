//! Whether the update that a recipe sets off would get stuck.

use super::placed::Placed;
use super::recipe::Recipe;
use crate::fleet::{Needs, Pace, PlainWorkload};
use crate::placement::preview::Replicas;
use crate::placement::scene::Scene;
use crate::placement::workload::{needs_of, placed_pods};

pub fn replicas_of<'a>(
    deployment: &PlainWorkload,
    scene: &'a Scene,
    needs: &'a Needs,
    recipe: &'a Recipe,
) -> Replicas<'a> {
    Replicas {
        scene,
        needs,
        count: deployment.replicas(),
        pace: deployment.pace(),
        zone_label: recipe.zone_label.as_deref(),
    }
}

/// Whether the update from the pods that run now to these replicas would get stuck.
pub fn update_deadlocks(before: &PlainWorkload, replicas: &Replicas) -> bool {
    replicas.deadlock_from(placed_pods(before, replicas.scene.fleet))
}

/// Whether a recipe that allows one pod on a node leaves no node for a surge, in this update or the next.
pub fn needs_kill_first(
    before: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<bool, String> {
    let after = placed.clone().onto(before, scene.fleet);
    let needs = needs_of(&after)?;
    let replicas = replicas_of(&after, scene, &needs, &placed.recipe);
    let surges = matches!(replicas.pace, Pace::Rolling { surge: 1.., .. });
    if !placed.recipe.is_exclusive() || !surges {
        return Ok(false);
    }
    let one_more = Replicas {
        count: replicas.count + 1,
        ..replicas
    };
    if one_more.pending() > 0 {
        return Ok(true);
    }
    Ok(before.template() != after.template() && update_deadlocks(before, &replicas))
}
