//! Which stores go in which wave.

mod candidate;
mod draw;
mod fill;
mod named;
mod sampler;

pub use candidate::Candidate;
pub use draw::{assign, keep};
pub use fill::{fill_short_waves, shortfall};
pub use named::{resolve, select};
