//! rollwave: staged rollouts over a fleet of Kubernetes nodes.

mod config;
mod demo;
mod fleet;
mod input;
mod ops;
mod placement;
mod port;
mod rollout;
mod sim;

fn main() {}
