//! Tests of the engine from inside the binary, which has no library for `tests` to link.

mod bench;
mod health;
mod intents;
mod parity;
mod parsers;
mod records;
mod seeded;
