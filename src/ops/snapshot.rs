//! One consistent look at the cluster, which readers keep as long as they like.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::Error;
use crate::fleet::objects::Seen;
use crate::fleet::{Fleet, Lease, labels};
use crate::port::PortError;
use crate::rollout::codec::{self, Unreadable};
use crate::rollout::{Record, Survey, names};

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
    pub survey: Arc<Survey>,
    pub(super) head: Seen,
}

impl Snapshot {
    pub fn rollout(&self, name: &str) -> Result<&Rollout, Error> {
        self.find(name)?.ok_or_else(|| Error::NoRollout {
            name: name.to_owned(),
            namespace: self.namespace.clone(),
        })
    }

    pub fn find(&self, name: &str) -> Result<Option<&Rollout>, Error> {
        self.rollouts
            .get(name)
            .map(|found| found.as_ref().map_err(|error| error.clone().into()))
            .transpose()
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
        self.fleet
            .leases
            .get(&names::head(name))
            .filter(|lease| lease.holder.is_some() && self.at < lease.expiry())
    }

    /// Reads the heads that have changed, and surveys those, or with `all` every one.
    pub(super) fn read_rollouts(&mut self, all: bool) {
        let heads = self
            .fleet
            .records
            .iter()
            .filter(|blob| blob.meta.labels.get(labels::RECORD) == Some(codec::HEAD));
        let mut rollouts = BTreeMap::new();
        for head in heads {
            let Some(name) = head
                .meta
                .labels
                .get(labels::ROLLOUT)
                .filter(|name| names::head(name) == head.meta.name)
            else {
                continue;
            };
            let known = self
                .rollouts
                .get(name)
                .and_then(|known| known.as_ref().ok());
            let surveyed = |stored: Arc<Record>| Rollout {
                survey: Arc::new(Survey::take(&stored, &self.fleet, self.at)),
                stored,
                head: head.meta.seen(),
            };
            let rollout = match known.filter(|known| known.head == head.meta.seen()) {
                Some(same) if all => Ok(surveyed(Arc::clone(&same.stored))),
                Some(same) => Ok(same.clone()),
                None => codec::decode(head, &self.fleet.records, known.map(|known| &*known.stored))
                    .map(Arc::new)
                    .map(surveyed),
            };
            rollouts.insert(name.to_owned(), rollout);
        }
        self.rollouts = rollouts;
    }

    /// When a survey goes out of date by time alone.
    pub(super) fn survey_due(&self) -> Option<Timestamp> {
        self.rollouts
            .values()
            .flatten()
            .filter_map(|rollout| rollout.survey.due)
            .min()
    }

    pub(super) fn lease_due(&self) -> Option<Timestamp> {
        self.fleet
            .leases
            .iter()
            .filter(|lease| lease.holder.is_some() && self.at < lease.expiry())
            .map(Lease::expiry)
            .min()
    }
}
