//! The objects that a stack gives one store. A [`Plan`] knows their digests, and renders one only when asked.

mod diff;
mod namespace;
mod objects;
mod plan;
mod pull;
mod secrets;

pub use diff::{diff, diff_on};
pub use namespace::{namespace, pod_security};
pub use objects::Rendered;
pub use plan::Plan;
