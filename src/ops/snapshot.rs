//! One consistent look at the cluster, which readers keep as long as they like.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::duty::Duty;
use super::error::Error;
use crate::fleet::objects::Seen;
use crate::fleet::stack::ApiResource;
use crate::fleet::{Blob, Fleet, Lease, PlainWorkload, labels};
use crate::placement::placed::Placed;
use crate::port::PortError;
use crate::rollout::engine::Tracker;
use crate::rollout::record::format::Unreadable;
use crate::rollout::record::{Record, format};
use crate::rollout::spec::names;
use crate::rollout::status::Status;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub at: Timestamp,
    /// Grows whenever something other than a Lease changes.
    pub edition: u64,
    pub namespace: String,
    pub link: Link,
    pub fleet: Fleet,
    pub rollouts: BTreeMap<String, Result<Rollout, Unreadable>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    Loading,
    /// The first load has not succeeded, and is being tried again.
    Failing(PortError),
    Live,
    /// The view is the last one that was live.
    Stale {
        since: Timestamp,
        cause: PortError,
    },
}

#[derive(Clone, Debug)]
pub struct Rollout {
    pub stored: Arc<Record>,
    pub status: Arc<Status>,
    pub(super) head: Seen,
}

/// They are under the names of their rollouts.
pub(super) type Trackers = BTreeMap<String, Tracker>;

impl Snapshot {
    pub fn rollout(&self, name: &str) -> Result<&Rollout, Error> {
        self.find(name)?.ok_or_else(|| Error::NoRollout {
            name: name.to_owned(),
            namespace: self.namespace.clone(),
        })
    }

    pub fn find(&self, name: &str) -> Result<Option<&Rollout>, Error> {
        match self.rollouts.get(name) {
            None => Ok(None),
            Some(Ok(found)) => Ok(Some(found)),
            Some(Err(unreadable)) => Err(unreadable.clone().into()),
        }
    }

    pub fn readable_rollouts(&self) -> impl Iterator<Item = &Rollout> {
        self.rollouts.values().flatten()
    }

    /// A line for each rollout whose record cannot be read, which must not pass for one that is not there.
    pub fn unreadable_rollouts(&self) -> Vec<String> {
        let rollouts = self.rollouts.iter();
        rollouts
            .filter_map(|(name, found)| Some(format!("{name}: {}", found.as_ref().err()?)))
            .collect()
    }

    /// The kinds of object of a rollout's stack, even if a delete has been interrupted after its head.
    pub(super) fn stack_kinds_of(&self, name: &str) -> Vec<Arc<ApiResource>> {
        if let Some(Ok(found)) = self.rollouts.get(name) {
            return found.stored.stack_resources();
        }
        let own = self
            .fleet
            .records
            .iter()
            .filter(|blob| blob.meta.labels.get(labels::ROLLOUT) == Some(name));
        own.flat_map(format::kinds_left_over).collect()
    }

    /// The same for every rollout whose stores are in this cluster.
    pub(super) fn stack_kinds(&self) -> Vec<Arc<ApiResource>> {
        let here = self
            .readable_rollouts()
            .filter(|found| !found.stored.has_clusters());
        let of_records = here.flat_map(|found| found.stored.stack_resources());
        let is_here = |blob: &&Blob| {
            blob.meta
                .labels
                .get(labels::ROLLOUT)
                .is_none_or(|name| !self.fleet.clusters.contains_key(name))
        };
        let left_over = self
            .fleet
            .records
            .starting_with(names::RECORD_PREFIX)
            .filter(is_here)
            .flat_map(format::kinds_left_over);
        of_records.chain(left_over).collect()
    }

    /// The version of a rollout's head, if that can be read.
    pub(super) fn head(&self, name: &str) -> Option<&Seen> {
        let found = self.rollouts.get(name)?.as_ref().ok()?;
        Some(&found.head)
    }

    /// Whether the rollout can be read, and has another head than in `earlier`.
    pub(super) fn has_replaced(&self, earlier: &Rollout) -> bool {
        let head = self.head(&earlier.stored.name);
        head.is_some_and(|head| *head != earlier.head)
    }

    pub fn is_live(&self) -> bool {
        self.link == Link::Live
    }

