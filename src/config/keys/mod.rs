//! The console's keys.

mod bindings;
mod key;
mod keymap;

pub use bindings::{Action, Binding, GROUPS};
pub use keymap::Keymap;
