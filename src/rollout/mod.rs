//! The rules of a rollout. Nothing here does I/O or reads a clock.
//!
//! Each folder may use only those above it:
//!
//! | folder | job |
//! |---|---|
//! | [`spec`] | what was asked for |
//! | [`record`] | what is remembered, and how it is stored |
//! | [`render`] | a store's objects for a release |
//! | [`health`] | the verdict on each store |
//! | [`engine`] | [`engine::step`]: the next record, and the writes |
//! | [`adoption`] | taking over a user's workload, and handing it back |
//! | [`intent`] | what operators ask, a file for each verb |
//! | [`status`] | what every screen and all JSON show |
//! | [`analysis`] | what the failures have in common |

pub mod adoption;
pub mod analysis;
pub mod engine;
pub mod health;
pub mod intent;
pub mod record;
pub mod render;
pub mod spec;
pub mod status;
