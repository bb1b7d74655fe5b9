//! The tests that need a control plane. They share one binary, because each binary costs a long link.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod access;
mod adoption;
mod adoption_traps;
mod bench;
mod brakes;
mod checks;
mod console;
mod details;
mod differential;
mod drift;
mod driver;
mod faults;
mod fixtures;
mod fleet;
mod guard;
mod harness_check;
mod installed;
mod interface;
mod kubeconfigs;
mod manual;
mod notices;
mod offline;
mod on_call;
mod placement;
mod pushback;
mod recipes;
mod records;
mod released;
mod repairs;
mod rollbacks;
mod schedule;
mod stages;
mod thousand;
mod workloads;
