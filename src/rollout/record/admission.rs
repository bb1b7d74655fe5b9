//! A store's latest admission: the decision that it is to be written.

use std::sync::Arc;

use jiff::Timestamp;

use super::observations::Observations;
use super::progress::{Progress, Transition};
use crate::fleet::{ReleaseNumber, Serial};
use crate::rollout::spec::{Method, Stage, Variant};

/// It is stored before anything is written to the store, so that the next driver can finish it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Admission {
    /// What the store is to run. `None` removes its workload.
    pub release: Option<ReleaseNumber>,
    /// What the store ran before.
    pub previous: Option<ReleaseNumber>,
    pub variant: Variant,
    pub previous_variant: Variant,
    /// Whether it is a restart or a change of details, on the release that the store ran. Its failure then counts,
    /// whichever release that is.
    pub amends: bool,
    /// The write stamps it on the store's objects.
    pub serial: Serial,
    /// The record's stage at the time.
    pub stage: Stage,
    pub method: Method,
    pub is_rollback: bool,
    /// Whether it is written although the store's window is closed.
    pub ignores_window: bool,
    /// The uid of the failed pod that a retry replaces.
    pub replaces_pod: Option<String>,
    /// Only `advance` changes it.
    pub(super) progress: Progress,
    pub observations: Option<Arc<Observations>>,
    /// Version 0.1.0 noted this in place of the observations.
    pub vitals: Option<Vitals>,
    /// When it was made, where no stamp will say: for a hand-back to an adopted workload, and for a stack's retry.
    pub at: Option<Timestamp>,
    /// Whether it cuts a stack's unfinished admission short, whose writes may still be on their way.
    pub interrupts: bool,
}

/// How a pod stood as a soak began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vitals {
    /// When its readiness, or its node's, last changed.
    pub since: Timestamp,
    pub restarts: u32,
    pub works: bool,
}

impl Admission {
    pub fn new(
        release: Option<ReleaseNumber>,
        serial: Serial,
        stage: Stage,
        method: Method,
    ) -> Self {
        Self {
            release,
            serial,
            stage,
            method,
            ..Self::default()
        }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn advance(&mut self, transition: Transition) {
        let Some(next) = self.progress.after(transition) else {
            return;
        };
        match next {
            Progress::Done => self.replaces_pod = None,
            Progress::RetryAsked => {
                self.previous = self.ran();
                self.previous_variant = self.ran_variant().clone();
                self.vitals = None;
            }
            _ => {}
        }
        self.progress = next;
    }

    /// A copy of its observations, for a judge to add to.
    pub fn seen(&self) -> Option<Observations> {
        self.observations.as_deref().cloned()
    }

    /// Most verdicts add nothing, and then share the observations with the admission.
    pub fn share(&self, seen: Observations) -> Arc<Observations> {
        let known = self.observations.as_ref().filter(|known| ***known == seen);
        known.map_or_else(|| Arc::new(seen), Arc::clone)
    }

    pub fn is_in_flight(&self) -> bool {
        self.progress == Progress::InFlight
    }

    pub fn is_done(&self) -> bool {
        self.progress == Progress::Done
    }

    /// Whether it was called off or refused.
    pub fn was_never_written(&self) -> bool {
        self.progress == Progress::CalledOff || self.progress.is_refused()
    }

    /// Whether all that it does is replace the pod.
    pub fn is_restart(&self) -> bool {
        let before = &self.previous_variant;
        self.amends && self.variant.restart != before.restart && !before.has_old_details()
    }

    pub fn is_retry_asked(&self) -> bool {
        self.progress == Progress::RetryAsked
    }

    /// The last release that is known to have come up on the store.
    pub fn ran(&self) -> Option<ReleaseNumber> {
        if self.is_done() {
            self.release
        } else {
            self.previous
        }
    }

    /// The variant of that release.
    pub fn ran_variant(&self) -> &Variant {
        if self.is_done() {
            &self.variant
        } else {
            &self.previous_variant
        }
    }

    /// Whether the store may have the pods of two templates.
    pub fn is_unfinished_surge(&self) -> bool {
        if self.is_done() || self.method != Method::Surge {
            return false;
        }
        let keeps_its_template =
            self.previous == self.release && self.previous_variant == self.variant;
        if self.is_rollback {
            // It withdraws a surge that never came up.
            keeps_its_template
        } else {
            // A retry of what already ran has no second template.
            !keeps_its_template
        }
    }
}
