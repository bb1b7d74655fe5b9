//! Who drives. The Lease keeps drivers from working twice; safety rests on the head's compare-and-swap.

mod candidate;
mod holder;
mod leadership;

pub use holder::{Leaseholder, Role};
pub use leadership::Leadership;
