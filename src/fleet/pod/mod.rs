//! A pod that exists.

mod container;
mod object;

pub use self::container::{CRASH_LOOP, Cause, ContainerState, ContainerStatus, Exit, ExitKind};
pub use self::object::Pod;
