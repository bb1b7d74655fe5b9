//! The verdict on a store that runs a stack. [`judge`] walks its steps in order, and stops at one that is not healthy.

mod adopted;
mod blind;
mod finding;
mod jobs;
mod judge;
mod other;
mod removal;
mod steps;
mod strays;
mod upkeep;
mod workload;

pub use judge::judge;
pub use removal::withdraw;
