//! Visiting the stores that are clusters, of which there are too many to watch them all.

mod brief;
pub mod news;
mod pace;
pub mod round;
mod trial;
mod visit;
mod visitor;
mod watches;

pub use brief::Brief;
pub use visitor::Visitor;
