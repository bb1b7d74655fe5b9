//! The engine's rules one by one, on a few simulated stores, in virtual time.

mod adoption;
mod checks;
mod config_maps;
mod fit;
mod health;
mod pods;
mod pulls;
mod recovery;
mod reverts;
mod shop;
mod slots;
mod stages;
mod start;
mod upkeep;
mod verbs;
