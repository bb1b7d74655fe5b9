//! Real drivers and operators on the simulator, in virtual time, while an oracle watches.
//!
//! Only `operator` names any type of the engine. All else reads the stored JSON and the simulated cluster.

mod ask;
mod blind_spots;
mod coverage;
mod link;
mod mishaps;
mod operator;
mod oracle;
mod scenarios;
mod scene;
mod stack;
mod stored;
mod storms;
mod trial;
