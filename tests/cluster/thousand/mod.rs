//! The tests with 1000 stores, each of which waits until it has the machine to itself. Tests start in the order of
//! their names, so here they start late. An earlier one would keep a thread from the small clusters while it waited.

mod harness_check;
mod incident;
mod releases;

#[cfg(target_os = "linux")]
mod checks;
