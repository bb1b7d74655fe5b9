//! Judging only the stores that have changed. See [`Tracker`].

#[cfg(test)]
mod cross_check;
mod follow;
mod memory;
mod places;
mod restless;

pub use follow::Tracker;
