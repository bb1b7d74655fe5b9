//! The console. No rule of a rollout lives here.
//!
//! [`app::App`] is all of its state: events and replies go in, commands come out, and it does no I/O. `view` draws
//! it into a buffer, `jobs` carries out its commands, `terminal` owns the device, and `event_loop` connects them.

mod app;
mod areas;
mod change;
mod checkup;
mod event_loop;
mod fetch;
mod focus;
mod grid;
mod guide;
mod handover;
mod host;
mod jobs;
mod program;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod tour;
mod view;

pub use self::checkup::examine as examine_terminal;
pub use self::event_loop::run;
pub use self::focus::Focus;
pub use self::guide::Guide;
pub use self::host::{Destination, Host};
pub use self::terminal::check as check_terminal;
pub use self::tour::Tour;
