//! The modes of the console, and what each remembers while it is open.

pub mod confirm;
pub mod form;
pub mod logs;
mod mode;
pub mod picker;
pub mod recipes;

pub use self::mode::{Mode, Page};
