//! All of the console's state. Events and replies go in, and commands come out.
//!
//! `state` holds the [`App`], and `modes` what each dialog and page remembers. `keys` and `replies` change them.

mod board;
mod clock;
mod filter;
mod input;
mod inspected;
mod keys;
pub mod modes;
mod objects;
mod replies;
mod rows;
mod scroll;
mod state;
pub mod table;
mod title;
pub mod trend;

pub use self::board::Item;
pub use self::modes::{Mode, Page};
pub use self::scroll::Scroll;
pub use self::state::{App, Colouring, Command, GridView, Level, OpenWorkload};
