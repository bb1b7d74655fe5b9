//! The optional config file. Its keys are promised to users; `config.example.toml` lists them all.

pub mod commands;
pub mod console;
mod contexts;
mod defaults;
mod explain;
mod file;
pub mod keys;
pub mod notify;
pub mod prometheus;
#[cfg(test)]
mod tests;

pub use file::Config;
