//! The promises of a rollout, checked against what was stored and what really ran. It calls nothing of the engine.

mod admissions;
mod budget;
mod calendar;
mod judge;
mod ledger;
mod promise;
mod slots;
mod stages;
mod steps;

pub use calendar::time_zone_name;
pub use judge::{Author, Oracle};
pub use ledger::Trouble;
pub use promise::Verdict;
