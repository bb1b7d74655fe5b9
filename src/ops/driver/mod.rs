//! A rollout's driver: plan, write, store, and wait for the cluster to answer.

mod attempts;
mod check_timer;
mod cluster_writes;
mod inherited;
mod last_logs;
mod main_loop;
mod secrets;
mod sender;
mod write_errors;

pub use main_loop::Driver;
