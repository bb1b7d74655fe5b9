//! A store's whole stack, as a release holds it: every namespaced object of a manifest, and their order.

mod component;
mod needed;
mod prepare;
mod timing;
mod whole;

pub use component::{COPIED_FROM, Component, Scope, Uses};
pub use needed::Need;
pub use prepare::{Prepared, prepare};
pub use timing::{Occasion, Timing};
pub use whole::Stack;
