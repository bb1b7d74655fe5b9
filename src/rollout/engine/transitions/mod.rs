//! What the record learns from the verdicts and from a driver's evidence.

pub mod checks;
mod details;
mod each_store;
pub mod expiry;
pub mod halt;
mod pulls;
pub mod refusals;
mod revert;
pub mod roster;
mod verdicts;

pub use each_store::{Changes, apply, note_obstacles};
