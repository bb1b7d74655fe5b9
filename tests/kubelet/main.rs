//! The real binary on real kubelets. The cases share one control plane, and run side by side.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod accidents;
mod bad_releases;
mod between_releases;
mod case;
mod clocks;
mod console;
mod groups;
mod migrations;
mod readme;
mod registry;
mod released;
mod reports;
mod room;
mod stacks;
