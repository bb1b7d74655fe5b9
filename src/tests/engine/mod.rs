//! The engine's rules one by one, on a few simulated stores, in virtual time.

mod adoption;
mod amendments;
mod checks;
mod config_maps;
mod exceptions;
mod fit;
mod health;
mod holds;
mod pods;
mod pulls;
mod recovery;
mod reverts;
mod rollout_file;
mod shop;
mod slots;
mod stages;
mod start;
mod store_history;
mod traits;
mod upkeep;
mod verbs;
