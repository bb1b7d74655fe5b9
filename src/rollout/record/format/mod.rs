//! How a record is stored: one small head, and immutable chunks that it names.
//!
//! The `Stored…` types here are the stored JSON, and a change to one is a change of format. The other types of
//! `record` can be renamed and rearranged freely. Settings alone are stored under their own names, from their table.

mod chunks;
mod codec;
mod error;
pub mod features;
pub mod news;
mod stored_admission;
mod stored_entry;
mod stored_head;
mod stored_history;
mod stored_observations;
mod stored_release;
mod stored_stack;

pub use chunks::unused_chunks;
pub use codec::{HEAD, check_head, check_writable, decode, encode};
pub use error::Unreadable;
pub use stored_stack::{kinds_left_over, leftovers};
