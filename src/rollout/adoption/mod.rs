//! Taking over a user's workload, and handing the stores back to one. The driver's part is in `engine::handover`.

mod accept;
mod adoptee;
mod describe;
mod eject;
mod obstacle;
mod release_zero;

pub use accept::accept_tampering;
pub use adoptee::Adoptee;
pub use describe::first_changes;
pub use eject::{Ejection, config_maps_of_other_workloads};
pub use obstacle::Obstacle;
