//! A simulated fleet, for the demo and for seeded tests. It is no proof of what Kubernetes does.

mod api;
mod controller;
mod inspect;
mod kubelet;
mod port;
mod world;

pub use port::Sim;
pub use world::World;
