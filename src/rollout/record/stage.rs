//! What the record holds about the stage that is promoted, and the one to come.

use jiff::Timestamp;

use crate::rollout::spec::Stage;

/// How far the promoted stage has got. It is kept only for a release with a soak or checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soak {
    /// Its stores are still being updated.
    Settling,
    /// It has been soaking since then.
    Running(Timestamp),
    /// Its soak ended then.
    Over(Timestamp),
}

impl Soak {
    /// Whether the soak was over by then, so that a check which ran then speaks for the stage.
    pub fn was_over_at(self, time: Timestamp) -> bool {
        matches!(self, Self::Over(ended) if ended <= time)
    }
}

/// A run of the checks. The record keeps the last one that was news.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    pub stage: Stage,
    pub at: Timestamp,
    pub failure: Option<String>,
}

/// A stage to go on to, gate by gate.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub stage: Stage,
    pub by: String,
}

impl Goal {
    /// For an intent that leads further than it says.
    pub fn warning(&self) -> String {
        format!(
            "it then goes on to stage {}, as {} asked",
            self.stage, self.by
        )
    }
}
