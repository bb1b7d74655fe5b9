//! How one component stands on one store.

use crate::fleet::Pod;
use crate::rollout::health::stack_verdict::{Action, ComponentState};
use crate::rollout::health::verdict::{Health, Verdict};

pub enum Finding<'a> {
    /// It has yet to be written, and its step has not come.
    Unwritten,
    /// It needs no write, and is not judged until its step has come.
    Unchanged,
    /// It is a Service whose new selector matches no ready pod yet. That keeps no step back.
    AwaitsPods(Action),
    Due(Action),
    /// It is a Job that is not to run.
    Skipped,
    /// The user may not see objects of its kind.
    Unseen,
    Deleted,
    Judged(Box<Judgement<'a>>),
}

#[derive(Default)]
pub struct Judgement<'a> {
    pub verdict: Verdict,
    /// The pod that is likeliest to say why it fails.
    pub pod: Option<&'a Pod>,
    /// Whether this admission has written it.
    pub is_written: bool,
    pub is_edited: bool,
    pub has_a_new_pod: bool,
}

impl<'a> From<Verdict> for Finding<'a> {
    fn from(verdict: Verdict) -> Self {
        Self::Judged(Box::new(Judgement {
            verdict,
            ..Judgement::default()
        }))
    }
}

impl<'a> Finding<'a> {
    pub fn judgement(&self) -> Option<&Judgement<'a>> {
        match self {
            Self::Judged(judgement) => Some(judgement),
            _ => None,
        }
    }

    pub fn needs_a_write(&self) -> bool {
        matches!(self, Self::Unwritten | Self::AwaitsPods(_) | Self::Due(_))
    }

    /// Whether the next step may begin, as far as this component goes.
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Judged(judgement) => judgement.verdict.health == Health::Arrived,
            Self::AwaitsPods(_) | Self::Skipped | Self::Unseen => true,
            Self::Unwritten | Self::Unchanged | Self::Due(_) | Self::Deleted => false,
        }
    }

    /// The same in a rollback, which waits only for what it has written and can yet come up.
    pub fn lets_a_rollback_by(&self) -> bool {
        match self {
            Self::Judged(judgement) => !judgement.is_written || !judgement.verdict.is_undecided(),
            _ => self.is_settled(),
        }
    }

    pub fn drift(&self) -> Option<&'static str> {
        match self {
            Self::Deleted => Some("deleted by hand"),
            Self::Judged(judgement) if judgement.is_edited => Some("edited by hand"),
            _ => None,
        }
    }

    pub fn state_and_reason(&self) -> (ComponentState, Option<&str>) {
        let health = match self {
            Self::Unwritten | Self::Unchanged => return (ComponentState::Waiting, None),
            Self::AwaitsPods(_) => {
                return (
                    ComponentState::Waiting,
                    Some("for a ready pod with its new selector"),
                );
            }
            Self::Due(_) => return (ComponentState::Updating, Some("to be written")),
            Self::Skipped => return (ComponentState::Skipped, None),
            Self::Unseen => return (ComponentState::Unknown, Some("you may not list its kind")),
            Self::Deleted => return (ComponentState::Drifted, self.drift()),
            Self::Judged(judgement) => &judgement.verdict.health,
        };
        match health {
            Health::Failing { reason, .. } => (ComponentState::Failing, Some(reason)),
            _ if self.drift().is_some() => (ComponentState::Drifted, self.drift()),
            Health::Arrived => (ComponentState::Healthy, None),
            Health::Unknown | Health::Offline | Health::OfflineInGrace => {
                (ComponentState::Unknown, None)
            }
            _ => (
                ComponentState::Updating,
                health.holdup().or(health.obstacle()),
            ),
        }
    }
}
