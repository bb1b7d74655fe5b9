//! ReadWriteOncePod claims. A pod that holds one keeps the new pod off every node, even while it terminates.

use super::attempt::{Attempt, stays};
use super::census::remove_one;
use crate::fleet::{Fleet, Needs, Pod};
use crate::placement::reason::{Reason, pod_name};
use crate::placement::scene::Scene;

#[derive(Clone)]
pub struct ExclusiveClaims<'a> {
    claims: Vec<String>,
    holders: Vec<&'a Pod>,
}

impl<'a> ExclusiveClaims<'a> {
    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        let mut filter = Self {
            claims: names(needs, scene.fleet).map(str::to_owned).collect(),
            holders: Vec::new(),
        };
        if !filter.claims.is_empty() {
            for (pod, _) in scene.placed() {
                filter.add(needs, pod);
            }
        }
        filter
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    pub fn check(&self, attempt: &Attempt, reasons: &mut Vec<Reason>) {
        for claim in &self.claims {
            let holder = self
                .holders
                .iter()
                .find(|pod| pod.claims.contains(claim) && stays(pod, attempt.leaving));
            if let Some(pod) = holder {
                reasons.push(Reason::ClaimHeld {
                    claim: claim.clone(),
                    pod: pod_name(pod),
                });
            }
        }
    }

    pub fn add(&mut self, needs: &Needs, pod: &'a Pod) {
        let names_one = self.claims.iter().any(|claim| pod.claims.contains(claim));
        if names_one && pod.meta.namespace == needs.namespace {
            self.holders.push(pod);
        }
    }

    pub fn remove(&mut self, pod: &Pod) {
        remove_one(&mut self.holders, pod);
    }
}

/// The names of the pod's ReadWriteOncePod claims.
pub fn names<'a>(needs: &'a Needs, fleet: &'a Fleet) -> impl Iterator<Item = &'a str> {
    needs.spec.claims().filter(|name| {
        let claim = fleet.claims.get(name);
        claim.is_some_and(|claim| claim.for_one_pod)
    })
}
