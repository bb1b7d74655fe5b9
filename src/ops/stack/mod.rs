//! What a stack needs of the cluster, beyond what one workload does.

mod clusters;
pub mod manifest;
pub mod provided;
pub mod remove;
pub mod rights;
mod secrets;
pub mod start;
