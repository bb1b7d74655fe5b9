//! What the console and the command line both do: watch the cluster, commit an intent, and drive.
//!
//! A [`Session`] holds the parts that they share. Each operation is a function in the file of its name.

mod adopt;
mod announce;
mod checks;
pub mod clusters;
pub mod commit;
mod connections;
pub mod doctor;
mod driver;
mod duty;
pub mod eject;
mod error;
pub mod files;
mod guard;
pub mod inspect;
mod lease;
mod logged_writer;
pub mod logs;
pub mod once;
pub mod place;
pub mod preview;
mod proposal;
pub mod recheck;
mod record_store;
mod remarks;
pub mod remote;
pub mod removal;
pub mod remove;
pub mod report;
pub mod rollout_file;
mod session;
mod snapshot;
pub mod stack;
mod stack_dry_run;
pub mod start;
pub mod supervisor;
mod timer;
pub mod vault;
mod view;
pub mod visits;
pub mod wait;
pub mod workload;

pub use commit::Committed;
#[cfg(test)]
pub use driver::Driver;
pub use duty::Duty;
pub use error::Error;
pub use lease::{Leaseholder, Role};
pub use proposal::{MOST_FOR_A_YES, Proposal};
pub use session::Session;
pub use snapshot::{Link, Rollout, Snapshot};
pub use view::Subject;
