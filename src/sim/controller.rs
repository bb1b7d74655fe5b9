//! The simulated Deployment controller, for one replica.

use super::world::World;
use crate::fleet::write::{DeploymentSpec, UpdateStrategy};

impl World {
    pub(super) fn reconcile(&mut self, name: &str) {
        let Some(state) = self.deployments.get(name).cloned() else {
            return;
        };
        let Some(deployment) = self.fleet.deployments.get(name).cloned() else {
            return;
        };
        let Some(spec) = state.spec else {
            return;
        };
        let mut old = state.sets;
        let has_template = |set: &String| self.sets[set].template == spec.template;
        let existing = old.iter().position(has_template).map(|at| old.remove(at));
        if let Some(set) = &existing {
            self.make_current(set, &deployment, &old);
        }
        if spec.strategy == UpdateStrategy::Recreate {
            for set in &old {
                self.scale(set, 0);
            }
            if old.iter().any(|set| self.has_unended_pod(set)) {
                return;
            }
        }
        let new = match existing {
            Some(set) => set,
            None => self.create_set(&deployment, &spec.template, &old),
        };
        self.roll(&old, &new);
        for set in old.iter().chain([&new]) {
            self.replace_lost_pod(set);
        }
        if self.is_serving(&new) {
            self.prune_history(&old, &spec);
        }
    }

    /// Takes one step of a rolling update that may have one pod too many, and none too few.
    fn roll(&mut self, old: &[String], new: &str) {
        let scaled_up: Vec<&String> = old.iter().filter(|set| self.replicas(set) > 0).collect();
        if scaled_up.len() < 2 {
            self.scale(new, 1);
        }
        // One pod may go for each that is surplus, the unhealthy first and among them the oldest.
        let has_arrived = self.is_serving(new);
        let surplus = (scaled_up.len() + usize::from(has_arrived)).saturating_sub(1);
        let newest_serving = scaled_up.iter().copied().rfind(|set| self.is_serving(set));
        let mut leaving = scaled_up;
        leaving.retain(|set| has_arrived || Some(*set) != newest_serving);
        leaving.sort_by_key(|set| self.is_serving(set));
        leaving.truncate(surplus);
        for set in leaving {
            self.scale(set, 0);
        }
    }

    fn prune_history(&mut self, old: &[String], spec: &DeploymentSpec) {
        let kept = spec.revision_history_limit as usize;
        for set in old.iter().rev().skip(kept) {
            if self.sets[set].pods.is_empty() {
                self.delete_set(set);
            }
        }
    }
}
