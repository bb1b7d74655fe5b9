//! A simulated fleet, for the demo and for seeded tests. It is no proof of what Kubernetes does.

#[cfg(test)]
mod accidents;
mod api;
mod controller;
mod inspect;
mod kubelet;
mod port;
mod registry;
mod scheduler;
mod world;

pub use port::Sim;
pub use world::World;
