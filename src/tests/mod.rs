//! Tests of the engine from inside the binary, which has no library for `tests` to link.

mod actor;
mod bench;
mod four_days;
mod health;
mod intents;
mod oracle;
mod parity;
mod records;
mod seeded;
mod trial;
mod unattended;
