//! Works out the plan for a request: first the changed Deployment, and then what the change does to its pods.

use super::deadlock::{needs_kill_first, replicas_of, update_deadlocks};
use super::one_zone;
use super::placed::Placed;
use super::plan::{FollowUp, Plan, Request};
use super::recipe::{Recipe, Spreading};
use crate::fleet::{Fleet, Pace, PlainWorkload, text};
use crate::placement::preview::{Preview, Replicas};
use crate::placement::scene::Scene;
use crate::placement::workload::{live_pods, needs_of, scene_without};

const ONE_SURGE: Pace = Pace::Rolling {
    surge: 1,
    unavailable: 0,
};

pub fn plan(before: &PlainWorkload, request: &Request, fleet: &Fleet) -> Result<Plan, String> {
    let stored = Placed::read(before).map_err(|cause| format!("{}: {cause}", before.title()))?;
    let mut planner = Planner {
        before,
        scene: scene_without(before, fleet),
        follow_up: FollowUp::None,
        notes: Vec::new(),
        warnings: Vec::new(),
    };
    let draft = match request {
        Request::Apply(asked) => planner.apply(asked, stored.unwrap_or_default())?,
        Request::Undo => planner.undo(stored)?,
    };
    planner.finish(draft)
}

struct Planner<'a> {
    before: &'a PlainWorkload,
    scene: Scene<'a>,
    follow_up: FollowUp,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// The changed Deployment, before its effects are known.
struct Draft {
    title: String,
    after: PlainWorkload,
    recipe: Recipe,
}

