//! Checks that a cluster is fit for rollwave, and says how to mend what is not. Nothing is written.

mod check;
mod clusters;
mod connection;
mod drivers;
mod examine;
mod rights;
mod zones;

pub use check::{Check, Verdict};
pub use drivers::mend_for;
pub use examine::examine;
