//! What a rehearsal begins with: a rollout, its fleet, and what is to go wrong.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;

use crate::fleet::{Fleet, text};
use crate::rollout::engine::waves::{self, Candidate};
use crate::rollout::record::{BrakeKind, Record};
use crate::rollout::spec::{Members, Period, StoreId, Traits, names};
use crate::sim::{Assumed, Fault};

const USAGE: &str =
    "expected all, zone:ZONE, label:SELECTOR, data:COLUMN=VALUE or a list of stores";

/// Some stores, as `--fail` and `--offline` name them.
#[derive(Clone, Debug)]
pub enum Where {
    All,
    Some(Members),
}

impl FromStr for Where {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "all" {
            return Ok(Self::All);
        }
        match Members::read(text, USAGE)? {
            Members::Failing => Err(USAGE.to_owned()),
            members => Ok(Self::Some(members)),
        }
    }
}

impl fmt::Display for Where {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Some(members) => members.fmt(f),
        }
    }
}

#[derive(Clone, Default)]
pub struct Mishaps {
    /// The stores on which the release crashes.
    pub failing: Vec<StoreId>,
    /// How long it works there first.
    pub after: Option<Period>,
    /// The stores whose links are down from the beginning to the end.
    pub offline: Vec<StoreId>,
}

#[derive(Clone)]
pub struct Plot {
    pub record: Record,
    pub fleet: Fleet,
    pub begins: Timestamp,
    pub pod_start: Period,
    pub mishaps: Mishaps,
}

impl Plot {
    /// The stores that match any of these. Each must match one, or a slip would pass for a release that does no harm.
    pub fn find(&self, all: &[Where]) -> Result<Vec<StoreId>, String> {
        let spec = &self.record.release.spec;
        let sites = self.record.sites(&self.fleet);
        let traits = Traits::new(&spec.inventory, sites.clone());
        let present = self
            .record
            .stores
            .iter()
            .filter_map(|entry| sites.of(&entry.name));
        let candidates: Vec<Candidate> = present
            .map(|site| Candidate::new(spec, &site, &traits))
            .collect();

        let mut found = Vec::new();
        for wanted in all {
            let stores = match wanted {
                Where::All => self.record.stores.names(|_| true),
                Where::Some(members) => waves::select(members, &candidates, &traits)
                    .map_err(|cause| format!("{wanted}: {cause}"))?,
            };
            if stores.is_empty() {
                return Err(format!("{wanted}: it matches no store"));
            }
            found.extend(stores);
        }
        found.sort_by(|a, b| text::natural(a, b));
        found.dedup();
        Ok(found)
    }

    pub(super) fn assumed(&self) -> Assumed {
        let Mishaps { failing, after, .. } = &self.mishaps;
        let fault = Fault {
            release: self.record.release.number,
            stores: Arc::new(
                failing
                    .iter()
                    .map(|store| names::store_label(store))
                    .collect(),
            ),
            after: after.map(Period::get).unwrap_or_default(),
        };
        Assumed {
            start: self.pod_start.get(),
            fault: (!failing.is_empty()).then_some(fault),
        }
    }

    /// What the rehearsal takes for granted, in words.
    pub(super) fn assumptions(&self) -> Vec<String> {
        let record = &self.record;
        let policy = record.policy();
        let start = self.pod_start;
        let mut said = vec![if record.is_stack() {
            format!(
                "a pod takes {start} to be ready, and as long do a pull and a Job, which succeeds (--pod-start)"
            )
        } else {
            format!("a pod takes {start} to be ready, and a pull takes as long (--pod-start)")
        }];
        let mut say = |applies: bool, words: &str| said.extend(applies.then(|| words.to_owned()));

        let is_paused = record
            .brake
            .as_ref()
            .is_some_and(|brake| brake.kind == BrakeKind::Paused);
        say(is_paused, "the pause is lifted now");
        say(
            policy.every.is_none(),
            "a person promotes each stage as soon as its gates open",
        );
        say(
            !policy.approve.is_empty(),
            "a person approves at once, at any hour",
        );
        say(!policy.checks.is_empty(), "the checks pass");
        say(
            !self.mishaps.failing.is_empty(),
            "nobody steps in after a failure",
        );
        say(
            true,
            "a driver runs throughout, and every write is accepted",
        );
        say(
            true,
            "stores that are offline, blocked or failing now stay so, and no other changes",
        );
        if let Some(why) = self
            .fleet
            .neighbours
            .denial()
            .filter(|_| !record.has_clusters())
        {
            say(
                true,
                &format!("other namespaces' pods take no room, as they cannot be seen: {why}"),
            );
        }
        for kind in record.stack_resources() {
            let is_unseen = self.fleet.stacks.denial(&kind).is_some();
            say(
                is_unseen,
                &format!(
                    "each {} is as it should be, as they cannot be seen",
                    kind.kind
                ),
            );
        }
        said
    }
}
