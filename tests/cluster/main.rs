//! The tests that need a control plane. They share one binary, because each binary costs a long link.

#![allow(clippy::unwrap_used, clippy::expect_used)]

#[path = "../harness/mod.rs"]
mod harness;

mod harness_check;
