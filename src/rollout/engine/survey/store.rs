//! How one store stands. Its serialised form is a store in the JSON of `status`.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::news::ClusterNews;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::health::{ComponentStatus, Fault, Verdict};
use crate::rollout::record::{Amendment, Hold, OfStore};
use crate::rollout::spec::{Method, Site, Stage, StoreId, Zone};

/// Where several would be true of a store, it shows the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Gone,
    Held,
    Failing,
    Offline,
    Drifted,
    Blocked,
    RolledBack,
    Waiting,
    Queued,
    Updating,
    Updated,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl State {
    /// Whether an operator would want to look at it.
    pub fn is_trouble(self) -> bool {
        matches!(
            self,
            Self::Gone | Self::Failing | Self::Offline | Self::Drifted | Self::Blocked
        )
    }
}

/// What is under way on a store, whichever state it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Idle,
    Queued,
    Updating,
}

/// Whether a queued store waits for its images. It pulls them outside its window too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Images {
    NotAwaited,
    ToPull,
    Pulling,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Store {
    pub name: StoreId,
    pub zone: Zone,
    pub wave: Stage,
    pub state: State,
    pub reason: Option<String>,
    pub hold: Option<Arc<Hold>>,
    /// Whose fault it is, if it does not run its target.
    pub fault: Option<Fault>,
    /// Whether it counts against the release's failure budget.
    pub counted: bool,
    pub online: bool,
    /// Whether it has a ready pod, of any release. For one that is offline, whether it had when it was last heard of.
    pub serving: bool,
    pub running: Option<ReleaseNumber>,
    pub target: Option<ReleaseNumber>,
    pub baseline: Option<ReleaseNumber>,
    pub released: bool,
    /// Since when it has been failing or offline.
    pub since: Option<Timestamp>,
    /// When its window opens, if it is queued for that.
    pub until: Option<Timestamp>,
    /// Whether rollwave itself sent it back to its baseline, or to its earlier details.
    pub reverted: bool,
    /// The restart or the new details that it is yet to be admitted for.
    pub awaits: Option<Amendment>,
    /// The last lines of the pod that failed there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    /// These two are set for a stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub components: Option<Arc<[ComponentStatus]>>,
    /// It is set where a store can be several nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<Vec<NodeState>>,
    /// It is set where a store is a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Box<ClusterNews>>,
    /// The release whose one-way Job keeps older code off it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<ReleaseNumber>,
    /// A staged ConfigMap that somebody has deleted, and that a driver puts back.
    #[serde(rename = "missingConfig", skip_serializing_if = "Option::is_none")]
    pub missing_config: Option<String>,

    #[serde(skip)]
    pub work: Work,
    /// Whether the work is a rollback.
    #[serde(skip)]
    pub returning: bool,
    /// Whether it was rolled back from this release, however far that has got.
    #[serde(skip)]
    pub taken_back: bool,
    #[serde(skip)]
    pub(in crate::rollout) verdict: Verdict,
    #[serde(skip)]
    pub(in crate::rollout::engine) images: Images,
    /// Whether it keeps its own pod because the adopted workload cannot take it back.
    #[serde(skip)]
    pub(in crate::rollout::engine) cannot_be_handed_back: bool,
    /// How it would be updated, if it could be admitted now.
    #[serde(skip)]
    pub(in crate::rollout::engine) admissible: Option<Method>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeState {
    pub name: String,
    pub online: bool,
}

impl NodeState {
    pub(super) fn of_several(site: &Site) -> Option<Vec<Self>> {
        let states = site.nodes().map(|node| Self {
            name: node.name.clone(),
            online: node.ready,
        });
        site.lone_node().is_none().then(|| states.collect())
    }
}

impl OfStore for Store {
    fn store(&self) -> &StoreId {
        &self.name
    }
}

impl Store {
    pub fn is_busy(&self) -> bool {
        self.work != Work::Idle
    }

    pub(super) fn show_as_drifted(&mut self, reason: &str) {
        self.state = State::Drifted;
        self.reason = Some(reason.to_owned());
        self.work = Work::Idle;
        self.returning = false;
        self.taken_back = false;
    }

    pub fn awaits_images(&self) -> bool {
        self.images != Images::NotAwaited
    }

    /// Whether it serves nothing although it has had a release to serve.
    pub fn is_down(&self) -> bool {
        let has_served = self.baseline.is_some() || self.verdict.went_down();
        !self.serving && self.target.is_some() && has_served
    }

    /// Whether it does not run what it should, and nothing is under way on it.
    pub fn is_behind(&self) -> bool {
        let is_concerned = self.released || self.reverted || self.running != self.target;
        is_concerned && self.state != State::Updated && !self.is_busy()
    }

    pub fn up_since(&self) -> Option<Timestamp> {
        self.verdict.healthy_since()
    }

    /// The nodes that are down while the store is online.
    pub fn nodes_down(&self) -> Vec<&str> {
        let down = self
            .nodes
            .iter()
            .flatten()
            .filter(|node| self.online && !node.online);
        down.map(|node| node.name.as_str()).collect()
    }

    /// Its reason, and whatever else an operator should know of it.
    pub fn remarks(&self) -> String {
        let mut remarks = Vec::from_iter(self.hold.as_ref().map(ToString::to_string));
        remarks.extend(self.reason.clone());
        let down = self.nodes_down();
        if !down.is_empty() {
            remarks.push(format!(
                "{} down: {}",
                text::count(down.len(), "node"),
                text::some_of(&down, 3)
            ));
        }
        remarks.extend(self.cluster.iter().flat_map(|news| news.remarks()));
        if self.reverted {
            remarks.push("reverted".to_owned());
        }
        match self.awaits {
            Some(Amendment::Details) => remarks.push("has new details to get".to_owned()),
            Some(Amendment::Restart) => remarks.push("is to be restarted".to_owned()),
            None => {}
        }
        if let Some(name) = &self.missing_config {
            remarks.push(format!(
                "ConfigMap {name} was deleted; a driver puts it back"
            ));
        }
        remarks.join("; ")
    }
}
