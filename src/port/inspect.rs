//! What is fetched only when somebody looks, as it is too bulky to watch for a whole fleet.

use jiff::Timestamp;

/// One of a node's conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub kind: String,
    pub status: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Condition {
    /// `Ready` should hold. Every other condition names a problem, and should not.
    pub fn is_well(&self) -> bool {
        self.status
            == if self.kind == "Ready" {
                "True"
            } else {
                "False"
            }
    }
}

/// The object that an Event is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    /// As the API spells it.
    pub kind: &'static str,
    pub name: String,
}

/// A Kubernetes Event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterEvent {
    pub about: About,
    pub at: Timestamp,
    pub warning: bool,
    pub reason: String,
    pub message: String,
    pub count: i32,
}
