//! What `rollwave run` shows of its work: lines on standard output, and two HTTP paths.

pub mod journal;
pub mod listen;
pub mod metrics;
