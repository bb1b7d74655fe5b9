//! A simulated fleet, for the demo, rehearsals and seeded tests. It is no proof of what Kubernetes does.
//!
//! `world` holds the state and a queue of jobs. The other files each add one part of Kubernetes to `World`, and `port`
//! puts it behind the same interface as a real cluster.

#[cfg(test)]
mod accidents;
mod adopted;
mod api;
mod assumed;
mod assumed_pods;
pub mod clusters;
mod containers;
mod controller;
mod copy;
mod directory;
mod feeds;
mod inspect;
mod kubelet;
mod pods;
mod port;
mod records;
mod registry;
mod replica_sets;
mod scheduler;
mod stack_api;
mod stack_controllers;
mod stores;
mod world;

pub use assumed::{Assumed, Fault};
pub use directory::with_clusters;
pub use port::Sim;
pub use world::World;
