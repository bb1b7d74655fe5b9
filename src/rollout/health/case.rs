//! One store with its latest admission, at one moment.

use jiff::Timestamp;

use super::observed::Observed;
use crate::fleet::{Fleet, Node};
use crate::rollout::record::{Admission, Entry, Record};
use crate::rollout::spec::Period;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub record: &'a Record,
    pub entry: &'a Entry,
    pub admission: &'a Admission,
    pub observed: &'a Observed<'a>,
    pub node: &'a Node,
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

impl Case<'_> {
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

    pub fn is_on_the_current_release(&self) -> bool {
        self.admission.release == Some(self.record.release.number)
    }
}
