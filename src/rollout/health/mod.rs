//! The one judge of a store: whether it serves, whether it runs its target, and whose fault it is if not.
//!
//! [`judge`] reads the record and the cluster and changes neither. What it wants remembered is in the verdict.

mod adopted;
pub mod ahead;
mod case;
pub mod config_map;
mod delivery;
mod deployment;
pub mod errors;
mod exits;
mod interruptions;
mod judge;
mod moved_tags;
mod observed;
mod pod;
mod sight;
pub mod stack;
mod stack_objects;
mod stack_verdict;
mod store;
pub mod tampering;
mod verdict;

pub use adopted::Adopted;
pub use delivery::Delivery;
pub use exits::container_to_blame;
pub use judge::{FleetHealth, Judged, judge};
pub use moved_tags::{MovedTag, Pulled};
pub use observed::{Index, Observed};
pub use sight::{Sight, why_shared};
pub use stack_objects::{StackIndex, StackObjects};
pub use stack_verdict::{Action, ComponentState, ComponentStatus, RunningJob};
pub use store::fresh_observations;
pub use verdict::{Fault, Health, Verdict};
