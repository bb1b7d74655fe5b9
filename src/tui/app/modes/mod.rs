//! The modes of the console, and what each remembers while it is open.

pub mod ask;
pub mod back;
pub mod confirm;
pub mod forced;
pub mod form;
pub mod logs;
mod mode;
pub mod picker;
pub mod recipes;
pub mod run;
pub mod stores;
pub mod yaml;

pub use self::mode::{Mode, Page, Proposing};
