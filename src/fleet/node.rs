//! A node, as far as a rollout cares.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::labels::{self, Labels};
use super::resources::Resources;
use super::table::Keyed;

pub const NO_ZONE: &str = "(none)";
pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
pub const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    pub annotations: Labels,
    pub taints: Vec<Taint>,
    pub cordoned: bool,
    pub ready: bool,
    /// When `ready` last changed. Mostly its kubelet writes this, by a clock that may be wrong.
    pub since: Option<Timestamp>,
    /// It is new each time the machine starts.
    pub boot_id: Box<str>,
    pub pressure: Option<Pressure>,
    pub allocatable: Resources,
    pub max_pods: i64,
    /// The versions of its `kubelet`, `kernel` and `runtime`, as far as it reports them.
    pub versions: Labels,
}

/// What a node is so short of that its kubelet evicts pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pressure {
    Disk,
    Memory,
    Pid,
}

impl fmt::Display for Pressure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Disk => "disk pressure",
            Self::Memory => "memory pressure",
            Self::Pid => "PID pressure",
        })
    }
}

impl Node {
    pub fn zone_key<'a>(&self, custom: Option<&'a str>) -> &'a str {
        zone_key(&self.labels, custom)
    }

    pub fn zone(&self, custom: Option<&str>) -> &str {
        zone(&self.labels, custom)
    }

    /// The name of its group, where the nodes are grouped by the label with this key.
    pub fn group(&self, key: &str) -> Option<String> {
        let value = self.labels.get(key).filter(|value| !value.is_empty())?;
        Some(value.to_ascii_lowercase())
    }

    pub fn is_control_plane(&self) -> bool {
        is_control_plane(&self.labels)
    }
}

/// The key of the label that names the zone of a node with these labels.
pub fn zone_key<'a>(own: &Labels, custom: Option<&'a str>) -> &'a str {
    if let Some(custom) = custom {
        return custom;
    }
    let has = |key| own.get(key).is_some();
    if !has(labels::ZONE) && has(labels::LEGACY_ZONE) {
        labels::LEGACY_ZONE
    } else {
        labels::ZONE
    }
}

pub fn zone<'a>(own: &'a Labels, custom: Option<&str>) -> &'a str {
    own.get(zone_key(own, custom))
        .filter(|zone| !zone.is_empty())
        .unwrap_or(NO_ZONE)
}

pub fn is_control_plane(own: &Labels) -> bool {
    [
        "node-role.kubernetes.io/control-plane",
        "node-role.kubernetes.io/master",
    ]
    .iter()
    .any(|role| own.get(role).is_some())
}

impl Keyed for Node {
    fn key(&self) -> &str {
        &self.name
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
    /// In a toleration: every effect.
    #[serde(rename = "")]
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: Effect,
}

impl Taint {
    /// Whether the node controller set it for a lost link, and will lift it soon after the node is back.
    pub fn follows_link(&self) -> bool {
        self.key == NOT_READY || self.key == UNREACHABLE
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{sign}{}:{:?}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: Match,
    pub value: String,
    pub effect: Option<Effect>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Match {
    #[default]
    #[serde(alias = "")]
    Equal,
    Exists,
    /// An operator of a newer server, which is taken to tolerate nothing.
    #[serde(other)]
    Unknown,
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let covers_effect = self
            .effect
            .is_none_or(|effect| effect == Effect::Any || effect == taint.effect);
        let covers_key = self.key.is_empty() || self.key == taint.key;
        let covers_value = match self.operator {
            Match::Exists => true,
            Match::Equal => self.value == taint.value,
            Match::Unknown => false,
        };
        covers_effect && covers_key && covers_value
    }
}
