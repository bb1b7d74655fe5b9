//! How a release fits one store.

use crate::fleet::ReleaseNumber;
use crate::placement::Reason;
use crate::rollout::health::Observed;
use crate::rollout::spec::{Method, PrePull, Site};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit {
    /// What the scheduler would say, once the store's old pod and those that the release preempts are gone.
    pub reasons: Vec<Reason>,
    /// What stands in the way before the scheduler is asked.
    pub unfit: Option<String>,
    /// Why the old pod must stop first.
    pub kill_first: Option<String>,
    /// Why one workload of a stack stops first by itself, whichever way the others are updated.
    pub gap: Option<String>,
    /// Whether it has an image that no working pod on the store has.
    pub brings_images: bool,
    /// Whether what runs on other stores has a say in it.
    pub rests_on_other_stores: bool,
}

impl Fit {
    /// Adds what the API server of a store that is a cluster has said against this release.
    pub fn after_trial(mut self, release: ReleaseNumber, site: &Site) -> Self {
        let trial = site
            .look()
            .and_then(|look| look.trial.as_ref())
            .filter(|trial| trial.release == release);
        self.unfit = self.unfit.or_else(|| trial?.obstacle.clone());
        self
    }

    pub fn method(&self) -> Method {
        if self.kill_first.is_some() {
            Method::KillFirst
        } else {
            Method::Surge
        }
    }

    /// Why the store will serve nothing for a while.
    pub fn why_gap(&self) -> Option<&String> {
        self.kill_first.as_ref().or(self.gap.as_ref())
    }

    pub fn is_clear(&self) -> bool {
        self.reasons.is_empty() && self.unfit.is_none()
    }

    /// What will not pass by itself, unlike the taints of a link that has just come back.
    pub fn obstacle(&self) -> Option<String> {
        if self.unfit.is_some() {
            return self.unfit.clone();
        }
        let lasting: Vec<String> = self.lasting_reasons().map(Reason::to_string).collect();
        (!lasting.is_empty()).then(|| lasting.join("; "))
    }

    /// The obstacle, unless a view without other teams' pods finds one too.
    pub fn hidden_obstacle(&self) -> Option<String> {
        if self.lasting_reasons().any(Reason::is_on_the_node) {
            return None;
        }
        self.obstacle()
    }

    /// Whether the store pulls its images before it is admitted.
    pub fn needs_a_pull(&self, pre_pull: PrePull, observed: &Observed) -> bool {
        if !self.brings_images {
            return false;
        }
        match pre_pull {
            PrePull::Auto => self.why_gap().is_some() && has_a_pod_at_stake(observed),
            PrePull::Always => true,
            PrePull::Never => false,
        }
    }

    fn lasting_reasons(&self) -> impl Iterator<Item = &Reason> {
        self.reasons.iter().filter(|reason| !reason.follows_link())
    }
}

/// A pod that is not ready is at stake too: after a reboot or a lost link it is about to be.
fn has_a_pod_at_stake(observed: &Observed) -> bool {
    let mut pods = observed.pods.iter();
    pods.any(|pod| pod.is_live() && pod.node.is_some() && pod.fault().is_none())
}
