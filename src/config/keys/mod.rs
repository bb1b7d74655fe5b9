//! The console's keys.

mod bindings;
mod key;
mod keymap;

#[cfg(test)]
pub use bindings::Binding;
pub use bindings::{Action, GROUPS};
pub use key::Key;
pub use keymap::{Clash, Keymap};
