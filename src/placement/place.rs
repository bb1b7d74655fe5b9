//! Works out what a recipe does to a Deployment. The preview, the dialog and the write all show this one plan.

use std::collections::BTreeMap;

use super::outlook::Replicas;
use super::placed::Placed;
use super::preview::{Preview, Verdict};
use super::recipe::{Recipe, Spreading};
use super::{Probe, Scene, guard};
use crate::fleet::Pace;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Needs, Node, PlainWorkload, labels, text};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Apply(Recipe),
    Undo,
}

/// What is left to do once a plan is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FollowUp {
    None,
    /// See the update through, as the scheduler may [overlook](super::tending) its pods.
    WatchUpdate,
    /// The same, for an undo that leaves kill-first in until then.
    WatchUpdateThenUndo,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub title: String,
    pub before: PlainWorkload,
    pub after: PlainWorkload,
    pub follow_up: FollowUp,
    pub restarts: usize,
    pub preview: Preview,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// How many pods it restarts or stops.
    pub fn pods_touched(&self) -> usize {
        self.restarts + self.before.replicas().saturating_sub(self.after.replicas())
    }
}

pub(super) fn needs_of(workload: &PlainWorkload) -> Result<Needs, String> {
    workload
        .template()
        .needs(&workload.meta.namespace)
        .map_err(|error| format!("{}: {error}", workload.title()))
}

pub(super) fn replicas<'a>(
    deployment: &PlainWorkload,
    scene: &'a Scene,
    needs: &'a Needs,
    recipe: &'a Recipe,
) -> Replicas<'a> {
    let (count, pace, zone_label) = (
        deployment.replicas(),
        deployment.pace(),
        recipe.zone_label.as_deref(),
    );
    Replicas {
        scene,
        needs,
        count,
        pace,
        zone_label,
    }
}

/// What rules out `place` whatever the recipe.
pub fn check(workload: &PlainWorkload) -> Result<(), String> {
    let title = workload.title();
    match workload.meta.labels.get(labels::ROLLOUT) {
        Some(rollout) => Err(format!(
            "{title} is one store of the rollout {rollout}, which pins it itself: start a release instead"
        )),
        None if workload.kind != Kind::Deployment => Err(format!(
            "{title} runs on every node that it can: only a Deployment is placed"
        )),
        None if workload.is_paused() => Err(format!(
            "{title} is paused, so a change would not reach its pods: resume it first"
        )),
        None => Ok(()),
    }
}

