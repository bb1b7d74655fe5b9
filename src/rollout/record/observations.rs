//! What drivers have seen of a store since its latest admission.
//!
//! Every time here is the API server's, taken when a driver first saw the thing. What a node says of time is kept only
//! as a fingerprint, to tell one event from the next.

use jiff::Timestamp;

use crate::fleet::objects::Fingerprint;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// It stands for the node's boot id.
    pub boot: Option<Fingerprint>,
    /// It stands for the last change of the node's readiness.
    pub link: Option<Fingerprint>,
    /// It stands for the pod's uid.
    pub pod: Option<Fingerprint>,
    /// It is set while a loss of the pod's readiness would count.
    pub readiness: Option<Readiness>,
    pub exits: Exits,
    /// The Deployment as it was written, before anybody could edit it.
    pub written: Option<Written>,
    /// Since when the pod has been ready without a break.
    pub up_since: Option<Timestamp>,
    /// Whether it was up once, and then down or replaced.
    pub went_down: bool,
    /// When the deadline began to run again. At first it runs from the write.
    pub waiting_since: Option<Timestamp>,
    pub offline_since: Option<Timestamp>,
    /// Whether a person keeps its pod away: by a cordon, a taint, or scaling it to zero.
    pub drained: bool,
    /// Since when it has had an error that may pass.
    pub error_since: Option<Timestamp>,
    pub interruption: Option<Interruption>,
    /// How long the interruptions that are over lasted, in all.
    pub interrupted_seconds: i64,
    /// It stands although the pod is ready again.
    pub crash: Option<Crash>,
    pub strays: Option<Strays>,
    /// In a stack, the same for each pod that should keep running, beside what stands for its workload's name. The
    /// fields above then sum these up.
    pub pods: Arc<[(Fingerprint, Observations)]>,
}

impl Observations {
    /// Takes what has been seen of a stack's pods, and sums it up.
    pub fn take_pods(&mut self, pods: Vec<(Fingerprint, Self)>) {
        let each = || pods.iter().map(|(_, seen)| seen);
        self.up_since = each().filter_map(|seen| seen.up_since).max();
        self.went_down = each().any(|seen| seen.went_down);
        self.crash = each().find_map(|seen| seen.crash.clone());
        // Most stores have no news, and then every copy of the record shares one list.
        if *self.pods != *pods {
            self.pods = pods.into();
        }
    }
}

/// In a store of several nodes, the time for which pods have been on one that is down or has left it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strays {
    /// It stands for the store's nodes and their readiness. When that changes, the time begins again.
    pub nodes: Fingerprint,
    pub since: Timestamp,
}

/// A pod as it was found ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readiness {
    /// It stands for the last change of its readiness.
    pub changed: Fingerprint,
    /// Its resource version, while it has only just come up. A view that has an earlier one lags.
    pub version: Option<u64>,
}

/// How often the containers of one pod have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exits {
    /// It counts the containers whose last end the runtime saw.
    pub crashed: u32,
    /// It counts those whose last end the runtime missed, as after a power cut.
    pub lost: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub generation: i64,
    pub spec: Fingerprint,
}

/// A time in which the store, and not the release, keeps the pod down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interruption {
    pub kind: InterruptionKind,
    pub since: Timestamp,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterruptionKind {
    /// The node has a new boot id, and its kubelet has yet to report on the pod.
    RebootUnreported,
    /// It lasts until the pod is ready again.
    Reboot,
    /// The node is under pressure, or lacks room. It lasts as long as its cause.
    Shortage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub reason: String,
    pub since: Timestamp,
}

impl Crash {
    pub fn new(reason: &str, since: Timestamp) -> Self {
        Self {
            reason: reason.to_owned(),
            since,
        }
    }
}