impl Planner<'_> {
    fn apply(&mut self, asked: &Recipe, mut placed: Placed) -> Result<Draft, String> {
        let name = self.before.title();
        placed.recipe = asked.clone().over(placed.recipe);
        if asked.only_looks() {
            return Ok(self.unchanged(format!("{name} as it is"), placed.recipe));
        }
        placed.recipe.check_zones(asked, self.scene.fleet)?;
        if asked.failover_after.is_some() && !placed.recipe.one_zone {
            return Err("--failover-after needs --one-zone".to_owned());
        }
        if asked.bears_on_pods() {
            if placed.recipe.one_zone {
                self.pin_to_a_zone(asked, &mut placed)?;
            }
            if needs_kill_first(self.before, &placed, &self.scene)? {
                placed.recipe.kill_first = true;
                self.note(
                    "with no spare node it also sets kill-first, or an update would deadlock",
                );
            }
        }
        if let Some(zone) = &placed.pin {
            self.note(format!("every replica stays in the zone {zone}"));
        }
        let recipe = placed.recipe.clone();
        let after = placed.onto(self.before, self.scene.fleet);
        let title = if after == *self.before {
            format!("{name} is already placed so")
        } else {
            format!("Place {name}: {recipe}")
        };
        Ok(Draft {
            title,
            after,
            recipe,
        })
    }

    fn pin_to_a_zone(&mut self, asked: &Recipe, placed: &mut Placed) -> Result<(), String> {
        one_zone::check_can_move(self.before, placed, &self.scene)?;
        let asks_for_zone = asked.one_zone || !asked.only_zones.is_empty();
        let may_stay = placed.pin.is_some() && !asks_for_zone;
        match one_zone::choose(self.before, placed, &self.scene) {
            Ok(zone) => placed.pin = Some(zone),
            // The preview then says how many replicas stay Pending.
            Err(_) if may_stay => {}
            Err(cause) => return Err(cause),
        }
        match one_zone::fallback(self.before, placed, &self.scene) {
            Ok(zone) => self.note(format!("if its zone failed now, it would move to {zone}")),
            Err(cause) => self.warn(format!("it could not leave its zone now, as {cause}")),
        }
        Ok(())
    }

    fn undo(&mut self, stored: Option<Placed>) -> Result<Draft, String> {
        let name = self.before.title();
        let Some(placed) = stored else {
            return Ok(self.unchanged(format!("{name} has no recipe to undo"), Recipe::default()));
        };
        let recipe = placed.recipe.clone();
        let mut after = placed.undo(self.before);
        if self.undo_deadlocks(&after, &recipe)? {
            let kill_first = Recipe {
                kill_first: true,
                ..Recipe::default()
            };
            after = Placed::new(kill_first).onto(&after, self.scene.fleet);
            self.follow_up = FollowUp::WatchUpdateThenUndo;
            self.note("the pods are replaced kill-first, and only then is the strategy restored");
        }
        Ok(Draft {
            title: format!("Undo the placement of {name}"),
            after,
            recipe,
        })
    }

    /// An undo can get stuck, because the old pods' own anti-affinity repels the new ones.
    fn undo_deadlocks(&self, after: &PlainWorkload, recipe: &Recipe) -> Result<bool, String> {
        if self.before.template() == after.template() {
            return Ok(false);
        }
        let needs = needs_of(after)?;
        let replicas = replicas_of(after, &self.scene, &needs, recipe);
        Ok(update_deadlocks(self.before, &replicas))
    }

    fn unchanged(&self, title: String, recipe: Recipe) -> Draft {
        Draft {
            title,
            after: self.before.clone(),
            recipe,
        }
    }

    fn finish(mut self, draft: Draft) -> Result<Plan, String> {
        let scene = self.scene.clone();
        let needs = needs_of(&draft.after)?;
        let replicas = replicas_of(&draft.after, &scene, &needs, &draft.recipe);
        let restarts = self.restarts(&draft.after);
        if restarts > 0 {
            self.judge_update(&draft.after, &replicas);
        }
        if self.follow_up != FollowUp::None {
            self.note(
                "it waits for the update, and deletes a new pod that the scheduler leaves Pending",
            );
        }
        if draft.after != *self.before {
            self.warn_of_side_effects(&draft, restarts);
        }
        Ok(Plan {
            preview: Preview::of_replicas(&replicas),
            title: draft.title,
            before: self.before.clone(),
            after: draft.after,
            follow_up: self.follow_up,
            restarts,
            notes: self.notes,
            warnings: self.warnings,
        })
    }

    fn restarts(&self, after: &PlainWorkload) -> usize {
        if self.before.template() == after.template() {
            return 0;
        }
        let running = live_pods(self.before, self.scene.fleet).len();
        running.min(after.replicas())
    }

    /// Warns of an update that would get stuck, and plans to watch one whose pods the scheduler may overlook.
    fn judge_update(&mut self, after: &PlainWorkload, replicas: &Replicas) {
        let before = self.before;
        let deadlocks_at = |pace| update_deadlocks(before, &Replicas { pace, ..*replicas });
        if deadlocks_at(replicas.pace) {
            let advice = if replicas.pending() == 0 && !deadlocks_at(Pace::KILL_FIRST) {
                "add --kill-first"
            } else {
                "there is no room for all the new ones"
            };
            self.warn(format!(
                "this very change would DEADLOCK, with old pods serving on: {advice}"
            ));
            return;
        }
        let lifts_anti_affinity = is_one_per_node(before) && !is_one_per_node(after);
        if self.follow_up == FollowUp::None && lifts_anti_affinity && deadlocks_at(ONE_SURGE) {
            self.follow_up = FollowUp::WatchUpdate;
        }
    }

    fn warn_of_side_effects(&mut self, draft: &Draft, restarts: usize) {
        let after = &draft.after;
        let stopped = self.before.replicas().saturating_sub(after.replicas());
        if stopped > 0 {
            let pods = text::count(stopped, "pod");
            self.warn(format!("it scales down, and STOPS {pods}"));
        }
        if restarts > 0 && stops_all_at_once(after) {
            self.warn("no pod serves between the old and the new");
        }
        if let Ok(Some(placed)) = Placed::read(after) {
            if let Some(Spreading::HostPort(port)) = draft.recipe.spread {
                self.warn(format!(
                    "port {port} of each pod's node then leads to the pod"
                ));
            }
            if placed.displaces_spread() {
                self.warn("it replaces your own spread over nodes, until --undo");
            }
        }
        if let Some(tool) = self.before.manager() {
            self.warn(format!(
                "{tool} manages it and may undo this: copy the change to its source"
            ));
        }
    }

    fn note(&mut self, words: impl Into<String>) {
        self.notes.push(words.into());
    }

    fn warn(&mut self, words: impl Into<String>) {
        self.warnings.push(words.into());
    }
}

fn is_one_per_node(deployment: &PlainWorkload) -> bool {
    let Ok(Some(placed)) = Placed::read(deployment) else {
        return false;
    };
    placed.recipe.spread == Some(Spreading::OnePerNode)
}

fn stops_all_at_once(deployment: &PlainWorkload) -> bool {
    match deployment.pace() {
        Pace::Recreate => true,
        Pace::Rolling { unavailable, .. } => unavailable >= deployment.replicas(),
    }
}