pub fn plan(before: &PlainWorkload, request: &Request, fleet: &Fleet) -> Result<Plan, String> {
    let name = before.title();
    let stored = Placed::read(before).map_err(|cause| format!("{name}: {cause}"))?;
    let scene = Scene::without(fleet, |pod| before.owns(pod));
    let (mut notes, mut warnings, mut follow_up) = (Vec::new(), Vec::new(), FollowUp::None);
    let (after, title, recipe) = match (request, stored) {
        (Request::Undo, None) => (
            before.clone(),
            format!("{name} has no recipe to undo"),
            Recipe::default(),
        ),
        (Request::Undo, Some(placed)) => {
            let (recipe, mut after) = (placed.recipe.clone(), placed.undo(before));
            // The old pods' own anti-affinity repels the new ones.
            if before.template() != after.template()
                && this_update_deadlocks(
                    before,
                    &replicas(&after, &scene, &needs_of(&after)?, &recipe),
                )
            {
                follow_up = FollowUp::WatchUpdateThenUndo;
                let recipe = Recipe {
                    kill_first: true,
                    ..Recipe::default()
                };
                after = Placed {
                    recipe,
                    ..Placed::default()
                }
                .onto(&after, fleet);
                notes.push(
                    "the pods are replaced kill-first, and only then is the strategy restored"
                        .to_owned(),
                );
            }
            (after, format!("Undo the placement of {name}"), recipe)
        }
        (Request::Apply(named), stored) if named.only_looks() => {
            let recipe = named.clone().over(stored.unwrap_or_default().recipe);
            (before.clone(), format!("{name} as it is"), recipe)
        }
        (Request::Apply(named), stored) => {
            let mut placed = stored.unwrap_or_default();
            placed.recipe = named.clone().over(placed.recipe);
            placed.recipe.check_zones(named, fleet)?;
            if named.failover_after.is_some() && !placed.recipe.one_zone {
                return Err("--failover-after needs --one-zone".to_owned());
            }
            if placed.recipe.one_zone && !named.to_string().is_empty() {
                guard::vet(before, &placed, &scene)?;
                let may_stay =
                    placed.pin.is_some() && !named.one_zone && named.only_zones.is_empty();
                match guard::choose(before, &placed, &scene) {
                    Ok(zone) => placed.pin = Some(zone),
                    // The preview then says how many replicas stay Pending.
                    Err(_) if may_stay => {}
                    Err(cause) => return Err(cause),
                }
                match guard::fallback(before, &placed, &scene) {
                    Ok(zone) => {
                        notes.push(format!("if its zone failed now, it would move to {zone}"))
                    }
                    Err(cause) => {
                        warnings.push(format!("it could not leave its zone now, as {cause}"))
                    }
                }
            }
            if !named.to_string().is_empty() && needs_kill_first(before, &placed, &scene)? {
                placed.recipe.kill_first = true;
                notes.push(
                    "with no spare node it also sets kill-first, or an update would deadlock"
                        .to_owned(),
                );
            }
            let (recipe, after) = (placed.recipe.clone(), placed.clone().onto(before, fleet));
            notes.extend(
                placed
                    .pin
                    .map(|zone| format!("every replica stays in the zone {zone}")),
            );
            let title = if after == *before {
                format!("{name} is already placed so")
            } else {
                format!("Place {name}: {recipe}")
            };
            (after, title, recipe)
        }
    };
    let needs = needs_of(&after)?;
    let replicas = replicas(&after, &scene, &needs, &recipe);
    let own: Vec<_> = fleet
        .neighbours
        .iter()
        .filter(|pod| before.owns(pod) && pod.is_live())
        .collect();
    let restarts = if before.template() == after.template() {
        0
    } else {
        own.len().min(after.replicas())
    };
    if restarts > 0 && this_update_deadlocks(before, &replicas) {
        let killing_first = Replicas {
            pace: Pace::Rolling {
                surge: 0,
                unavailable: 1,
            },
            ..replicas
        };
        let would_help =
            killing_first.pending() == 0 && !this_update_deadlocks(before, &killing_first);
        let advice = if would_help {
            "add --kill-first"
        } else {
            "there is no room for all the new ones"
        };
        warnings.push(format!(
            "this very change would DEADLOCK, with old pods serving on: {advice}"
        ));
    } else if restarts > 0 && follow_up == FollowUp::None && lifts_repulsion(before, &after) {
        let surging = Replicas {
            pace: Pace::Rolling {
                surge: 1,
                unavailable: 0,
            },
            ..replicas
        };
        follow_up = if this_update_deadlocks(before, &surging) {
            FollowUp::WatchUpdate
        } else {
            FollowUp::None
        };
    }
    if follow_up != FollowUp::None {
        notes.push(
            "it waits for the update, and deletes a new pod that the scheduler leaves Pending"
                .to_owned(),
        );
    }
    warnings.extend(side_effects(before, &after, &recipe, restarts));
    let preview = Preview::of_replicas(&replicas);
    Ok(Plan {
        title,
        before: before.clone(),
        after,
        follow_up,
        restarts,
        preview,
        notes,
        warnings,
    })
}

