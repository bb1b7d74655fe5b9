//! One store with its latest admission, at one moment.

use jiff::Timestamp;

use super::observed::Observed;
use crate::fleet::Fleet;
use crate::fleet::stack::Live;
use crate::rollout::record::{Admission, Entry, Record};
use crate::rollout::spec::stack::Occasion;
use crate::rollout::spec::{Period, Site};

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub record: &'a Record,
    pub entry: &'a Entry,
    pub admission: &'a Admission,
    pub observed: &'a Observed<'a>,
    pub site: &'a Site<'a>,
    /// It is that of the site's cluster.
    pub fleet: &'a Fleet,
    pub now: Timestamp,
}

/// What the store is held to just now.
#[derive(Clone, Copy)]
pub struct Terms {
    pub deadline: Period,
    pub grace: Period,
    /// It was admitted to the current release in the current stage, so the next stage rests on it.
    pub is_proving: bool,
    pub is_waived: bool,
    pub must_stay_ready: bool,
}

impl<'a> Case<'a> {
    /// It is `None` for a store that is gone, or was never admitted.
    pub fn new(
        record: &'a Record,
        entry: &'a Entry,
        observed: &'a Observed,
        now: Timestamp,
    ) -> Option<Self> {
        let site = observed.site.as_ref()?;
        Some(Self {
            record,
            entry,
            admission: entry.admission.as_ref()?,
            observed,
            site,
            fleet: site.fleet(),
            now,
        })
    }

    pub fn terms(&self) -> Terms {
        let record = self.record;
        let is_waived = self.entry.is_waived();
        let is_on_the_open_release = record.release.is_open() && self.is_on_the_current_release();
        Terms {
            deadline: record.settings().deadline,
            grace: record.settings().offline_grace,
            is_proving: record.is_proving(self.admission) && !is_waived,
            is_waived,
            must_stay_ready: is_on_the_open_release && record.is_soaking(),
        }
    }

    /// When this admission wrote an object of a stack, if it did.
    pub fn written_at(&self, live: &Live) -> Option<Timestamp> {
        let stamp = live.stamp.as_ref()?;
        (stamp.record == self.record.id && stamp.serial == self.admission.serial)
            .then_some(stamp.at)
    }

    pub fn occasion(&self) -> Occasion {
        if self.admission.previous.is_some() || self.entry.inherited || self.entry.adopted {
            Occasion::Upgrade
        } else {
            Occasion::Install
        }
    }

    /// Only a step forward runs Jobs. A rollback does not, even one that a `set` has taken over, nor does a retry or a
    /// restart on the release that the store has run.
    pub fn runs_jobs(&self) -> bool {
        let admission = self.admission;
        !self.goes_back() && !admission.is_done() && admission.release > admission.previous
    }

    /// A new store on which nothing has come up is sent back to a release that it never had. That is an install.
    pub fn goes_back(&self) -> bool {
        self.admission.is_rollback && self.occasion() == Occasion::Upgrade
    }

    pub fn is_on_the_current_release(&self) -> bool {
        self.admission.release == Some(self.record.release.number)
    }
}
