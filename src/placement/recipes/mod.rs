//! The fixes that `place` applies to a Deployment, and what each would do to it.

pub(super) mod deadlock;
pub(super) mod one_zone;
pub mod placed;
mod plan;
mod planner;
mod recipe;
mod refusals;
mod rules;
mod update_watch;

pub use plan::{FollowUp, Plan, Request};
pub use planner::plan;
pub use recipe::{Recipe, Spreading};
pub use refusals::{check, check_lands};
pub use update_watch::UpdateWatch;
