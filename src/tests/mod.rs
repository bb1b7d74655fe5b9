//! Tests of the engine from inside the binary, which has no library for `tests` to link.

pub mod bench;
mod daemon_set;
mod engine;
mod intents;
mod lists;
mod parity;
mod parsers;
mod records;
mod seeded;
mod stack_records;
mod tracking;
