//! What a start does for a stack, beyond what it does for any release.

mod checks;
mod columns;
mod describe;
mod floors;
mod patch;
mod rotation;

pub use checks::check;
pub use columns::{hide_columns, hide_in_earlier_releases};
pub use describe::describe;
pub use floors::note_age;
pub use patch::patch;
