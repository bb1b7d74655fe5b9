//! A real cluster. This is the only code that uses the Kubernetes client.

mod adoption;
mod busy;
mod call;
mod catalog;
mod cause;
mod clock;
mod connect;
mod directory;
mod dropped;
mod error;
mod exec;
mod hand_edits;
mod handle;
mod helpers;
mod inspect;
mod kubeconfig;
mod logs;
mod outside;
mod ports;
mod prometheus;
mod proxy;
mod request;
mod resource;
mod sign_in;
mod stack_write;
mod store_api;
mod tls;
mod transport;
mod watch;
mod wire;

pub use self::exec::become_helper;
pub use self::handle::Cluster;
