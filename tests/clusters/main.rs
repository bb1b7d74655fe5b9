//! Stores that are whole clusters, on four real control planes. One has a real kubelet, and one the records too.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod adoption;
mod chain;
mod identity;
mod kubeconfigs;
mod links;
mod objects;
mod operators;
mod rehearsal;
mod verbs;
mod whole_day;
