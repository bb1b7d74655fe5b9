//! The offer to make a change by force.

use crate::fleet::ReleaseNumber;
use crate::ops::Error;
use crate::rollout::engine::Gate;
use crate::rollout::intent::{Intent, Rejection, Target};
use crate::rollout::record::Record;
use crate::rollout::status::Status;

/// The key that takes up the offer.
pub const KEY: char = 'f';

/// What `--force` would ask for. Taking up the offer only opens its dialog, and the engine may still refuse.
pub struct Forced {
    /// The release that was on the screen when the first key was pressed.
    pub release: ReleaseNumber,
    pub intent: Intent,
}

impl Forced {
    /// `None` for an intent that has no such twin, or is one.
    pub fn of(release: ReleaseNumber, intent: &Intent) -> Option<Self> {
        let mut intent = intent.clone();
        match &mut intent {
            Intent::Promote { force, .. }
            | Intent::IgnoreWindow { force, .. }
            | Intent::Resume { force }
                if !*force =>
            {
                *force = true
            }
            _ => return None,
        }
        Some(Self { release, intent })
    }

    /// For the hint beside its key.
    pub fn does(&self) -> &'static str {
        match self.intent {
            Intent::Resume { .. } => "waive, on the record",
            _ => "pass the gate, on the record",
        }
    }

    /// Whether this is the kind of refusal that force is for.
    pub fn answers(&self, refusal: &Error) -> bool {
        matches!(
            (&self.intent, refusal),
            (
                Intent::Promote { .. } | Intent::IgnoreWindow { .. },
                Error::Rejected(Rejection::NotYet(_))
            ) | (
                Intent::Resume { .. },
                Error::Rejected(Rejection::Stopped(_))
            )
        )
    }

    /// Whether force would do more than the plain change, which leads to `next`.
    pub fn goes_beyond(&self, next: Option<&Record>, status: &Status) -> bool {
        match (&self.intent, next) {
            (Intent::Resume { .. }, Some(_)) => status.failures().counted > 0,
            (
                Intent::Promote {
                    target: Target::Stage(stage),
                    ..
                },
                _,
            ) if next.unwrap_or(&status.record).stage < *stage => true,
            (Intent::Promote { .. }, None) => matches!(status.gate(), Some(Gate::TagMoved(_))),
            _ => false,
        }
    }
}
