//! A pod that exists.

mod container;
mod crowd;
mod object;

pub use self::container::{CRASH_LOOP, Cause, ContainerState, ContainerStatus, Exit, ExitKind};
pub use self::object::Pod;
pub use crowd::Crowd;
