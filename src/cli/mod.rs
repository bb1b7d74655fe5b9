//! The command line. No rule of a rollout lives here.

mod advice;
mod args;
mod backend;
mod change;
mod commands;
pub mod complete;
mod consent;
mod exit;
mod globals;
mod log_file;
mod new_release;
mod out;
mod overview;
mod parser;
mod placement_flags;
mod program;
mod progress;
mod removal;
mod run;
mod select;
mod settings_flags;
mod shell;
mod timeline;
mod verdicts;
mod wait;

pub use backend::Backend;
pub use parser::Cli;
