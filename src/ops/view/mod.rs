//! The view of the cluster: watches go in, and snapshots come out.

mod clusters;
mod denial;
mod handle;
mod observer;
mod subject;

pub use handle::{CATCH_UP, View};
pub use subject::Subject;
