//! What the record makes of the metric checks. A driver or a command runs them.

use jiff::{SignedDuration, Timestamp};

use super::record::{Cause, Checked, Failure, Record};
use super::release::Outcome;
use super::{Name, State, Survey};

/// A pass that is older than this promotes nothing.
const FRESH: SignedDuration = SignedDuration::from_secs(45);

#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    pub release: u32,
    pub checked: Checked,
    /// The stores that a failing series named, and why. `None` when a query gave no answer.
    pub stores: Option<Vec<(Name, String)>>,
}

impl Findings {
    pub(super) fn are_current(&self, record: &Record, now: Timestamp) -> bool {
        (self.release, self.checked.stage) == (record.release.number, record.stage)
            && now.duration_since(self.checked.at) < FRESH
    }
}

impl Survey {
    /// The stores that serve this release, and the control group. `None` when there is nothing to check.
    pub fn groups_to_check(&self) -> Option<[Vec<&str>; 2]> {
        let release = &self.record.release;
        let online = self
            .stores
            .iter()
            .filter(|store| store.online && store.state != State::Gone);
        let (updated, rest): (Vec<_>, Vec<_>) =
            online.partition(|store| store.running == Some(release.number));
        let wanted = !self.record.policy().checks.is_empty()
            && release.outcome == Outcome::Open
            && !updated.is_empty();
        wanted.then(|| {
            [updated, rest].map(|group| group.into_iter().map(|store| &*store.name).collect())
        })
    }
}

/// Keeps only what is news, so that a check which goes on passing writes nothing.
pub fn absorb(record: &mut Record, findings: Option<&Findings>, now: Timestamp) {
    let Some(Findings {
        checked, stores, ..
    }) = findings.filter(|findings| findings.are_current(record, now))
    else {
        return;
    };
    let proves = |old: &Checked| {
        record
            .proving
            .soaked()
            .is_some_and(|since| old.at < since && since <= checked.at)
    };
    if record.checked.as_ref().is_none_or(|old| {
        old.stage != checked.stage || old.failure != checked.failure || proves(old)
    }) {
        record.checked = Some(checked.clone());
    }
    let Some(stores) = stores else { return };
    for entry in &mut record.stores {
        let named = stores.iter().find(|(name, _)| *name == entry.name);
        // A store that was taken back has left the group, which says nothing for the release.
        entry.failure.take_if(|failure| {
            failure.cause == Cause::Check && named.is_none() && entry.course.is_onward()
        });
        if let (None, Some((_, reason))) = (&entry.failure, named) {
            entry.failure = Some(Failure::new(Cause::Check, reason, now));
        }
    }
}
