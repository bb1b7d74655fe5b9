//! What is remembered about a rollout. See [`Record`]; only [`format`] knows how it is stored.

mod admission;
mod adoption;
mod amendment;
mod as_asked;
mod brake;
mod budget;
mod by_store;
mod entry;
mod event;
mod failure;
mod floor;
pub mod format;
mod history;
mod hold;
mod observations;
mod progress;
mod pull;
mod release;
mod rollout;
mod run;
mod stack;
mod stage;
mod steps;
mod storage;

pub use admission::Admission;
pub use adoption::{Adoption, CLAIM, FENCE, RESTRICTED, read_fence, write_fence};
pub use amendment::Amendment;
pub use brake::{Brake, BrakeKind};
pub use budget::Budget;
pub use by_store::{ByStore, OfStore};
pub use entry::{Course, Entry, KnownCluster};
pub use event::{Action, Event, ITSELF};
pub use failure::{Cause, Failure, FailureOf};
pub use history::History;
pub use hold::Hold;
pub use observations::{
    Crash, Exits, Interruption, InterruptionKind, Observations, Readiness, Strays, Written,
};
pub use progress::{Progress, Transition};
pub use pull::{Pull, PullState};
pub use release::{Outcome, Release, ShortWaves};
pub use rollout::Record;
pub use run::{Run, RunState};
pub use stage::{Checked, Goal, Soak};
