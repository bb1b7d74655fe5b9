//! The work that a command waits for: when it is over, and whether it was done.

mod outcome;
mod progress;
mod waiting;
mod work;

pub use work::{Awaited, Headway};
