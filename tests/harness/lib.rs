//! A real Kubernetes control plane on loopback, with real or stand-in kubelets, and a pseudo-terminal.
//!
//! Every call blocks, and panics with the cause when it fails.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod accidents;
mod admission;
mod api;
mod audit;
mod cluster;
pub mod conformance;
mod control_plane;
mod credentials;
mod front;
mod gateway;
mod journal;
mod kubelets;
mod logs;
mod nodes;
mod objects;
mod oracle;
mod process;
mod prometheus;
mod proxy;
mod real;
mod registry;
mod relay;
mod server;
pub mod support;
mod terminal;
mod volumes;
mod wait;
mod webhook;

pub use self::api::ApiError;
pub use self::audit::AuditEntry;
pub use self::cluster::{Cluster, Options};
pub use self::credentials::User;
pub use self::front::Front;
pub use self::gateway::{Passing, Verdict};
pub use self::journal::{PodEvent, PodRun};
pub use self::nodes::{ZONES, store, zone_of};
pub use self::oracle::{Answer, Oracle};
pub use self::process::free_ports;
pub use self::prometheus::Prometheus;
pub use self::registry::{Outage, Registry};
pub use self::relay::Relay;
pub use self::server::fetch;
pub use self::terminal::{Program, Signal, Terminal, keys};
pub use self::wait::{wait_for, wait_for_some, wait_within};
pub use self::webhook::Webhook;