    /// Fails if the rollout exists and the cluster is ahead of its record.
    pub(super) fn check_not_ahead(&self, name: &str) -> Result<(), Error> {
        if let Some(found) = self.find(name)? {
            found.status.check_not_ahead()?;
        }
        Ok(())
    }

    pub fn check_live(&self) -> Result<(), Error> {
        match &self.link {
            Link::Live => Ok(()),
            Link::Loading => Err(Error::Stale("it is still loading".to_owned())),
            Link::Failing(cause) | Link::Stale { cause, .. } => {
                Err(Error::Stale(cause.to_string()))
            }
        }
    }

    /// The Lease of a rollout, while somebody holds it.
    pub fn driver(&self, name: &str) -> Option<&Lease> {
        self.held_lease(&Duty::Rollout(name.to_owned()))
    }

    pub fn held_lease(&self, duty: &Duty) -> Option<&Lease> {
        let lease = self.fleet.leases.get(&duty.lease_name());
        lease.filter(|lease| self.is_held(lease))
    }

    fn is_held(&self, lease: &Lease) -> bool {
        lease.holder.is_some() && self.at < lease.expiry()
    }

    /// What to tell an operator whose Deployment counts on a guard that is not there.
    pub fn unguarded(&self, deployment: &PlainWorkload) -> Option<&'static str> {
        if !Placed::is_guarded(deployment) || self.held_lease(&Duty::ZoneGuard).is_some() {
            return None;
        }
        Some("no driver is guarding it: it moves to another zone only while `rollwave run` runs")
    }

    /// Reads the heads that have changed, and surveys those, or with `judge_all` every one.
    pub(super) fn read_rollouts(&mut self, judge_all: bool, trackers: &mut Trackers) {
        let mut rollouts = BTreeMap::new();
        for blob in self
            .fleet
            .records
            .clone()
            .starting_with(names::RECORD_PREFIX)
        {
            if let Some(name) = rollout_headed_by(blob) {
                let tracker = trackers.entry(name.to_owned()).or_default();
                rollouts.insert(
                    name.to_owned(),
                    self.read_rollout(name, blob, judge_all, tracker),
                );
            }
        }
        trackers.retain(|name, _| rollouts.contains_key(name));
        self.rollouts = rollouts;
    }

    fn read_rollout(
        &mut self,
        name: &str,
        head: &Blob,
        judge_again: bool,
        tracker: &mut Tracker,
    ) -> Result<Rollout, Unreadable> {
        let known = self
            .rollouts
            .get(name)
            .and_then(|known| known.as_ref().ok());
        let stored = match known.filter(|known| known.head == head.meta.seen()) {
            Some(same) if judge_again => Arc::clone(&same.stored),
            Some(same) => return Ok(same.clone()),
            None => {
                let earlier = known.map(|known| &*known.stored);
                Arc::new(format::decode(head, &self.fleet.records, earlier)?)
            }
        };
        if stored.has_clusters() {
            for entry in &stored.stores {
                self.fleet.expect_cluster(name, &entry.name);
            }
        }
        if let Some(why) = stored.why_pods_are_unseen(&self.fleet) {
            return Err(Unreadable::Unseen(why.to_owned()));
        }
        Ok(Rollout {
            status: Arc::new(Status::tracked(tracker, &stored, &self.fleet, self.at)),
            stored,
            head: head.meta.seen(),
        })
    }

    /// When a status goes out of date by time alone.
    pub(super) fn status_due(&self) -> Option<Timestamp> {
        self.readable_rollouts()
            .filter_map(|rollout| rollout.status.due)
            .min()
    }

    /// When the first of the held Leases expires.
    pub(super) fn lease_due(&self) -> Option<Timestamp> {
        let held = self.fleet.leases.iter().filter(|lease| self.is_held(lease));
        held.map(Lease::expiry).min()
    }
}

/// The rollout whose head this ConfigMap is, if it is one.
fn rollout_headed_by(blob: &Blob) -> Option<&str> {
    if blob.meta.labels.get(labels::RECORD) != Some(format::HEAD) {
        return None;
    }
    let name = blob.meta.labels.get(labels::ROLLOUT);
    name.filter(|name| names::head(name) == blob.meta.name)
}
