//! What drivers have seen of a store since its latest admission.
//!
//! Every time here is the API server's, taken when a driver first saw the thing. What a node says of time is kept only
//! as a fingerprint, to tell one event from the next.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fleet::objects::Fingerprint;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Watch {
    /// Of the node's boot id.
    #[serde(skip_serializing_if = "is_default")]
    pub boot: Option<Fingerprint>,
    /// Of the last change of the node's readiness.
    #[serde(skip_serializing_if = "is_default")]
    pub link: Option<Fingerprint>,
    /// Of the pod's uid.
    #[serde(skip_serializing_if = "is_default")]
    pub pod: Option<Fingerprint>,
    /// Of the last change of the pod's readiness, while a loss of it would count.
    #[serde(skip_serializing_if = "is_default")]
    pub readiness: Option<Fingerprint>,
    #[serde(skip_serializing_if = "is_default")]
    pub exits: Exits,
    /// The Deployment as it was written, before anybody could edit it.
    #[serde(skip_serializing_if = "is_default")]
    pub written: Option<Written>,
    /// Since when the pod has been ready without a break.
    #[serde(skip_serializing_if = "is_default")]
    pub up_since: Option<Timestamp>,
    /// Whether it was up once, and then down or replaced.
    #[serde(skip_serializing_if = "is_default")]
    pub went_down: bool,
    /// When the deadline began to run again. At first it runs from the write.
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub offline_since: Option<Timestamp>,
    /// Whether a person's cordon or taint keeps its pod from being scheduled.
    #[serde(skip_serializing_if = "is_default")]
    pub drained: bool,
    /// Since when it has had an error that may pass.
    #[serde(skip_serializing_if = "is_default")]
    pub error_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub interruption: Option<Interruption>,
    /// How long the interruptions that are over lasted, in all.
    #[serde(skip_serializing_if = "is_default")]
    pub interrupted_seconds: i64,
    /// It stands although the pod is ready again.
    #[serde(skip_serializing_if = "is_default")]
    pub crash: Option<Crash>,
}

/// How often the containers of one pod have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exits {
    /// In the containers whose last end the runtime saw.
    pub crashed: u32,
    /// In those whose last end it missed, as after a power cut.
    pub lost: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub generation: i64,
    pub spec: Fingerprint,
}

/// A time in which the store, and not the release, keeps the pod down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interruption {
    pub kind: InterruptionKind,
    pub since: Timestamp,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InterruptionKind {
    /// The node has a new boot id, and its kubelet has yet to report on the pod.
    RebootUnreported,
    /// It lasts until the pod is ready again.
    Reboot,
    /// Pressure or a lack of room. It lasts as long as its cause.
    Shortage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
