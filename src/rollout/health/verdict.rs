//! What the judge says of one store.

use jiff::Timestamp;
use serde::Serialize;

use super::delivery::Delivery;
use super::stack_verdict::StackVerdict;
use crate::fleet::text;
use crate::rollout::record::Observations;
use std::sync::Arc;

const LONGEST_REASON: usize = 300;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// Whether it has a ready pod, of any release.
    pub serving: bool,
    /// Whether its admission's pod is available and the old one gone. It may have crashed on the way.
    pub runs_target: bool,
    /// Whether that pod is available, even if an adopted workload has yet to leave.
    pub up: bool,
    pub health: Health,
    pub delivery: Delivery,
    /// Why the kubelet turns away each pod of this template, if it does.
    pub rejection: Option<String>,
    /// Whether the controller has left the old pod running for longer than it should have.
    pub old_pod_is_overdue: bool,
    /// When time alone will change the verdict.
    pub due: Option<Timestamp>,
    /// What to remember for the next verdict.
    pub observations: Option<Arc<Observations>>,
    pub stack: Option<Arc<StackVerdict>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Health {
    /// Never admitted, or gone.
    #[default]
    Unknown,
    Offline,
    /// It went offline while it had the release to prove, and its grace has not run out.
    OfflineInGrace,
    /// On its way up, and held up by this.
    Starting(String),
    /// It has an error that may pass.
    Doubtful(String),
    /// Its node is coming back from a reboot.
    Rebooting(String),
    /// Its node is under pressure, or has no room.
    Short(String),
    /// A person has cordoned, drained or tainted its node.
    Drained(String),
    Arrived,
    Failing {
        reason: String,
        since: Timestamp,
    },
}

/// Whose fault it is that a store does not run its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Release,
    /// Not known yet.
    Unknown,
    Store,
    Person,
}

impl Health {
    /// What keeps a store waiting that may yet come up by itself.
    pub fn holdup(&self) -> Option<&str> {
        match self {
            Self::Starting(reason) | Self::Doubtful(reason) | Self::Rebooting(reason) => {
                Some(reason)
            }
            _ => None,
        }
    }

    /// Of several parts, the one with the highest speaks for the store.
    fn gravity(&self) -> u8 {
        match self {
            Self::Arrived => 0,
            Self::Unknown | Self::Offline | Self::OfflineInGrace => 1,
            Self::Starting(_) => 2,
            Self::Doubtful(_) => 3,
            Self::Rebooting(_) => 4,
            Self::Short(_) => 5,
            Self::Drained(_) => 6,
            Self::Failing { .. } => 7,
        }
    }

    /// What on its node keeps a store from coming up.
    pub fn obstacle(&self) -> Option<&str> {
        match self {
            Self::Short(reason) | Self::Drained(reason) => Some(reason),
            _ => None,
        }
    }
}

impl Verdict {
    pub(super) fn of(health: Health) -> Self {
        Self {
            health,
            ..Self::default()
        }
    }

    pub(super) fn starting(holdup: &str) -> Self {
        Self::of(Health::Starting(holdup.to_owned()))
    }

    pub(super) fn arrived() -> Self {
        Self {
            runs_target: true,
            up: true,
            ..Self::of(Health::Arrived)
        }
    }

    pub(super) fn failing(reason: &str, since: Timestamp) -> Self {
        Self::of(Health::Failing {
            reason: text::shorten(reason, LONGEST_REASON),
            since,
        })
    }

    /// The verdict holds until `due` at the latest.
    pub(super) fn until(self, due: Timestamp) -> Self {
        Self {
            due: Some(self.due.map_or(due, |earlier| earlier.min(due))),
            ..self
        }
    }

    /// The verdict on a whole that has both parts.
    pub(super) fn and(self, other: Self) -> Self {
        let is_graver = other.health.gravity() > self.health.gravity();
        Self {
            runs_target: self.runs_target && other.runs_target,
            up: self.up && other.up,
            health: if is_graver { other.health } else { self.health },
            rejection: self.rejection.or(other.rejection),
            due: self.due.into_iter().chain(other.due).min(),
            ..self
        }
    }

    /// Puts the name of what it is about before its reason.
    pub(super) fn about(mut self, subject: &str) -> Self {
        match &mut self.health {
            Health::Starting(reason)
            | Health::Doubtful(reason)
            | Health::Rebooting(reason)
            | Health::Short(reason)
            | Health::Drained(reason)
            | Health::Failing { reason, .. } => *reason = format!("{subject}: {reason}"),
            Health::Unknown | Health::Offline | Health::OfflineInGrace | Health::Arrived => {}
        }
        self
    }

    /// Whether its admission has yet to be written, or for a stack any part of it.
    pub fn has_writes_left(&self) -> bool {
        match &self.stack {
            Some(stack) => stack.has_writes_left,
            None => self.delivery == Delivery::Unwritten,
        }
    }

    pub fn is_failing(&self) -> bool {
        matches!(self.health, Health::Failing { .. })
    }

    /// Whether the outcome is still open. A shortage leaves it open only while it could yet count against the release.
    pub fn is_undecided(&self) -> bool {
        match self.health {
            Health::Short(_) => self.due.is_some(),
            _ => self.health.holdup().is_some(),
        }
    }

    pub fn fault(&self) -> Option<Fault> {
        match self.health {
            Health::Failing { .. } => Some(Fault::Release),
            Health::Doubtful(_) | Health::OfflineInGrace => Some(Fault::Unknown),
            Health::Rebooting(_) | Health::Short(_) | Health::Offline => Some(Fault::Store),
            Health::Drained(_) => Some(Fault::Person),
            Health::Unknown | Health::Starting(_) | Health::Arrived => {
                self.drift().map(|_| Fault::Person)
            }
        }
    }

    pub fn drift(&self) -> Option<&str> {
        if let Some(stack) = &self.stack {
            return stack.drift.as_deref();
        }
        match self.delivery {
            Delivery::Edited => Some("its Deployment was edited by hand"),
            Delivery::Deleted => Some("its Deployment was deleted by hand"),
            _ => None,
        }
    }

    pub fn has_crashed(&self) -> bool {
        self.observations
            .as_ref()
            .is_some_and(|seen| seen.crash.is_some())
    }

    /// Whether it was up once, and then down or replaced.
    pub fn went_down(&self) -> bool {
        self.observations
            .as_ref()
            .is_some_and(|seen| seen.went_down)
    }

    /// Since when its pod has been ready without a break, if it runs its target and nothing is wrong.
    pub fn healthy_since(&self) -> Option<Timestamp> {
        self.observations
            .as_ref()
            .filter(|_| self.health == Health::Arrived)?
            .up_since
    }
}
