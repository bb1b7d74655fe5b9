//! The interface to a cluster: a small trait for each job, which the real cluster and the simulator both implement.

mod access;
mod catalog;
mod clock;
mod directory;
mod error;
mod identity;
pub mod inspect;
mod login;
mod metrics;
mod ports;
mod watch;
mod webhook;
mod workloads;
mod write;

pub use access::{Access, Impersonation, IsReadOnly, Place};
pub use catalog::{Catalog, Secrets, ServedKind, StoredSecret};
pub use clock::Clock;
pub use directory::{Directory, StoreApi};
pub use error::PortError;
pub use identity::{Identity, Right};
pub use inspect::{Inspector, LogRequest};
pub use login::{Login, Secret};
pub use metrics::Metrics;
pub use ports::Ports;
pub use watch::{Events, Feed, Watcher};
pub use webhook::Webhook;
pub use workloads::WorkloadReader;
pub use write::Writer;
