//! `promote`: releases a stage, or stores by name.

mod by_name;
mod by_stage;
mod gates;
mod outlook;

pub use by_name::stores;
pub use by_stage::{stage, stage_title};
