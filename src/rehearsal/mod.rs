//! Playing a rollout on a copy of its fleet, in virtual time. The engine is the real one, and nothing leaves the process.
//!
//! `plot` says what is to be played, `run` plays it, `log` takes notes, and `report` is what comes of those.

mod blind_spots;
mod clusters;
mod log;
mod operator;
mod playback;
mod plot;
mod report;
mod run;
#[cfg(test)]
mod tests;

pub use blind_spots::BlindSpot;
pub use playback::Playback;
pub use plot::{Mishaps, Plot, Where};
pub use report::{Outages, Report, StageReport, rehearse};
