//! What the failures have in common.
//!
//! Failed stores are grouped by reason. Each group is compared with the stores on which the same release works, by
//! Fisher's exact test with Bonferroni's correction, so that a trait is named only when chance is a poor explanation.

mod cases;
mod causes;
mod findings;
mod fisher;

pub use cases::traits;
pub use causes::find_causes;
pub use findings::{Group, Kind, Trait};
