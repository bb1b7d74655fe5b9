//! `start`: records a new release. It writes to no store.

mod assign;
mod describe;
mod draft;
mod from_file;
mod images;
mod inventory;
mod mentions;
mod policy_change;
mod pressure;
mod record_release;
mod stack;
mod succession;
mod validate;

pub(super) use inventory::secret_warnings;
pub use record_release::apply;
