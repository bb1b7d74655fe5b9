//! What the record holds about one store.

use std::sync::Arc;

use jiff::Timestamp;

use super::admission::Admission;
use super::by_store::OfStore;
use super::failure::{Cause, Failure, FailureOf};
use super::hold::Hold;
use super::progress::Transition;
use super::pull::Pull;
use super::run::Run;
use crate::fleet::ReleaseNumber;
use crate::fleet::stack::Digest;
use crate::rollout::spec::{Stage, StoreId, Zone};

/// A release of `None` stands for no workload at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub name: StoreId,
    /// Where it was when it joined, to keep its place on the screen once it is gone.
    pub zone: Zone,
    pub wave: Stage,
    /// An operator put it in its wave with `move`, so it is never drawn into another.
    pub moved: bool,
    pub hold: Option<Arc<Hold>>,

    pub course: Course,
    /// What it is to run while the current release is not for it.
    pub fallback: Option<ReleaseNumber>,
    /// Where a rollback takes it. It is fixed at its admission.
    pub baseline: Option<ReleaseNumber>,
    /// It is to go back to its fallback, and has not been admitted for that yet. No brake stops this.
    pub rollback_due: bool,
    /// An operator asked for another try after a revert or a failed pull. A halt does not stop this.
    pub retry_due: bool,
    /// An operator asked for its pod to be replaced, and it has not been admitted for that yet.
    pub restart_due: bool,
    /// An operator has let its next admission ignore the windows and freezes, if it comes before then.
    pub ignores_window_until: Option<Timestamp>,

    /// Whether it has ever been admitted to the current release.
    pub admitted: bool,
    /// It had a Deployment before this record knew it, which no rollback can bring back.
    pub inherited: bool,
    /// It was offline, or not there, when its wave was released.
    pub late: bool,

    pub admission: Option<Admission>,
    pub pull: Option<Pull>,
    pub failure: Option<Failure>,
    /// What a driver found in the way, for views that have not loaded other teams' pods.
    pub blocked: Option<String>,
    /// In a stack, the last run of each Job. Those that succeeded while nothing had come up there come before it.
    pub runs: Vec<Run>,
    /// It may run no older code than this release's.
    pub floor: Option<ReleaseNumber>,
    /// For a store that is a cluster, it is set before anything is written there.
    pub cluster: Option<KnownCluster>,
    /// It had objects of the stack before the rollout took them over, and a rollback to no release hands them back.
    pub adopted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownCluster {
    /// It stands for the uid of the cluster that is written to.
    pub uid: Digest,
    /// The entry has last changed on the strength of what was known at this time. An earlier look proves nothing.
    pub as_of: Timestamp,
}

/// How the current release reaches a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Course {
    /// It gets the release when its wave is promoted.
    #[default]
    WithWave,
    /// An operator promoted it by name.
    ByName,
    /// An operator took it off the release.
    RolledBack,
    /// rollwave itself took it off the release, as it was left with no serving pod.
    Reverted,
}

impl Course {
    pub fn is_onward(self) -> bool {
        matches!(self, Self::WithWave | Self::ByName)
    }
}

impl OfStore for Entry {
    fn store(&self) -> &StoreId {
        &self.name
    }
}

impl Entry {
    /// Whether it has an admission for which `wanted` holds.
    pub fn has_admission(&self, wanted: impl FnOnce(&Admission) -> bool) -> bool {
        self.admission.as_ref().is_some_and(wanted)
    }

    /// Whether its latest admission is to this release.
    pub fn is_admitted_to(&self, release: Option<ReleaseNumber>) -> bool {
        self.has_admission(|admission| admission.release == release)
    }

    pub fn is_held(&self) -> bool {
        self.hold.is_some()
    }

    /// When its hold ends by itself.
    pub fn held_until(&self) -> Option<Timestamp> {
        self.hold.as_ref()?.until
    }

    pub fn is_in_flight(&self) -> bool {
        self.has_admission(Admission::is_in_flight)
    }

    /// The last release that is known to have come up on it.
    pub fn ran(&self) -> Option<ReleaseNumber> {
        self.admission.as_ref()?.ran()
    }

    /// Whether a recovery has left it on a release that is not on record.
    pub fn is_on_a_lost_release(&self) -> bool {
        self.inherited && self.admission.is_none()
    }

    /// The release to return to first, when a rollback would put a third template on top of an unfinished surge.
    /// The controller then removes the oldest pod that is not ready, and in an outage that is the good one.
    pub fn detour(&self) -> Option<ReleaseNumber> {
        let admission = self.admission.as_ref()?;
        let gets_another_template = self.rollback_due && self.fallback.is_some();
        if gets_another_template && admission.is_unfinished_surge() {
            admission.previous
        } else {
            None
        }
    }

    pub fn awaits_retry(&self) -> bool {
        self.retry_due || self.has_admission(Admission::is_retry_asked)
    }

    pub fn has_failed_to_pull(&self) -> bool {
        self.pull.as_ref().and_then(Pull::failure).is_some()
    }

    pub fn has_failure(&self, cause: Cause) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.cause == cause)
    }

    pub fn is_waived(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.waived)
    }

    /// Whether the current release has had its chance here. A budget in percent is of these stores.
    pub fn was_tried(&self) -> bool {
        self.admitted || self.has_failure(Cause::Pull)
    }

    pub fn has_failure_of(&self, of: FailureOf) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.of == of)
    }

    pub fn has_reverted_details(&self) -> bool {
        self.has_failure_of(FailureOf::RevertedDetails)
    }

    /// Whether it was given details that a `set` has since changed.
    pub fn has_old_details(&self) -> bool {
        self.has_admission(|admission| admission.variant.has_old_details())
    }

    /// Whether it was last admitted for a restart or for new details, or had those taken back.
    pub fn was_amended(&self) -> bool {
        self.has_admission(|admission| admission.amends) || self.has_reverted_details()
    }

    /// Whether it has yet to be admitted for a restart or for new details.
    pub fn awaits_amendment(&self) -> bool {
        self.restart_due || self.has_old_details()
    }

    /// The same, or it was admitted for one and has not come up with it.
    pub fn has_yet_to_be_amended(&self) -> bool {
        self.awaits_amendment()
            || self.has_admission(|admission| admission.amends && !admission.is_done())
    }

    pub fn counts_as_failed(&self) -> bool {
        // A check can name a store that the release has not reached.
        let is_elsewhere = self.has_failure_of(FailureOf::Release) && !self.was_tried();
        self.failure.is_some() && !self.is_waived() && !is_elsewhere
    }

    /// Whether the two weigh the same in each failure budget.
    pub fn counts_like(&self, other: &Self) -> bool {
        let weight = |entry: &Self| {
            let failure_of = entry.failure.as_ref().map(|failure| failure.of);
            (
                entry.was_tried(),
                entry.was_amended(),
                entry.counts_as_failed(),
                failure_of,
            )
        };
        weight(self) == weight(other)
    }

    /// Sends it back to a release, unless that is where it is heading already.
    pub fn send_back_to(&mut self, release: Option<ReleaseNumber>) {
        self.fallback = release;
        self.rollback_due = self.has_admission(|admission| {
            admission.release != release || admission.progress().is_refused()
        });
    }

    /// Notes that it runs the adopted workload, which so becomes its baseline.
    pub fn note_adopted_pod(&mut self) {
        let mut admission = Admission {
            release: Some(ReleaseNumber::ADOPTED),
            ..Admission::default()
        };
        admission.advance(Transition::Healthy);
        self.admission = Some(admission);
        self.fallback.get_or_insert(ReleaseNumber::ADOPTED);
    }
}
