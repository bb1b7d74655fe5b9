//! `promote`: releases a stage, or stores by name.

mod by_name;
mod by_stage;
mod cancel;
mod gates;
mod outlook;
mod window;

pub use by_name::stores;
pub use by_stage::{stage, stage_title};
pub use cancel::cancel;
pub use window::outside_the_window;
