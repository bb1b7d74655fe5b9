//! Whether a release can go onto a store, and whether the old pod must stop first.

mod fitter;
mod outcome;
mod prospects;
mod stack;
mod trial;

pub use fitter::Fitter;
pub use outcome::Fit;
pub use prospects::prospects;
pub use stack::members;