/// Refuses a plan that makes pods for which there is no node at all. It is apart from `plan`, so that a preview can
/// still show such a one.
pub fn check_lands(plan: &Plan, fleet: &Fleet) -> Result<(), String> {
    let Plan { before, after, .. } = plan;
    let makes_pods = before.template() != after.template() || after.replicas() > before.replicas();
    // A faster pace stops the old pods that an update which is stuck has left serving.
    let changes_pods =
        after.replicas() > 0 && (makes_pods || before.strategy() != after.strategy());
    if !changes_pods || plan.preview.nodes.iter().any(Verdict::can_land) {
        return Ok(());
    }
    let needs = needs_of(after)?;
    let scene = Scene::without(fleet, |pod| before.owns(pod));
    let why = why_no_node_fits(&Probe::new(&scene, &needs.of_revision("new")));
    Err(format!(
        "nothing was written, as the pods of {} would fit no node: {why}",
        before.title()
    ))
}

/// One example of each rule that is in the way, on the nodes that the pod is meant for.
fn why_no_node_fits(probe: &Probe) -> String {
    let mut nodes: Vec<&Node> = probe.scene.fleet.nodes.iter().collect();
    if nodes.iter().any(|node| super::selects(&probe.needs, node)) {
        nodes.retain(|node| super::selects(&probe.needs, node));
    }
    let mut examples = BTreeMap::new();
    for node in nodes {
        for reason in probe.check(node, &[]) {
            examples
                .entry(reason.rule())
                .or_insert_with(|| format!("on {}, {reason}", node.name));
        }
    }
    if examples.is_empty() {
        return "the cluster has none".to_owned();
    }
    Vec::from_iter(examples.into_values()).join("; ")
}

fn lifts_repulsion(before: &PlainWorkload, after: &PlainWorkload) -> bool {
    let spread = |workload| {
        Placed::read(workload)
            .ok()
            .flatten()
            .and_then(|placed| placed.recipe.spread)
    };
    spread(before) == Some(Spreading::OnePerNode) && spread(after) != spread(before)
}

fn this_update_deadlocks(before: &PlainWorkload, replicas: &Replicas) -> bool {
    let fleet = replicas.scene.fleet;
    let own = fleet
        .neighbours
        .iter()
        .filter(|pod| before.owns(pod) && pod.is_live());
    replicas.deadlock_from(
        own.filter_map(|pod| Some((pod, fleet.nodes.get(pod.node.as_ref()?)?)))
            .collect(),
    )
}

pub(super) fn needs_kill_first(
    before: &PlainWorkload,
    placed: &Placed,
    scene: &Scene,
) -> Result<bool, String> {
    let after = placed.clone().onto(before, scene.fleet);
    let needs = needs_of(&after)?;
    let replicas = replicas(&after, scene, &needs, &placed.recipe);
    let surges = matches!(replicas.pace, Pace::Rolling { surge: 1.., .. });
    let no_spare = || {
        Replicas {
            count: replicas.count + 1,
            ..replicas
        }
        .pending()
            > 0
    };
    let stuck =
        || before.template() != after.template() && this_update_deadlocks(before, &replicas);
    Ok(placed.recipe.is_exclusive() && surges && (no_spare() || stuck()))
}

fn side_effects(
    before: &PlainWorkload,
    after: &PlainWorkload,
    recipe: &Recipe,
    restarts: usize,
) -> Vec<String> {
    if before == after {
        return Vec::new();
    }
    let placed = Placed::read(after).ok().flatten();
    let stopped = before.replicas().saturating_sub(after.replicas());
    let all_at_once = match after.pace() {
        Pace::Recreate => true,
        Pace::Rolling { unavailable, .. } => unavailable >= after.replicas(),
    };
    let port = if let (Some(Spreading::HostPort(port)), Some(_)) = (recipe.spread, &placed) {
        Some(port)
    } else {
        None
    };
    let effects = [
        (stopped > 0).then(|| format!("it scales down, and STOPS {}", text::count(stopped, "pod"))),
        (restarts > 0 && all_at_once)
            .then(|| "no pod serves between the old and the new".to_owned()),
        port.map(|port| format!("port {port} of each pod's node then leads to the pod")),
        placed
            .filter(Placed::displaces_spread)
            .map(|_| "it replaces your own spread over nodes, until --undo".to_owned()),
        before.manager().map(|tool| {
            format!("{tool} manages it and may undo this: copy the change to its source")
        }),
    ];
    effects.into_iter().flatten().collect()
}
