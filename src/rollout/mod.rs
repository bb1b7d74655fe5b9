//! The rules of a rollout. Nothing here does I/O or reads a clock.
//!
//! [`Survey::take`] says how things stand, [`apply`] turns an operator's intent into the next record, and [`plan`]
//! gives the driver's next record and writes.

pub mod adoption;
pub mod ahead;
mod baseline;
pub mod calendar;
pub mod causes;
pub mod checks;
pub mod codec;
pub mod configs;
mod describe;
mod digests;
pub mod failures;
pub mod features;
mod fit;
pub mod gate;
pub mod handover;
pub mod health;
pub mod history;
mod intent;
pub mod inventory;
pub mod names;
mod observe;
mod placeholder;
pub mod plan;
pub mod policy;
pub mod preview;
pub mod promql;
pub mod pull;
mod queue;
pub mod record;
pub mod release;
pub mod settings;
mod site;
mod soak;
mod start;
pub mod survey;
mod tampering;
mod upkeep;
pub mod watch;
pub mod waves;
pub mod workload;
mod writes;

pub use intent::{Applied, Effect, Intent, Rejection, Request, Target, apply};
pub use plan::{Evidence, Refusal, Task, plan};
pub use record::Record;
pub use site::Site;
pub use start::{Origin, Start};
pub use survey::{Phase, State, Store, Survey};

/// A store's name: the name of its node.
pub type Name = std::sync::Arc<str>;
